// The report's text only ever reaches the page as text nodes.

const byId = (id) => document.getElementById(id);
const detail = byId("detail");
const filters = byId("filters");
const grids = [...document.querySelectorAll(".grid")];
const cells = [...document.querySelectorAll("td button")];
let chosen = null;

function element(name, className, ...children) {
  const node = document.createElement(name);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function factList(facts) {
  const list = element("dl", "");
  for (const fact of facts) {
    const lines = fact.lines.map((line) => element(fact.kind ? "pre" : "p", "", line));
    list.append(element("dt", "", fact.label), element("dd", "", ...lines));
  }
  return list;
}

function listing({ title, lines }, open) {
  const code = element("pre", "box listing");
  code.tabIndex = 0;
  for (const line of lines) code.append(element(line[0] === ">" ? "mark" : "span", "", `${line[0]} ${line.slice(1)}`));
  const key = code.querySelector("mark") ? element("span", "quiet", "  > leads to the result") : "";
  const section = element("details", "", element("summary", "", title, key), code);
  section.open = open;
  return section;
}

function show(cell) {
  chosen?.removeAttribute("aria-current");
  chosen = cell;
  cell.setAttribute("aria-current", "true");
  const result = JSON.parse(byId("d" + cell.id.slice(1)).textContent);
  const facts = result.facts ?? [];
  const close = element("button", "", "Close");
  close.id = "close";
  close.addEventListener("click", () => {
    detail.hidden = true;
    cell.focus();
  });
  detail.replaceChildren(
    element("div", "masthead", element("h2", "", `${result.probe} `, element("span", "quiet", result.build)), close),
    element("pre", "", result.flags),
    element("p", "sentence", result.sentence),
    factList(facts.filter((fact) => fact.kind !== "commands")),
  );
  if (result.binades) {
    detail.append(element("h3", "", "Worst error in ULP, by the magnitude of x"), binadePlot(result.binades, result.peak),
      element("p", "quiet", `${result.peak} Above the dashed line, a result is not correctly rounded.`));
  }
  if (result.histogram) {
    detail.append(element("h3", "", "Inputs by error in ULP ", element("span", "quiet", "log scale")), histogramPlot(result.histogram));
  }
  if ((result.binades || result.histogram) && result.omits) detail.append(element("p", "quiet", result.omits));
  (result.listings ?? []).forEach((code, i) => detail.append(listing(code, i === 0)));
  for (const fact of facts.filter((fact) => fact.kind === "commands")) {
    detail.append(element("h3", "", "Commands"), ...fact.lines.map((line) => element("pre", "box", line)));
  }
  detail.hidden = false;
  detail.scrollTop = 0;
  for (const code of detail.querySelectorAll(".listing")) code.scrollTop = (code.querySelector("mark")?.offsetTop ?? 0) - 44;
}

// Each table is one stop for the Tab key; the arrow keys move inside it.
function setTabStop(grid, cell) {
  for (const other of grid.querySelectorAll('td button[tabindex="0"]')) other.tabIndex = -1;
  if (cell) cell.tabIndex = 0;
}

function choose(cell) {
  show(cell);
  setTabStop(cell.closest(".grid"), cell);
  cell.focus();
  history.replaceState(null, "", "#" + cell.id);
}

function neighbour(cell, key) {
  const shown = (within) => [...within.querySelectorAll("td button:not([hidden])")];
  const row = shown(cell.closest("tr"));
  const column = () => shown(document).filter((other) => other.parentNode.cellIndex === cell.parentNode.cellIndex);
  const beside = (list, step) => list[list.indexOf(cell) + step] ?? cell;
  switch (key) {
    case "ArrowLeft": return beside(row, -1);
    case "ArrowRight": return beside(row, 1);
    case "ArrowUp": return beside(column(), -1);
    case "ArrowDown": return beside(column(), 1);
    case "Home": return row[0];
    case "End": return row.at(-1);
    default: return null;
  }
}

function applyFilters() {
  const words = new Set([...filters.querySelectorAll("input[type=checkbox]:checked")].map((box) => box.value));
  const terms = byId("search").value.split(/\s+/);
  const allows = (id, value) => byId(id).selectedIndex === 0 || byId(id).value === value;
  const passes = ({ dataset }) => (dataset.probe ? allows("probe", dataset.probe) : terms.every((term) => dataset.flags.includes(term)));
  let count = 0;
  for (const grid of grids) {
    const table = grid.querySelector("table");
    const inGrid = allows("toolchain", grid.dataset.toolchain) && allows("target", grid.dataset.target);
    const inColumn = [...table.tHead.rows[0].cells].map((heading, column) => column > 0 && inGrid && passes(heading));
    const used = new Set([0]);
    for (const row of table.tBodies[0].rows) {
      const inRow = passes(row.cells[0]);
      row.hidden = true;
      for (const cell of row.querySelectorAll("button")) {
        const column = cell.parentNode.cellIndex;
        cell.hidden = !(inRow && inColumn[column] && words.has(cell.value));
        if (cell.hidden) continue;
        row.hidden = false;
        used.add(column);
        count++;
      }
    }
    for (const row of table.rows) [...row.cells].forEach((place, column) => { place.hidden = !used.has(column); });
    grid.hidden = used.size === 1;
    setTabStop(grid, grid.querySelector("td button:not([hidden])"));
  }
  byId("shown").textContent = `${count} of ${cells.length} shown`;
}

document.addEventListener("click", (event) => {
  const cell = event.target.closest("td button");
  if (!cell) return;
  choose(cell);
  if (event.detail === 0) detail.focus(); // by Enter or Space
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const next = event.target.matches("td button") && neighbour(event.target, event.key);
  if (next) choose(next);
  else if (event.key === "Escape" && detail.contains(event.target)) chosen.focus();
  else if (event.key === "Escape" && event.target === chosen) detail.hidden = true;
  else if (event.key === "/" && !event.target.matches("input, select")) byId("search").focus();
  else return;
  event.preventDefault();
});

byId("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});

filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
filters.hidden = byId("theme").hidden = false;
for (const cell of cells) cell.tabIndex = -1;
applyFilters();

const linked = () => cells.find((cell) => "#" + cell.id === location.hash);
addEventListener("hashchange", () => linked() && choose(linked()));
if (linked()) choose(linked());
else if (cells.length > 0 && matchMedia("(min-width: 1001px)").matches) show(cells.find((cell) => cell.value !== "correct") ?? cells[0]);
