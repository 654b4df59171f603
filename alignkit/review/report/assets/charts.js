// Bar and line charts, and the table of corresponding relations.
// Places are percentages of the plot, so that text keeps its size at any width.

const tickText = (value) => (typeof value === "string" ? value : value.toLocaleString("en", { maximumSignificantDigits: 4 }));

// Round values that enclose the range, in steps of 1, 2 or 5 times a power of ten.
function linearAxis(values) {
  const low = Math.min(...values), high = Math.max(...values);
  const rough = (high - low || 1) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const least = high > 1 && values.every(Number.isInteger) ? 1 : 0;
  const step = Math.max(least, power * [1, 2, 5, 10].find((factor) => factor * power >= rough - 1e-12));
  const first = Math.floor(low / step + 1e-9);
  const marks = span(first, Math.max(first + 1, Math.ceil(high / step - 1e-9)) + 1).map((i) => i * step);
  return { marks, at: (value) => (value - marks[0]) / (marks.at(-1) - marks[0]) };
}

// It starts below 1, so that a single pair still has a bar.
function logAxis(values) {
  const decades = Math.max(1, Math.ceil(Math.log10(Math.max(...values))));
  return { marks: span(0, decades + 1).map((i) => 10 ** i), at: (value) => (value ? (Math.log10(value) + 0.3) / (decades + 0.3) : 0) };
}

const bandAxis = (marks) => ({ marks, at: (name) => (marks.indexOf(name) + 0.5) / marks.length });
const Y_AXES = {
  log: logAxis,
  share: () => linearAxis([0, 1]),
  zoomed: (values) => linearAxis([...values, Math.max(0, Math.max(...values) - 0.005)]),
  plain: (values) => linearAxis([0, ...values]),
};

function drawChart({ title, note: caption, axes, series, bars, scale = "plain", diagonal }) {
  const points = Object.values(series).flat(), xs = [...new Set(points.map(([x]) => x))];
  const across = typeof xs[0] === "string" ? bandAxis(xs) : linearAxis(diagonal ? [0, 1] : xs);
  const up = Y_AXES[scale](points.map(([, y]) => y));
  const X = (value, shift = 0) => `${100 * (across.at(value) + shift)}%`, Y = (value) => `${100 * (1 - up.at(value))}%`;

  const bar = ([x, y]) => [
    svg("rect", { x: X(x, -0.4 / xs.length), y: Y(y), width: `${80 / xs.length}%`, height: `${100 * up.at(y)}%` }),
    svg("text", { x: X(x), y: Y(y), dy: -4, class: "value" }, scale === "share" ? percent(y) : count(y)),
  ];
  const point = ([x, y], i, all) => [
    i > 0 && svg("line", { x1: X(all[i - 1][0]), y1: Y(all[i - 1][1]), x2: X(x), y2: Y(y) }),
    svg("circle", { cx: X(x), cy: Y(y), r: all.length > 30 ? 1 : 3.5 }, svg("title", {}, `${axes[0]} ${tickText(x)}: ${tickText(y)}`)),
  ];
  const names = Object.keys(series);
  return html("figure", { class: "card" },
    html("figcaption", {}, html("h3", {}, title), html("small", {}, caption)),
    html("div", { class: "plot" },
      html("small", { class: "y-label" }, axes[1]),
      svg("svg", { role: "img", "aria-label": `${title}: ${axes[1]} by ${axes[0]}` },
        up.marks.map((mark) => [
          svg("line", { x1: 0, x2: "100%", y1: Y(mark), y2: Y(mark) }),
          svg("text", { x: -6, y: Y(mark), dy: 4, class: "y-tick" }, scale === "log" ? mark.toLocaleString("en", { notation: "compact" }) : tickText(mark))]),
        across.marks.map((mark) => svg("text", { x: X(mark), y: "100%", dy: 17 }, tickText(mark))),
        svg("text", { x: "50%", y: "100%", dy: 35 }, axes[0]),
        diagonal && svg("line", { class: "diagonal", x1: 0, y1: "100%", x2: "100%", y2: 0 }),
        names.map((name, i) => svg("g", { class: `series-${i}` }, series[name].map(bars ? bar : point))))),
    names.length > 1 && html("ul", { class: "legend" }, names.map((name, i) => html("li", { class: `series-${i}` }, name))));
}

function drawRelations({ rows, total }) {
  byId("relations").hidden = total === 0;
  fill(byId("relations").querySelector("thead"), {}, [html("tr", {},
    graphs.map(({ title }) => html("th", {}, `Relation in ${title}`)),
    ["Shared edges", ...graphs.map(({ title }) => `Share in ${title}`)].map((text) => html("th", { class: "number" }, text)))]);
  if (rows.length < total) byId("relations").querySelector(".note").append(` This page leaves out the ${count(total - rows.length)} with fewest edges.`);
  fill(byId("relations").querySelector("tbody"), {}, rows.map((row) => html("tr", {},
    html("td", {}, row.source),
    html("td", {}, row.target, row.inverse && html("small", {}, " (reversed)")),
    [count(row.edges), percent(row.source_share), percent(row.target_share)].map((text) => html("td", { class: "number" }, text)))));
}

fill(byId("charts"), {}, data.charts.map(drawChart));
byId("charts").parentNode.hidden = data.charts.length === 0;
if (data.relations) drawRelations(data.relations);
