// The page's state, which is the chosen cell and the filters, and its copy in the address.

const panel = byId("detail"), form = byId("filters");
const fields = ["flags", "toolchain", "target", "probe"].map(byId);
const verdicts = [...form.querySelectorAll("input[type=checkbox]")];
const sectionLinks = [...document.querySelectorAll("a[data-section]")];
let chosen = null;
let beforeEmpty = null; // the cell that was chosen when the filters came to hide all

// pick shows a cell's evidence, or with no cell closes the panel.
function pick(cell) {
  if (cell) setTabStop(cell.grid, cell);
  panel.hidden = !cell;
  document.body.classList.toggle("with-panel", Boolean(cell));
  if (cell === chosen) return;
  chosen?.button.removeAttribute("aria-current");
  chosen = cell;
  cell?.button.setAttribute("aria-current", "true");
  if (cell) fillPanel(panel, cell.button.id.slice(1));
}

function goTo(cell) {
  pick(cell);
  cell.button.focus({ preventScroll: true });
  reveal(cell, panel);
}

// firstCell is the one to show where none was asked for, or where the filters hide that one.
function firstCell(like) {
  const shown = cells.filter(isShown);
  return shown.find((cell) => cell.probe === like?.probe) ?? shown.find((cell) => /^(misrounds|approximate|flushes)$/.test(cell.word)) ?? shown[0] ?? null;
}

function applyFilters() {
  const [flags, toolchain, target, probe] = fields.map((field) => field.value);
  const terms = flags.split(/\s+/), hidden = new Set(hiddenVerdicts()), counts = new Map();
  const allows = (wanted, value) => wanted === "" || wanted === value;
  showOnly((cell) => {
    if (!allows(toolchain, cell.grid.toolchain) || !allows(target, cell.grid.target) || !allows(probe, cell.probe)) return false;
    if (!terms.every((term) => cell.flags.includes(term))) return false;
    counts.set(cell.word, (counts.get(cell.word) ?? 0) + 1);
    return !hidden.has(cell.word);
  });
  for (const box of verdicts) box.parentNode.querySelector("span").textContent = number(counts.get(box.value) ?? 0);
  const shown = cells.filter(isShown).length, set = filterPairs();
  byId("shown").textContent = `${number(shown)} of ${number(cells.length)} shown`;
  byId("filtered").textContent = set.length > 0 ? `${byId("shown").textContent} (${set.map((pair) => pair.join(": ")).join("; ")})` : "";
  byId("clear").hidden = set.length === 0 || shown === 0;
  byId("empty").hidden = set.length === 0 || shown > 0;
}

const hiddenVerdicts = () => verdicts.filter((box) => !box.checked).map((box) => box.value);
const filterPairs = () => [...fields.map((field) => [field.id, field.value]), ["hide", hiddenVerdicts().join(",")]].filter(([, value]) => value);

function address(section) {
  const readable = (value) => encodeURIComponent(value).replace(/%(2C|2F|3A|3D|40)/g, decodeURIComponent).replaceAll("%20", "+");
  const pairs = [...(chosen ? [["cell", chosen.name]] : []), ...filterPairs()].map(([key, value]) => `${key}=${readable(value)}`);
  return "#" + [...pairs, ...(section ? [section] : [])].join("&");
}

function updateLinks() {
  for (const link of sectionLinks) link.href = address(link.dataset.section);
}

// remember puts the state in the address. A run of one kind of step, such as typing, takes one entry in the history.
let lastRun = null;
function remember(run, section) {
  const next = address(section), state = { closed: !chosen };
  if (run && run === lastRun || next === (location.hash || "#")) history.replaceState(state, "", next);
  else history.pushState(state, "", next);
  lastRun = run;
  byId("lost").hidden = true;
  updateLinks();
}

function goToSection(id) {
  byId(id).scrollIntoView();
  byId(id).focus({ preventScroll: true });
}

// restore takes the state from the address. What this report lacks is named, since a link may be from another.
function restore() {
  const asked = new URLSearchParams(location.hash.slice(1)), lost = [];
  for (const field of fields) {
    const value = asked.get(field.id) ?? "";
    field.value = value;
    if (field.value === value) continue;
    lost.push(`${field.id} ${value}`);
    field.value = "";
  }
  for (const box of verdicts) box.checked = !asked.get("hide")?.split(",").includes(box.value);
  applyFilters();
  const cell = cellOfName.get(asked.get("cell")) ?? cellOfButton.get(byId(location.hash.slice(1)));
  if (asked.has("cell") && !cell) lost.push(`cell ${asked.get("cell")}`);
  Object.assign(byId("lost"), { hidden: lost.length === 0, textContent: `This report has no ${lost.join(", and no ")}.` });
  if (cell && isShown(cell)) goTo(cell);
  else pick(narrow.matches || history.state?.closed || lost.length > 0 ? null : firstCell(cell));
  const section = sectionLinks.find((link) => asked.has(link.dataset.section));
  if (section) goToSection(section.dataset.section);
  lastRun = beforeEmpty = null;
  updateLinks();
}

function refilter(run) {
  const cell = chosen ?? beforeEmpty;
  applyFilters();
  if (cell) pick(isShown(cell) ? cell : firstCell(cell));
  beforeEmpty = chosen ? null : cell;
  remember(run);
}

function closePanel() {
  const cell = chosen;
  pick(null);
  cell.button.focus({ preventScroll: true });
  reveal(cell, panel);
  remember();
}

document.addEventListener("click", (event) => {
  const cell = cellOfButton.get(event.target.closest("button")), section = event.target.dataset.section;
  if (cell) {
    goTo(cell);
    remember();
    if (event.detail === 0) panel.focus({ preventScroll: true }); // by Enter or Space
  } else if (section && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    remember(null, section);
    goToSection(section);
  } else if (event.target.id === "close") {
    closePanel();
  } else if (event.target.matches(".reset")) {
    form.reset();
    refilter();
    byId("flags").focus({ preventScroll: true }); // the button has gone
  }
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const cell = cellOfButton.get(event.target), next = cell && neighbour(cell, event.key);
  if (next) goTo(next);
  else if (event.key === "Escape" && panel.contains(event.target)) goTo(chosen);
  else if (event.key === "Escape" && cell && chosen) closePanel();
  else if (event.key === "/" && !event.target.matches("input, select")) byId("flags").focus();
  else return;
  // Browsers limit how often the address may change, and a held key would pass that.
  if (next) addEventListener("keyup", rememberMove, { once: true });
  event.preventDefault();
});
const rememberMove = () => remember("arrows");

byId("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});

addEventListener("beforeprint", () => {
  const folds = [...document.querySelectorAll("details:not([open])")];
  for (const fold of folds) fold.open = true;
  addEventListener("afterprint", () => folds.forEach((fold) => { fold.open = false; }), { once: true });
});

form.addEventListener("input", (event) => refilter(event.target.id === "flags" ? "typing" : null));
form.addEventListener("submit", (event) => event.preventDefault());
form.hidden = cells.length < 2;
byId("theme").hidden = false;
addEventListener("popstate", restore);
restore();
