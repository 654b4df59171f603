// Bar and line charts as SVG, and the table of corresponding relations.

const PLOT = { left: 50, right: 386, top: 10, bottom: 190 };
const tickText = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });

// Round values that enclose the range, in steps of 1, 2 or 5 times a power of ten.
function ticks(low, high, whole) {
  const rough = (high - low || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(whole ? 1 : 0, power * [1, 2, 5, 10].find((factor) => factor * power >= rough - 1e-12));
  const first = Math.floor(low / step);
  return span(first, Math.max(first + 1, Math.ceil(high / step - 1e-9)) + 1).map((i) => i * step);
}

function axis(values, from, to) {
  const marks = ticks(Math.min(...values), Math.max(...values), Math.max(...values) > 1 && values.every(Number.isInteger));
  return { marks, at: (value) => from + ((to - from) * (value - marks[0])) / (marks.at(-1) - marks[0]) };
}

function drawChart({ title, note, x_label, x, series, bars, shares, diagonal }) {
  const { left, right, top, bottom } = PLOT;
  const named = typeof x[0] === "string";
  const slot = (right - left) / x.length;
  const across = named
    ? { marks: x, at: (name) => left + slot * (x.indexOf(name) + 0.5) }
    : axis(bars || diagonal ? [0, 1] : x, left, right);
  const up = axis([0, ...(shares ? [1] : Object.values(series).flat())], bottom, top);
  const label = (attributes, text) => svg("text", { class: "faint", "text-anchor": "middle", ...attributes }, text);
  const drawSeries = ([name, values], index) => {
    const points = values.map((value, i) => ({ value, i, cx: across.at(x[i]), cy: up.at(value) })).filter(({ value }) => value !== null);
    return svg("g", { class: `series-${index}` },
      !bars && svg("polyline", { points: points.map(({ cx, cy }) => `${cx},${cy}`).join(" ") }),
      points.map(({ value, i, cx, cy }) => {
        const tip = svg("title", {}, `${x_label} ${named ? x[i] : tickText(x[i])}, ${name}: ${tickText(value)}`);
        return bars
          ? svg("rect", { x: cx - slot * 0.42, y: cy, width: slot * 0.84, height: bottom - cy }, tip)
          : svg("circle", { cx, cy, r: x.length > 30 ? 1.5 : 3 }, tip);
      }));
  };
  const names = Object.keys(series);
  return html("figure", { class: "card" },
    html("figcaption", {}, html("h3", {}, title), html("small", {}, note)),
    svg("svg", { viewBox: "0 0 400 228", role: "img", "aria-label": title },
      up.marks.map((mark) => [
        svg("line", { x1: left, x2: right, y1: up.at(mark), y2: up.at(mark) }),
        label({ x: left - 6, y: up.at(mark) + 4, "text-anchor": "end" }, tickText(mark))]),
      across.marks.map((mark) => label({ x: across.at(mark), y: bottom + 16 }, named ? mark : tickText(mark))),
      label({ x: (left + right) / 2, y: bottom + 34 }, x_label),
      diagonal && svg("line", { class: "diagonal", x1: left, y1: bottom, x2: right, y2: top }),
      Object.entries(series).map(drawSeries)),
    names.length > 1 && html("p", { class: "legend" }, names.map((name, index) => html("span", { class: `series-${index}` }, name))));
}
byId("charts").append(...data.charts.map(drawChart));

const relationTable = byId("relations").querySelector("table");
byId("relations").hidden = data.relations.length === 0;
if (data.relations.length < data.relation_count) {
  byId("relations").querySelector(".note").append(` This page leaves out the ${count(data.relation_count - data.relations.length)} with fewest edges.`);
}
relationTable.tHead.append(html("tr", {},
  ["Source relation", "Target relation"].map((title) => html("th", {}, title)),
  ["Shared edges", "Of the source's", "Of the target's"].map((title) => html("th", { class: "number" }, title))));
relationTable.tBodies[0].append(...data.relations.map((row) => html("tr", {},
  html("td", { title: row.source }, localName(row.source)),
  html("td", { title: row.target }, localName(row.target), row.inverse && html("small", {}, " (reversed)")),
  [count(row.edges), percent(row.source_share), percent(row.target_share)].map((text) => html("td", { class: "number" }, text)))));
