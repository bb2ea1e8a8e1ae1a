"use strict";
// The plots of a result: its errors by the operands' magnitudes, and its inputs by their errors.

const PLOT_WIDTH = 460;
// Errors above this share one colour and one height, or they would flatten all others.
const GROSS = 1000;
const LEVELS = [0.5, 1, 2, 4, 16, GROSS];

// The report's text only ever reaches the page as text nodes.
function element(name, className, ...children) {
  const node = document.createElement(name);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function shape(parent, name, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  if (text !== undefined) node.textContent = text;
  parent?.append(node);
  return node;
}

function plot(name, height, label) {
  return shape(null, "svg", { class: `box ${name}`, viewBox: `0 0 ${PLOT_WIDTH} ${height}`, role: "img", "aria-label": label });
}

// patch is a rectangle, which is hatched if it stands for a bound.
function patch(svg, className, bound, box, title) {
  shape(shape(svg, "rect", { class: className, ...box }), "title", {}, title);
  if (bound) shape(svg, "rect", { class: "bound", ...box });
}

const number = (count) => count.toLocaleString("en-US");
const levelOf = (error) => LEVELS.filter((end) => error > end).length;
const band = (name, ends, i) => `|${name}| from 2^${ends[i]} to 2^${ends[i + 1]}`;
const nonFiniteName = (map) => (map.bound ? "NaN, infinity or unbounded" : map.lost);

function errorText(map, error) {
  if (error === Number.MAX_VALUE) return "too large to count";
  return `${map.bound ? "at most " : ""}${error < 1e6 ? Number(error.toPrecision(3)) : error.toExponential(2)}${map.unit}`;
}

// axis labels as many of the bands' ends as have room, starting from 2^0.
function axis(svg, ends, room, place) {
  const middle = Math.max(ends.indexOf(0), 0), last = ends.length - 1;
  for (let i = 0; i <= last; i++) {
    const clear = i >= room && last - i >= room && (i - middle) % Math.ceil(room) === 0;
    if (i > 0 && i < last && !clear) continue;
    shape(shape(svg, "text", place(i), "2"), "tspan", { dy: -4, class: "power" }, String(ends[i]).replace("-", "\u2212"));
  }
}

function xAxis(svg, ends, x, bottom) {
  axis(svg, ends, 36 / (x(1) - x(0)), (i) => {
    shape(svg, "line", { class: "tick", x1: x(i), x2: x(i), y1: bottom, y2: bottom + 4 });
    return { x: x(i), y: bottom + 18, "text-anchor": "middle" };
  });
  shape(svg, "text", { class: "name", x: (x(0) + x(ends.length - 1)) / 2, y: bottom + 32, "text-anchor": "middle" }, "|x|");
}

function onePlot(map) {
  const left = 62, right = PLOT_WIDTH - 20, lane = 16, bottom = 124;
  const errors = map.max_ulp, gross = errors.some((error) => error > GROSS);
  const top = 8 + (map.non_finite ? lane : 0) + (gross ? lane : 0);
  const svg = plot("map", bottom + 36, map.title);
  const most = Math.ceil(errors.reduce((most, error) => (error > GROSS ? most : Math.max(most, error)), 1));
  const scale = most <= 8 ? (error) => error / most : (error) => Math.log1p(4 * error) / Math.log1p(4 * most);
  const x = (i) => left + (i / errors.length) * (right - left);
  const y = (error) => (error > GROSS ? top - lane : bottom - scale(error) * (bottom - top));
  const width = Math.max(x(1) - x(0), 0.5);
  const label = (at, text) => shape(svg, "text", { x: left - 5, y: at + 4, "text-anchor": "end" }, text);

  errors.forEach((error, i) => {
    if (error < 0) return;
    const height = Math.max(bottom - y(error), 2);
    patch(svg, `level${levelOf(error)}`, map.bound, { x: x(i), y: bottom - height, width, height }, `${band("x", map.x, i)}: ${errorText(map, error)}`);
  });
  for (const i of map.non_finite ?? []) {
    patch(svg, "nonfinite", map.bound, { x: x(i), y: 1, width, height: 6 }, `${band("x", map.x, i)}: ${nonFiniteName(map)}`);
  }
  for (const tick of [0.5, most, ...(most > 16 ? [4] : most > 2 ? [Math.ceil(most / 2)] : [])]) {
    shape(svg, "line", { class: tick === 0.5 ? "half" : "rule", x1: left, x2: right, y1: y(tick), y2: y(tick) });
    label(y(tick), `${tick}${map.unit}`);
  }
  if (gross) label(y(Infinity) + 2, `> ${number(GROSS)}`);
  xAxis(svg, map.x, x, bottom);
  return svg;
}

function pairPlot(map) {
  const left = 62, right = PLOT_WIDTH - 20, top = 10, columns = map.x.length - 1, rows = map.y.length - 1;
  const height = Math.min(200 / rows, 40), bottom = top + rows * height, width = (right - left) / columns;
  const svg = plot("map", bottom + 36, map.title), nonFinite = new Set(map.non_finite);
  const x = (i) => left + i * width, y = (i) => bottom - i * height;
  map.max_ulp.forEach((error, tile) => {
    const i = tile % columns, j = Math.floor(tile / columns), lost = nonFinite.has(tile);
    if (error < 0 && !lost) return;
    const says = [...(error < 0 ? [] : [errorText(map, error)]), ...(lost ? [nonFiniteName(map)] : [])];
    patch(svg, lost ? "nonfinite" : `level${levelOf(error)}`, map.bound, { x: x(i), y: y(j + 1), width: width - 0.6, height: height - 0.6 },
      `${band("x", map.x, i)}, ${band("y", map.y, j)}: ${says.join(", and ")}`);
  });
  xAxis(svg, map.x, x, bottom);
  axis(svg, map.y, 18 / height, (j) => {
    shape(svg, "line", { class: "tick", x1: left - 4, x2: left, y1: y(j), y2: y(j) });
    return { x: left - 7, y: y(j) + 4, "text-anchor": "end" };
  });
  shape(svg, "text", { class: "name", x: 2, y: (top + bottom) / 2 + 4 }, "|y|");
  return svg;
}

// mapKey names the colours that a map uses.
function mapKey(map) {
  const entry = (className, text) => element("span", "", element("i", className), text);
  const used = [...new Set(map.max_ulp.filter((error) => error >= 0).map(levelOf))].sort();
  const key = used.map((level) => entry(`level${level}`, (level < LEVELS.length ? `\u2264 ${number(LEVELS[level])}` : `> ${number(GROSS)}`) + map.unit));
  if (map.non_finite) key.push(entry("nonfinite", nonFiniteName(map)));
  if (map.max_ulp.some((error, tile) => error < 0 && !map.non_finite?.includes(tile))) key.push(entry("", "no input"));
  return element("p", "key", ...key);
}

function mapFigure(map) {
  return element("figure", map.near_wrong ? "near-wrong" : "", element("h3", "", map.title),
    map.y ? pairPlot(map) : onePlot(map), mapKey(map), element("figcaption", "quiet", map.caption));
}

// histogramFigure draws counts on a logarithmic scale, so that one input in a million shows.
function histogramFigure(bars, total) {
  const left = 172, right = PLOT_WIDTH - 84, step = 16;
  const svg = plot("histogram", bars.length * step, bars.map((bar) => `${bar.label}: ${number(bar.count)}`).join("; "));
  const most = bars.reduce((most, bar) => Math.max(most, bar.count), 1);
  bars.forEach((bar, row) => {
    const width = (Math.log1p(bar.count) / Math.log1p(most)) * (right - left);
    shape(svg, "text", { x: left - 6, y: row * step + 12, "text-anchor": "end" }, bar.label);
    patch(svg, bar.kind, bar.kind === "open", { x: left, y: row * step + 2, width, height: step - 4 }, number(bar.count));
    shape(svg, "text", { x: left + width + 6, y: row * step + 12 }, number(bar.count));
  });
  return element("figure", "", element("h3", "", `${total} `, element("span", "quiet", "log scale")), svg);
}
