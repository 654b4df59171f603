// The evidence for one pair: both neighbourhoods side by side, and the source's other candidates.

const STATUSES = ["agreeing", "conflicting", "unmatched"];
const MARKS = ["", "✕", "?"];
const WIDTH = 540, ROW = 35, BOX = 208, MARGIN = 46;
const matchOf = sides.map((side) => {
  const found = new Int32Array(side.ids.length).fill(-1);
  for (const pair of data.matches) found[side.node[pair]] = pair;
  return found;
});

function clipped(text, room) {
  let kept = "";
  for (const letter of text) {
    room -= letter >= "\u2e80" ? 2 : letter === letter.toLowerCase() ? 1 : 1.3;
    if (room < 0) return `${kept}…`;
    kept += letter;
  }
  return kept;
}

// The share of letter triples that two names have in common (Dice), as `alignkit explain` gives it.
function nameSimilarity(one, other) {
  if (!one || !other) return NaN;
  const [a, b] = [one, other].map((name) => {
    const letters = [...` ${name.toLowerCase()} `];
    return new Set(letters.slice(2).map((_, i) => letters.slice(i, i + 3).join("")));
  });
  return (2 * [...a].filter((triple) => b.has(triple)).length) / (a.size + b.size);
}

function roleText(side, role) {
  const { relations, directed } = sides[side];
  const name = relations.length ? localName(relations[role >> 1]) : "";
  return directed ? `${role & 1 ? "in" : "out"}${name && ": "}${name}` : name;
}

function neighbour(side, example, row, middle) {
  const { node, role, status } = sides[side].examples;
  const x = (offset) => (side ? WIDTH - offset : offset);
  const y = row * ROW + ROW / 2;
  const name = nodeName(side, node[example]);
  const relation = roleText(side, role[example]);
  const match = matchOf[side][node[example]];
  const place = { x: x(MARGIN + 8), "text-anchor": side ? "end" : "start" };
  const opens = match >= 0 && {
    role: "button",
    tabindex: 0,
    onclick: () => follow(match),
    onkeydown: (event) => event.key === "Enter" && follow(match),
  };
  return svg("g", { class: STATUSES[status[example]], ...opens },
    svg("title", {}, `${name}: ${STATUSES[status[example]]}`, opens && `, matched to ${pairName(1 - side, match)}`),
    svg("path", { d: `M${x(8)} ${middle}C${x(30)} ${middle} ${x(20)} ${y} ${x(MARGIN)} ${y}` }),
    svg("rect", { x: Math.min(x(MARGIN), x(MARGIN + BOX)), y: y - 16, width: BOX, height: 32, rx: 6 }),
    svg("text", { ...place, y: relation ? y - 2 : y + 4 }, clipped(name, 29)),
    relation && svg("text", { ...place, y: y + 11, class: "faint" }, clipped(relation, 31)),
    status[example]
      ? svg("text", { x: x(MARGIN + BOX - 10), y: y + 4, "text-anchor": "middle", class: "mark" }, MARKS[status[example]])
      : svg("path", { d: `M${x(MARGIN + BOX)} ${y}H${WIDTH / 2}` }),
  );
}

function neighbourhoods(pair) {
  const examples = sides.map(({ examples: { start } }) => span(start[pair], start[pair + 1]));
  const drawn = examples[0].length + examples[1].length;
  const all = sides.reduce((sum, side) => sum + pairs.agreeing[pair] + side.conflicting[pair] + side.unmatched[pair], 0);
  if (!all) return html("p", { class: "note" }, "Neither node has a neighbour.");
  if (!drawn) return html("p", { class: "note" }, "This drawing is left out to keep the page small. alignkit explain prints the neighbours.");
  const height = ROW * Math.max(examples[0].length, examples[1].length);
  return [
    svg("svg", { class: "neighbours", viewBox: `0 0 ${WIDTH} ${height}`, role: "group", "aria-label": "The neighbours of both nodes" },
      examples.map((list, side) => list.map((example, row) => neighbour(side, example, row, height / 2))),
      [8, WIDTH - 8].map((cx) => svg("circle", { cx, cy: height / 2, r: 7 }))),
    html("p", {}, html("small", {},
      "Joined neighbours are matched to each other. ✕ is matched elsewhere, ? to nothing.",
      drawn < all && ` ${drawn} of ${count(all)} neighbours are drawn.`)),
  ];
}

function candidates(pair) {
  const { start, node, score } = data.candidates;
  const rows = span(start[pair], start[pair + 1]).map((i) =>
    html("tr", {},
      html("td", { title: sides[1].ids[node[i]] }, html(node[i] === sides[1].node[pair] ? "b" : "span", {}, nodeName(1, node[i]))),
      html("td", { class: "number" }, score[i].toFixed(3))));
  return rows.length > 0 && [html("h4", {}, "Best candidates for the source, by score"), html("table", {}, rows)];
}

function showWhy(pair) {
  byId("why").replaceChildren();
  if (pair === undefined) return byId("why").append(html("p", { class: "note" }, "Select a pair to see its evidence."));
  const origin = data.origins[pairs.origin[pair]];
  const both = (column) => sides.map((side) => count(side[column][pair])).join(" + ");
  const confidence = pairs.confidence[pair];
  const names = nameSimilarity(...sides.map((side) => side.names[side.node[pair]]));
  const suggested = suggestionOf.get(pair);
  fill(byId("why"), {}, [
    html("div", { class: "title" },
      html("h3", {}, origin[0].toUpperCase() + origin.slice(1), confidence >= 0 && `, confidence ${confidence.toFixed(2)}`),
      answerable(pair) && html("span", { class: "answer" }, answerButtons(pair))),
    html("div", { class: "ends" }, [0, 1].map((side) =>
      html("p", {}, html("b", {}, pairName(side, pair)), pairId(side, pair) !== pairName(side, pair) && html("small", {}, pairId(side, pair))))),
    html("p", { class: "chips" },
      html("span", { class: "agreeing" }, `${count(pairs.agreeing[pair])} agreeing`),
      html("span", { class: "conflicting" }, `${both("conflicting")} conflicting`),
      html("span", { class: "unmatched" }, `${both("unmatched")} unmatched`),
      names >= 0 && html("span", {}, `names ${Math.round(100 * names)}% alike`)),
    neighbourhoods(pair),
    suggested !== undefined && [html("h4", {}, "Suggested partner"), pairLink(suggested), ` (agreeing neighbours: ${count(pairs.agreeing[suggested])})`],
    candidates(pair),
  ]);
}

const suggestionOf = new Map(Array.from(data.suggestions.seed, (pair, i) => [pair, data.suggestions.pair[i]]));

function follow(pair) {
  showWhy(pair);
  byId("why").querySelector("button")?.focus();
}

function pairLink(pair, tabindex = 0) {
  const onclick = (event) => (event.stopPropagation(), follow(pair));
  return html("button", { class: "link", title: pairId(1, pair), tabindex, onclick }, pairName(1, pair));
}
