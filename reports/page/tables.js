// The tables: which cells show, which lies beside which, and how one is kept in view.

const SPACING = 4; // a little more than lies between cells
const narrow = matchMedia("(max-width: 1000px)");
const cellOfButton = new Map(), cellOfName = new Map();

const grids = [...document.querySelectorAll(".grid")].map((node) => {
  const table = node.querySelector("table"), columns = [...table.tHead.rows[0].cells];
  const grid = { node, table, columns, title: node.querySelector("h2"), scroller: table.parentNode, cells: [], ...node.dataset };
  for (const button of table.querySelectorAll("button")) {
    const row = button.closest("tr"), column = button.parentNode.cellIndex;
    const down = row.cells[0].dataset, across = columns[column].dataset;
    const cell = { grid, button, row, column, word: button.value, probe: down.probe || across.probe, flags: down.flags || across.flags };
    // A name, unlike a position, still means this cell when the matrix grows.
    const name = [cell.probe, grid.name, grid.target, cell.flags].join(",");
    cell.name = name;
    for (let copy = 2; cellOfName.has(cell.name); copy++) cell.name = `${name},${copy}`;
    button.tabIndex = -1;
    cellOfButton.set(button, cell);
    cellOfName.set(cell.name, cell);
    grid.cells.push(cell);
  }
  return grid;
});
const cells = grids.flatMap((grid) => grid.cells);
const isShown = (cell) => !cell.button.hidden;

// Each table is one stop for the Tab key; the arrow keys move inside it.
function setTabStop(grid, cell) {
  if (grid.stop) grid.stop.button.tabIndex = -1;
  grid.stop = cell;
  if (cell) cell.button.tabIndex = 0;
}

// showOnly hides the other cells, and the rows, columns and tables that are left empty.
function showOnly(passes) {
  const show = (node, shown) => node.toggleAttribute("hidden", !shown);
  for (const grid of grids) {
    const rows = new Set([grid.table.tHead.rows[0]]), columns = new Set([0]);
    for (const cell of grid.cells) {
      if (show(cell.button, passes(cell))) continue;
      rows.add(cell.row);
      columns.add(cell.column);
    }
    for (const row of grid.table.rows) {
      if (!show(row, rows.has(row))) [...row.cells].forEach((place, column) => show(place, columns.has(column)));
    }
    show(grid.node, columns.size > 1);
    setTabStop(grid, grid.cells.find(isShown));
  }
}

function neighbour(cell, key) {
  const row = cell.grid.cells.filter((other) => other.row === cell.row && isShown(other));
  const beside = (list, step, from = cell) => list[list.indexOf(from) + step];
  const vertical = (step) => {
    const same = beside(cell.grid.cells.filter((other) => other.column === cell.column && isShown(other)), step);
    const next = beside(grids.filter((grid) => !grid.node.hidden), step, cell.grid);
    if (same || !next) return same;
    const shown = next.cells.filter(isShown), edge = shown.at(step > 0 ? 0 : -1).row;
    const entry = shown.filter((other) => other.row === edge);
    return entry.findLast((other) => other.column <= cell.column) ?? entry[0];
  };
  switch (key) {
    case "ArrowLeft": return beside(row, -1) ?? cell;
    case "ArrowRight": return beside(row, 1) ?? cell;
    case "ArrowUp": return vertical(-1) ?? cell;
    case "ArrowDown": return vertical(1) ?? cell;
    case "Home": return row[0];
    case "End": return row.at(-1);
    default: return null;
  }
}

// reveal scrolls a cell clear of all that sticks: its row's heading, the table's headings, and the panel where that lies below.
function reveal({ grid, button, row }, panel) {
  const box = button.getBoundingClientRect();
  const move = (low, high, min, max) => Math.min(low - min - SPACING, Math.max(high - max + SPACING, 0));
  grid.scroller.scrollLeft += move(box.left, box.right, row.cells[0].getBoundingClientRect().right, grid.scroller.getBoundingClientRect().right);
  const floor = narrow.matches && !panel.hidden ? panel.getBoundingClientRect().top : document.documentElement.clientHeight;
  scrollBy(0, move(box.top, box.bottom, grid.title.offsetHeight + grid.table.tHead.offsetHeight + SPACING, floor));
  stickHeadings();
}

// CSS sticks headings to the window only in a table that does not scroll sideways. The others' are moved here.
function stickHeadings() {
  const offsets = grids.map(({ table, title, scroller }) => {
    const box = table.getBoundingClientRect();
    return scroller.classList.contains("fits") ? 0 : Math.max(0, Math.min(title.offsetHeight - box.top - SPACING, box.height - table.tHead.offsetHeight - SPACING));
  });
  grids.forEach(({ table }, i) => { table.tHead.style.translate = offsets[i] ? `0 ${offsets[i]}px` : ""; });
}

const sizes = new ResizeObserver(() => {
  const measured = grids.map(({ table, title, scroller }) => [table.offsetWidth <= scroller.clientWidth, title.offsetHeight]);
  grids.forEach(({ table, scroller }, i) => {
    const [fits, top] = measured[i];
    scroller.classList.toggle("fits", fits);
    table.tHead.style.top = fits ? `${top - 1}px` : "";
  });
  stickHeadings();
});
for (const { table, title } of grids) [table, title].forEach((node) => sizes.observe(node));
addEventListener("scroll", stickHeadings, { passive: true });
