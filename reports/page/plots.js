"use strict";

const PLOT_WIDTH = 460;

function shape(parent, name, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  if (text !== undefined) node.textContent = text;
  parent?.append(node);
  return node;
}

function plot(height, label) {
  return shape(null, "svg", { class: "box", viewBox: `0 0 ${PLOT_WIDTH} ${height}`, role: "img", "aria-label": label });
}

// errorScale is linear for small errors, and logarithmic where they span decades.
function errorScale(largest) {
  if (largest <= 8) {
    const top = Math.max(1, Math.ceil(largest));
    return { ticks: [0, 0.5, top], at: (ulp) => ulp / top };
  }
  const decades = Math.min(Math.ceil(Math.log10(largest)), 308);
  const at = (ulp) => Math.min(1, (Math.log10(Math.max(ulp, 0.1)) + 1) / (decades + 1));
  return { ticks: [0.5, Number(`1e${Math.ceil(decades / 2)}`), Number(`1e${decades}`)], at };
}

// binadePlot draws the worst error for each magnitude of the first operand.
function binadePlot(binades, summary) {
  const left = 42, right = PLOT_WIDTH - 6, top = 8, bottom = 96;
  const svg = plot(bottom + 18, `Worst error by magnitude. ${summary}`);
  const low = binades.reduce((least, [exponent]) => Math.min(least, exponent), Infinity);
  const high = binades.reduce((most, [exponent]) => Math.max(most, exponent), -Infinity) + 1;
  const scale = errorScale(binades.reduce((most, [, ulp]) => Math.max(most, ulp), 0));
  const x = (exponent) => left + ((exponent - low) / (high - low)) * (right - left);
  const y = (ulp) => bottom - scale.at(ulp) * (bottom - top);

  for (const [exponent, ulp] of binades) {
    const bar = shape(svg, "rect", {
      class: ulp > 0.5 ? "wrong" : "right", "shape-rendering": "crispEdges",
      x: x(exponent), y: Math.min(y(ulp), bottom - 1), width: Math.max(x(exponent + 1) - x(exponent), 1), height: Math.max(bottom - y(ulp), 1),
    });
    shape(bar, "title", {}, `2^${exponent}: ${ulp} ULP`);
  }
  for (const tick of scale.ticks) {
    if (tick === 0 && scale.at(0.5) < 0.14) continue;
    shape(svg, "line", { class: tick === 0.5 ? "half" : "", x1: left, x2: right, y1: y(tick), y2: y(tick) });
    shape(svg, "text", { x: left - 5, y: y(tick) + 4, "text-anchor": "end" }, tick > 1000 ? tick.toExponential(0).replace("+", "") : tick);
  }
  const label = (exponent, anchor) => shape(svg, "text", { x: x(exponent), y: bottom + 15, "text-anchor": anchor }, `2^${exponent}`);
  label(low, "start");
  label(high, "end");
  if (x(0) > left + 60 && x(0) < right - 60) label(0, "middle");
  return svg;
}

// histogramPlot draws counts on a logarithmic scale, so that one input in a million shows.
function histogramPlot(bars) {
  const left = 92, right = PLOT_WIDTH - 90, step = 16;
  const number = (count) => count.toLocaleString("en-US");
  const svg = plot(bars.length * step, "Inputs by error in ULP. " + bars.map((bar) => `${bar.label}: ${number(bar.count)}`).join("; "));
  const most = bars.reduce((most, bar) => Math.max(most, bar.count), 1);
  bars.forEach((bar, row) => {
    const width = (Math.log1p(bar.count) / Math.log1p(most)) * (right - left);
    shape(svg, "text", { x: left - 6, y: row * step + 12, "text-anchor": "end" }, bar.label);
    shape(svg, "rect", { class: bar.wrong ? "wrong" : "right", x: left, y: row * step + 2, width, height: step - 4, rx: 2 });
    shape(svg, "text", { x: left + width + 6, y: row * step + 12 }, number(bar.count));
  });
  return svg;
}

