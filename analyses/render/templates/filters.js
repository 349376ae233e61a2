// The reader's choice of dataset and generators. It lives in the address, so a reload or a shared link keeps it.
const choice = { dataset: "", hidden: new Set() };

function explainGap(exhibit, why) {
  exhibit.classList.toggle("lacking", Boolean(why));
  exhibit.dataset.why = why;
}

function whyEmpty(knowsDataset) {
  return knowsDataset
    ? "The filters leave nothing to show here."
    : `This has no figures for ${choice.dataset} alone. Choose all datasets to see it.`;
}

function filterTables(exhibit) {
  const [usual, ...others] = exhibit.querySelectorAll(".scroll");
  const { dataset, hidden } = choice, about = exhibit.dataset.about;
  const shown = others.find((each) => each.dataset.alone === dataset) ?? usual;
  for (const each of [usual, ...others]) each.hidden = each !== shown;
  exhibit.hidden = Boolean(dataset && about && about !== dataset);

  const rows = [...shown.querySelectorAll("tbody tr:not(.divider)")], titles = [...shown.querySelectorAll("thead th")];
  for (const row of rows) {
    const isOfAnother = dataset && row.dataset.dataset && row.dataset.dataset !== dataset;
    row.hidden = isOfAnother || JSON.parse(row.dataset.generators ?? "[]").some((name) => hidden.has(name));
  }
  titles.forEach((title, column) => {
    if (!title.dataset.generator) return;
    for (const cell of [title, ...rows.map((row) => row.cells[column])]) cell.hidden = hidden.has(title.dataset.generator);
  });
  let isFollowed = false;
  for (const row of [...shown.querySelectorAll("tbody tr")].reverse()) {
    if (row.className === "divider") [row.hidden, isFollowed] = [!isFollowed, false];
    else isFollowed ||= !row.hidden;
  }
  const knowsDataset = !dataset || about || shown !== usual || rows.some((row) => row.dataset.dataset === dataset);
  explainGap(exhibit, knowsDataset && rows.some((row) => !row.hidden) ? "" : whyEmpty(knowsDataset));
}

const form = document.querySelector("#filters");
if (form) {
  const menu = form.querySelector("#dataset"), list = form.querySelector("#generators");
  const boxes = [...list.querySelectorAll("input")];

  const apply = () => {
    choice.dataset = menu.value;
    choice.hidden = new Set(boxes.filter((box) => !box.checked).map((box) => box.value));
    const query = new URLSearchParams([...choice.hidden].map((name) => ["hide", name]));
    if (choice.dataset) query.set("dataset", choice.dataset);
    const address = new URL(location);
    address.search = query;
    if (address.href !== location.href) history.replaceState(null, "", address);

    form.querySelector("#count").textContent = `${boxes.length - choice.hidden.size} of ${boxes.length}`;
    form.querySelector("#reset").disabled = !address.search;
    document.body.classList.toggle("filtered", Boolean(address.search));
    document.querySelectorAll(".exhibit:has(.scroll)").forEach(filterTables);
    document.dispatchEvent(new Event("filtered"));
  };
  const choose = (dataset, isChecked) => {
    menu.value = [...menu.options].some((option) => option.value === dataset) ? dataset : "";
    for (const box of boxes) box.checked = isChecked(box.value);
    apply();
  };

  form.addEventListener("change", apply);
  form.querySelector("#all").addEventListener("click", () => choose(menu.value, () => true));
  form.querySelector("#none").addEventListener("click", () => choose(menu.value, () => false));
  form.querySelector("#reset").addEventListener("click", () => choose("", () => true));
  form.addEventListener("keydown", (event) => event.key === "Escape" && (list.open = false));
  document.addEventListener("pointerdown", (event) => list.contains(event.target) || (list.open = false));
  const asked = new URLSearchParams(location.search);
  choose(asked.get("dataset"), (name) => !asked.getAll("hide").includes(name));
  form.hidden = false;
}
