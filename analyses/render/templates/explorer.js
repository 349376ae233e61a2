"use strict";
// Names come from users, so they only ever go in as text.
const data = JSON.parse(document.getElementById("scores").textContent);
const rows = data.rows.map((row) => Object.fromEntries(data.columns.map((name, at) => [name, row[at]])));
const generators = new Map(data.generators);
const svg = document.querySelector("#plot svg");
const tooltip = document.getElementById("tooltip");
const datasetChoice = document.getElementById("dataset");
const AREA = { left: 60, right: 945, top: 12, bottom: 392 };
// Matplotlib's markers, as a regular polygon's corners and turn, so that the page matches the figures.
const POLYGONS = { "^": [3, 0], v: [3, 180], "<": [3, 270], ">": [3, 90], s: [4, 45], D: [4, 0], d: [4, 0], p: [5, 0], h: [6, 0], H: [6, 30] };
const CROSS = "-2,-6 2,-6 2,-2 6,-2 6,2 2,2 2,6 -2,6 -2,2 -6,2 -6,-2 -2,-2";

function add(parent, tag, attributes = {}, text = "") {
  const namespace = tag === "svg" ? svg.namespaceURI : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(namespace, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function marker(parent, { marker: shape, colour, control }, x, y) {
  const [corners, turn] = POLYGONS[shape] ?? [20, shape === "X" ? 45 : 0];
  const angles = Array.from({ length: corners }, (_, at) => (2 * Math.PI * at) / corners);
  const radius = corners < 5 ? 6.5 : 5.5;
  const points = "PX".includes(shape) ? CROSS : angles.map((a) => [radius * Math.sin(a), -radius * Math.cos(a)]).join(" ");
  const rotation = shape === "P" ? 0 : turn;
  return add(parent, "polygon", { points, fill: control ? "white" : colour, stroke: colour, transform: `translate(${x} ${y}) rotate(${rotation})` });
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) groups.set(item[key], [...(groups.get(item[key]) ?? []), item]);
  return [...groups.entries()].sort((a, b) => a[0] - b[0]);
}

// A metric that any row lacks gets no mean.
const mean = (items, key) => items.reduce((sum, item) => sum + (item[key] ?? NaN), 0) / items.length;
const percent = (value) => (Number.isNaN(value) ? "n/a" : (100 * value).toFixed(1));
const pointOf = (items) => ({ x: mean(items, "dcr_overfit"), y: mean(items, "xgboost") });

// Only whole seeds: one that lacks a dataset would be a mean over fewer.
function wholeSeeds(items, datasets) {
  const covers = (some) => new Set(some.map((row) => row.dataset)).size === datasets.length;
  return groupBy(items, "seed").filter(([, some]) => covers(some));
}

function scale(values, from, to) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = Math.max(0.05 * (most - least), 0.005);
  const [low, high] = [least - margin, most + margin];
  const step = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5].find((each) => (high - low) / each < 10) ?? Math.ceil((high - low) / 8);
  const ticks = [];
  for (let count = Math.ceil(low / step); count * step <= high; count++) ticks.push(count * step);
  return { ticks, at: (value) => from + ((value - low) / (high - low)) * (to - from) };
}

function explain(element, text) {
  element.addEventListener("pointerenter", () => {
    const [box, frame] = [element, svg].map((each) => each.getBoundingClientRect());
    Object.assign(tooltip, { textContent: text, hidden: false });
    tooltip.style.left = `${Math.max(0, Math.min(box.left - frame.left + 12, frame.width - tooltip.offsetWidth))}px`;
    tooltip.style.top = `${box.bottom - frame.top + 6}px`;
  });
  element.addEventListener("pointerleave", () => (tooltip.hidden = true));
}

function drawAxes(x, y, real) {
  const label = (value) => String(Number((100 * value).toFixed(1)));
  for (const tick of x.ticks) {
    add(svg, "line", { x1: x.at(tick), x2: x.at(tick), y1: AREA.top, y2: AREA.bottom, class: "grid" });
    add(svg, "text", { x: x.at(tick), y: AREA.bottom + 18, "text-anchor": "middle" }, label(tick));
  }
  for (const tick of y.ticks) {
    add(svg, "line", { x1: AREA.left, x2: AREA.right, y1: y.at(tick), y2: y.at(tick), class: "grid" });
    add(svg, "text", { x: AREA.left - 8, y: y.at(tick) + 4, "text-anchor": "end" }, label(tick));
  }
  add(svg, "text", { x: 500, y: 434, "text-anchor": "middle" }, "Privacy: DCROverfit (%)");
  add(svg, "text", { transform: "translate(14 200) rotate(-90)", "text-anchor": "middle" }, "Utility: XGBoost (%)");
  if (Number.isNaN(real)) return;
  add(svg, "line", { x1: AREA.left, x2: AREA.right, y1: y.at(real), y2: y.at(real), stroke: "#222", "stroke-dasharray": "5 3" });
  add(svg, "text", { x: AREA.left + 4, y: y.at(real) - 5 }, "real rows");
}

function drawPlot(names, shown, datasets) {
  svg.replaceChildren();
  tooltip.hidden = true;
  const curves = names.map((name) =>
    groupBy(shown.filter((row) => row.generator === name), "step")
      .map(([step, some]) => ({ name, step, seeds: wholeSeeds(some, datasets) }))
      .filter(({ seeds }) => seeds.length)
      .map(({ seeds, ...rest }) => ({
        ...rest,
        ...pointOf(seeds.flatMap(([, some]) => some)),
        seeds: seeds.map(([seed, some]) => ({ seed, ...pointOf(some) })),
      })),
  );
  const dots = curves.flat().flatMap((checkpoint) => checkpoint.seeds);
  if (!dots.length) return add(svg, "text", { x: 480, y: 200, "text-anchor": "middle" }, "Nothing to show for this choice.");
  const splits = new Map(rows.filter((row) => datasets.includes(row.dataset)).map((row) => [`${row.seed} ${row.dataset}`, row]));
  const real = mean([...splits.values()], "xgboost_real");
  const x = scale(dots.map((dot) => dot.x), AREA.left, AREA.right);
  const y = scale([...dots.map((dot) => dot.y), real].filter(Number.isFinite), AREA.bottom, AREA.top);
  drawAxes(x, y, real);
  const [lines, small, large] = [0, 1, 2].map(() => add(svg, "g"));
  for (const curve of curves.filter((each) => each.length)) {
    const style = generators.get(curve[0].name);
    add(lines, "polyline", { points: curve.map((each) => [x.at(each.x), y.at(each.y)]).join(" "), fill: "none", stroke: style.colour, "stroke-width": 1.8 });
    for (const checkpoint of curve) {
      const describe = (which, at) =>
        `${[checkpoint.name, style.steps[checkpoint.step], which].filter(Boolean).join(", ")}: XGBoost ${percent(at.y)}, DCROverfit ${percent(at.x)}`;
      for (const dot of checkpoint.seeds) {
        const circle = add(small, "circle", { cx: x.at(dot.x), cy: y.at(dot.y), r: 2.6, fill: style.colour, class: "seed" });
        explain(circle, describe(`seed ${dot.seed}`, dot));
      }
      const seeds = checkpoint.seeds.map((dot) => dot.seed);
      const which = seeds.length > 1 ? `mean of seeds ${seeds.join(", ")}` : `seed ${seeds[0]}`;
      explain(marker(large, style, x.at(checkpoint.x), y.at(checkpoint.y)), describe(which, checkpoint));
    }
  }
}

function drawTable(names, shown, datasets) {
  const table = document.getElementById("chosen");
  table.tHead.replaceChildren();
  table.tBodies[0].replaceChildren();
  const header = add(table.tHead, "tr");
  const where = datasets.length === 1 ? datasets[0] : `${datasets.length} datasets`;
  for (const title of [`Selected, on ${where}`, "Seeds", ...data.metrics.map((each) => each[1])]) add(header, "th", {}, title);
  for (const name of names) {
    const seeds = wholeSeeds(shown.filter((row) => row.generator === name && row.selected), datasets);
    const line = add(table.tBodies[0], "tr", { class: generators.get(name).control ? "controls" : "" });
    add(line, "th", { scope: "row" }, generators.get(name).control ? `${name} (control)` : name);
    add(line, "td", {}, seeds.length);
    for (const [key] of data.metrics) add(line, "td", {}, percent(mean(seeds.flatMap(([, some]) => some), key)));
  }
}

function filterStudies(names, dataset) {
  const isOut = (cell) => {
    const name = cell.textContent.split(/,| \(control\)/)[0];
    return generators.has(name) ? !names.includes(name) : Boolean(dataset) && data.datasets.includes(name) && name !== dataset;
  };
  for (const table of document.querySelectorAll(".study table")) {
    const columns = [...table.tHead.rows[0].cells].map((cell, at) => at > 0 && isOut(cell));
    for (const row of table.querySelectorAll("tr:not(.divider)")) {
      row.hidden = row.parentNode !== table.tHead && isOut(row.cells[0]);
      [...row.cells].forEach((cell, at) => (cell.hidden = columns[at]));
    }
  }
  for (const block of document.querySelectorAll("[data-dataset]")) {
    block.hidden = Boolean(dataset) && block.dataset.dataset !== dataset;
    block.open = block.dataset.dataset === dataset;
  }
}

function update() {
  const names = [...document.querySelectorAll("#generators input:checked")].map((box) => box.value);
  const datasets = datasetChoice.value ? [datasetChoice.value] : data.shared;
  const shown = rows.filter((row) => datasets.includes(row.dataset));
  const contenders = names.filter((name) => !generators.get(name).control);
  drawPlot(document.getElementById("with-controls").checked || !contenders.length ? names : contenders, shown, datasets);
  drawTable(names, shown, datasets);
  filterStudies(names, datasetChoice.value);
}

for (const name of data.datasets) add(datasetChoice, "option", { value: name }, name);
for (const [name, style] of generators) {
  const label = add(document.getElementById("generators"), "label");
  add(label, "input", { type: "checkbox", value: name, checked: "" });
  marker(add(label, "svg", { width: 16, height: 16, "aria-hidden": true }), style, 8, 8);
  label.append(name);
}
for (const id of ["filters", "explorer"]) {
  document.getElementById(id).hidden = !rows.length;
  document.getElementById(id).addEventListener("change", update);
}
update();
