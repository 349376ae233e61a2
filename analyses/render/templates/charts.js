// Vega draws each panel when it comes into view. A mark's figures are shown for a mouse, a finger or the arrow keys.
const LEAST_WIDTH = 270, MOST_WIDTH = 880, GAP = 24, REACH = 40;
const readout = document.querySelector("#readout");
const pointer = Object.assign(document.createElement("div"), { id: "pointer" });

function chosenRows(rows) {
  const { dataset, hidden } = choice;
  let kept = rows.filter((row) => !row.alone);
  if (dataset) {
    const own = rows.filter((row) => row.dataset === dataset);
    if (!own.length) return null;
    kept = own.some((row) => row.alone) ? own.filter((row) => row.alone) : kept.filter((row) => (row.dataset ?? dataset) === dataset);
  }
  return kept.filter((row) => !hidden.has(row.generator ?? row.series));
}

function describe(row, titles) {
  const written = (value) => value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 1 ? 2 : 1 }).replaceAll("\n", " ");
  const along = (axis) => {
    if (row[axis] === undefined) return "";
    const range = [row[axis], row[`${axis}2`]].filter((value) => value !== undefined).map(written).join(" to ");
    return titles[axis] ? `${titles[axis]}: ${range}` : range;
  };
  const name = [row.series, row.note].filter(Boolean).join(", ");
  return [...new Set([name, along("y"), along("x"), row.label])].filter(Boolean).join("\n");
}

function placeOf({ row, view, holder, isBesideOthers }) {
  const [left, top] = view.origin(), padding = view.padding(), middle = (scale, value) => scale(value) + (scale.bandwidth?.() ?? 0) / 2;
  const x = row.x2 === undefined ? middle(view.scale("x"), row.x) : view.scale("x")((row.x + row.x2) / 2);
  let y = middle(view.scale("y"), row.y);
  if (isBesideOthers) y = view.scale("y")(row.y) + middle(view.scale("yOffset"), row.series);
  return [left + padding.left + x, holder.offsetTop + top + padding.top + y];
}

function show(mark) {
  readout.textContent = mark ? describe(mark.row, mark.titles) : "";
  if (!mark) return pointer.remove();
  const [x, y] = placeOf(mark), box = mark.holder.parentNode.getBoundingClientRect();
  mark.holder.parentNode.append(pointer);
  Object.assign(pointer.style, { left: `${x}px`, top: `${y}px` });
  readout.style.left = "0";
  const left = Math.min(box.left + x - readout.offsetWidth / 2, document.documentElement.clientWidth - readout.offsetWidth - 4);
  Object.assign(readout.style, { left: `${scrollX + Math.max(4, left)}px`, top: `${scrollY + box.top + y - readout.offsetHeight - 16}px` });
}

class Chart {
  constructor(element) {
    Object.assign(this, JSON.parse(element.firstElementChild.textContent), { element, marks: [], views: [], at: -1 });
    element.addEventListener("pointermove", (event) => this.point(event));
    element.addEventListener("click", (event) => this.point(event));
    element.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && show(null));
    element.addEventListener("keydown", (event) => this.step(event));
    element.addEventListener("blur", () => show(null));
    // A first guess at its height, so that a link to a later section lands there.
    const panels = new Set(this.rows.filter((row) => !row.alone).map((row) => row.panel)).size;
    const down = Math.ceil(panels / this.columns(panels, document.querySelector("main").clientWidth));
    element.style.minHeight = `${down * (70 + (this.spec.height.step ? 160 : this.spec.height))}px`;
  }

  columns(panels, width) {
    const most = Math.max(1, Math.min(this.across, Math.floor((width + GAP) / (LEAST_WIDTH + GAP))));
    return Math.ceil(panels / Math.ceil(panels / most));
  }

  hasFigures(row) {
    return "x" in row && "y" in row && !["labels", "leaders", "rings", "band"].includes(this.kinds[row.layer]);
  }

  filter() {
    const rows = chosenRows(this.rows), filled = new Set(rows?.filter((row) => this.hasFigures(row)).map((row) => row.panel));
    this.chosen = rows?.filter((row) => filled.has(row.panel));
    this.drawnAt = 0;
    for (const axis of this.chosen?.length ? this.shared : []) {
      const values = this.chosen.flatMap((row) => [row[axis], row[`${axis}2`]]).filter(Number.isFinite);
      for (const { scale } of this.spec.layer.map((layer) => layer.encoding[axis] ?? {})) {
        if (scale) scale.domain = [Math.min(...values, scale.zero ? 0 : Infinity), Math.max(...values)];
      }
    }
  }

  async draw() {
    const { element, chosen } = this, available = element.clientWidth;
    if (!this.isNear || !available || available === this.drawnAt) return;
    this.drawnAt = available;
    const panels = new Set(chosen?.map((row) => row.panel)), across = this.columns(panels.size || 1, available);
    const isBesideOthers = this.spec.layer.some((layer) => layer.encoding.yOffset);
    const width = Math.min(MOST_WIDTH, Math.floor((available - GAP * (across - 1)) / across));
    for (const view of this.views) view.finalize();
    const turn = (this.turn = {}), drawn = [], marks = [], views = [];
    for (const title of panels) {
      const rows = chosen.filter((row) => row.panel === title);
      const [panel, heading, holder] = ["div", "p", "div"].map((tag) => document.createElement(tag));
      panel.className = "panel";
      heading.textContent = title;
      holder.ariaHidden = "true";
      panel.append(...(title ? [heading] : []), holder);
      const names = new Set(rows.filter((row) => "y" in row).map((row) => row.y)), step = new Map(this.steps).get(title);
      const sized = { width, height: step ? step * names.size : this.spec.height, autosize: { type: "fit-x", contains: "padding" }, data: { values: structuredClone(rows) } };
      const { view } = await vegaEmbed(holder, { ...this.spec, ...sized }, { actions: false, ast: true, tooltip: false, renderer: "svg" });
      const own = rows.filter((row) => this.hasFigures(row)), isJoining = (row) => ["lines", "thin lines", "rules"].includes(this.kinds[row.layer]);
      const read = own.every(isJoining) ? own : own.filter((row) => !isJoining(row) || row.note);
      marks.push(...read.map((row) => ({ row, view, holder, titles: this.titles, isBesideOthers: isBesideOthers && this.kinds[row.layer] === "bars" })));
      views.push(view);
      drawn.push(panel);
    }
    if (turn !== this.turn) return;
    Object.assign(this, { marks, views, at: -1 });
    Object.assign(element.style, { gridTemplateColumns: `repeat(${across}, minmax(0, 1fr))`, minHeight: "" });
    element.replaceChildren(...drawn);
  }

  point(event) {
    const panel = event.target.closest(".panel");
    if (!panel) return show(null);
    const box = panel.getBoundingClientRect();
    let nearest = null, least = REACH;
    for (const mark of this.marks.filter((each) => each.holder.parentNode === panel)) {
      const [x, y] = placeOf(mark), isBar = this.kinds[mark.row.layer] === "bars";
      const distance = Math.hypot(isBar ? 0 : box.left + x - event.clientX, box.top + y - event.clientY);
      if (distance <= least) [nearest, least] = [mark, distance];
    }
    this.at = this.marks.indexOf(nearest);
    show(nearest);
  }

  step(event) {
    const { at, marks } = this, last = marks.length - 1;
    const next = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: last }[event.key];
    if (event.key === "Escape") show(null);
    if (next === undefined) return;
    event.preventDefault();
    show(marks[(this.at = Math.max(0, Math.min(last, next)))]);
    pointer.scrollIntoView({ block: "nearest" });
  }
}

const charts = new Map([...document.querySelectorAll(".chart")].map((element) => [element, new Chart(element)]));

function filterCharts() {
  show(null);
  for (const exhibit of document.querySelectorAll(".exhibit:has(.chart)")) {
    const own = [...exhibit.querySelectorAll(".chart")].map((element) => charts.get(element));
    own.forEach((chart) => chart.filter());
    const series = new Set(own.flatMap((chart) => chart.chosen ?? []).map((row) => row.series));
    for (const entry of exhibit.querySelectorAll(".legend li")) entry.hidden = !series.has(entry.dataset.series);
    explainGap(exhibit, series.size ? "" : whyEmpty(own.some((chart) => chart.chosen)));
    own.forEach((chart) => chart.draw());
  }
}

filterCharts();
document.addEventListener("filtered", filterCharts);
const nearing = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => Object.assign(charts.get(target), { isNear: isIntersecting }).draw()),
  { rootMargin: "800px" },
);
const resizing = new ResizeObserver((entries) => entries.forEach(({ target }) => charts.get(target).draw()));
for (const element of charts.keys()) [nearing, resizing].forEach((observer) => observer.observe(element));
addEventListener("beforeprint", () => charts.forEach((chart) => Object.assign(chart, { isNear: true }).draw()));
addEventListener("resize", () => show(null));
