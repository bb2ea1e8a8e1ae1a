// The panel, which shows the evidence for one cell.

const byId = (id) => document.getElementById(id);
const data = (id) => JSON.parse(byId(id).textContent);

function factList(facts) {
  const list = element("dl", "");
  for (const fact of facts) {
    const lines = fact.lines.map((line) => element(fact.kind ? "pre" : "p", "", line));
    list.append(element("dt", "", fact.label), element("dd", "", ...lines));
  }
  return list;
}

function example({ figure, values, bits }) {
  return element("p", "example", element("b", "", figure), ...(values ? [`: ${values} `, element("code", "quiet", bits)] : []));
}

function regionTable({ regions, wrong, largest }) {
  const anyOpen = regions.some((region) => region.counts[2] !== "0");
  const row = (kind, name, counts, largest) =>
    element("tr", "", element("th", "", name), ...[...counts.slice(0, anyOpen ? 3 : 2), largest].map((text) => element(kind, "", text)));
  const table = element("table", "regions", element("thead", "", row("th", "region", ["inputs", wrong, "open"], largest)));
  for (const { name, counts, largest, examples } of regions) {
    const body = table.appendChild(element("tbody", "", row("td", name, counts, largest)));
    if (!examples) continue;
    const inputs = element("td", "", ...examples.map(example));
    inputs.colSpan = anyOpen ? 5 : 4;
    body.append(element("tr", "", inputs));
  }
  return table;
}

const folded = (title, ...children) => element("details", "", element("summary", "", ...title), ...children);

function* figureParts(figures) {
  if (figures.map) yield mapFigure(figures.map);
  if (figures.histogram) yield histogramFigure(figures.histogram, figures.total);
  if (figures.regions) yield element("h3", "", "By region, with the input behind each figure");
  if (figures.typical) yield element("p", "", figures.typical);
  if (figures.regions) yield regionTable(figures);
  if (figures.note) yield element("p", "quiet", figures.note);
  if (figures.edges) yield* [element("h3", "", "Edge cases"), ...figures.edges.map(example)];
  if (figures.others) yield folded(["Absolute and relative errors"], ...figures.others.map(example));
}

function listing({ title, lines }, index) {
  const code = element("pre", "box listing");
  code.tabIndex = 0;
  for (const line of lines) code.append(element(line[0] === ">" ? "mark" : "span", "", `${line[0]} ${line.slice(1)}`));
  const key = code.querySelector("mark") ? element("span", "quiet", "  > leads to the result") : "";
  const section = folded([title, key], code);
  section.addEventListener("toggle", () => { code.scrollTop = (code.querySelector("mark")?.offsetTop ?? 0) - 44; });
  section.open = index === 0;
  return section;
}

function fillPanel(panel, index) {
  const result = data("d" + index), facts = result.facts ?? [];
  const close = Object.assign(element("button", "", "Close"), { id: "close" });
  panel.replaceChildren(
    element("div", "masthead", element("h2", "", `${result.probe} `, element("span", "quiet", result.build)), close),
    element("pre", "", result.flags),
    element("p", "sentence", result.sentence),
    ...(result.figures ? figureParts(data(result.figures)) : []),
    factList(facts.filter((fact) => fact.kind !== "commands")),
    ...(result.listings ?? []).map(data).map(listing),
  );
  for (const fact of facts.filter((fact) => fact.kind === "commands")) {
    panel.append(element("h3", "", "Commands"), ...fact.lines.map((line) => element("pre", "box", line)));
  }
  panel.scrollTop = 0;
}
