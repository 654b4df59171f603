// The panel for one pair: the question, other partners, the two records and the model's reasons.

const OTHER_PARTNERS = 3, FOUND_PARTNERS = 6;
const NEGLIGIBLE = 0.05; // log-odds
const REASONS = {
  tie: "its best candidates are equally likely",
  "too weak": "its best candidate is too weak",
  "candidate taken": "its best candidate is taken",
  "no candidate": "nothing like it was found",
};

function verdictText(pair) {
  const { verdict } = rating(pair), given = earlier.get(keyOf(pair));
  if (given) return `answered ${given.word} earlier`;
  if (verdict === "answered no") return "known non-match";
  return verdict === "not rated" && !isWhole(pair) ? "" : verdict;
}

function question(pair, canGoBack) {
  const names = pairNames(pair).map((name) => html("b", {}, name));
  const rated = ratingText(pair);
  const state = isWhole(pair) && capital(verdictText(pair)) + (rated && `, ${rated.startsWith("score") ? "" : "confidence "}${rated}`);
  return html("div", { class: "question" },
    html("h3", { id: "question", tabindex: -1 },
      isWhole(pair) ? ["Is ", names[0], " the same as ", names[1], "?"] : [names[1 - pair.indexOf(NONE)], " has no candidate"]),
    html("div", { class: "actions" },
      canGoBack && html("button", { id: "back", onclick: goBack }, "← Back"),
      html("span", { class: "note", id: "verdict" }, state),
      answerButtons(pair, "evidence", redraw)));
}

// What else holds each node, so that the reviewer knows what a yes would undo.
function claims(pair) {
  const trusted = isWhole(pair) && trustedClaim(pair);
  if (trusted) return note(`${spelled(trusted)} was given as trusted, which an answer cannot change.`);
  return SIDES.filter((side) => pair[side] !== NONE).map((side) => {
    const node = pair[side];
    const accepted = review.accepted[side].get(node), reason = unmatched[side].get(node)?.reason;
    if (reason && !accepted) return note(`The ${SIDE_NAMES[side]} has no match: ${REASONS[reason] ?? reason}.`);
    const held = accepted ?? pairOfNode(side, node);
    if (samePair(held, pair) || answerTo(held) === "no") return null;
    return html("p", { class: "claim" }, `A yes replaces ${accepted ? "your yes to" : "the match"} `,
      html("button", { class: "link", onclick: () => follow(held) }, spelled(held)), ".");
  });
}

function partnerButton(side, pair) {
  const state = answerTo(pair) ? `you said ${answerTo(pair)}` : verdictText(pair);
  const facts = [state !== "candidate" && state, ratingText(pair)];
  return html("button", { class: "partner", title: nodeId(side, pair[side]), onclick: () => follow(pair) },
    nodeName(side, pair[side]), " ", html("small", {}, facts.filter(Boolean).join(" · ")));
}

// Nodes that could stand on this side of the pair instead: the run's candidates, or any by search.
function otherPartners(pair, side) {
  const kept = pair[1 - side], list = html("div");
  if (kept === NONE) return list;
  const show = (query) => {
    const found = query ? search(query, [side]).slice(0, FOUND_PARTNERS).map(({ node }) => pairFrom(side, node, kept))
      : candidatesOf(1 - side, kept).filter((other) => !samePair(other, pair)).slice(0, OTHER_PARTNERS);
    fill(list, {}, found.length || !query ? found.map((other) => partnerButton(side, other)) : [note("Nothing found")]);
  };
  show("");
  const label = `Find a ${SIDE_NAMES[side]}`;
  return html("div", { id: `other-${SIDE_NAMES[side]}s` },
    html("input", { type: "search", placeholder: label, "aria-label": label, oninput: ({ target }) => show(target.value.trim()) }), list);
}

function recordSection(pair) {
  const records = SIDES.map((side) => fieldsOf(side, pair[side]));
  const { most } = sides[0].fields;
  const fields = [...new Set(records.flatMap((record) => [...record.keys()].slice(0, most)))].sort((a, b) => a - b);
  const line = (title, values, style = "") =>
    html("tr", { class: style }, html("th", { scope: "row" }, title), values.map((value) => html("td", {}, value ?? html("small", {}, "–"))));
  return html("section", { id: "records" },
    html("table", {},
      html("tr", {}, html("td"), SIDE_NAMES.map((name) => html("th", { scope: "col" }, capital(name)))),
      fields.map((field) => {
        const values = records.map((record) => record.get(field));
        return line(data.fields[field], values, values[0]?.toLowerCase() === values[1]?.toLowerCase() ? "agreeing" : "");
      }),
      line("id", SIDES.map((side) => (pair[side] === NONE ? null : nodeId(side, pair[side]))), "note")),
    records.some(({ size }) => size > most) && note(`Only the first ${most} fields of a node are shown. alignkit explain prints them all.`));
}

function contributionSection(pair) {
  const { row, verdict } = rating(pair), table = data.contributions;
  if (!table || !isWhole(pair) || verdict === "trusted" || verdict === "answered no") return null;
  const shares = (row === undefined ? [] : rowsOf(table, row)).map((at, feature) => [table.features[feature], table.values[at] * table.unit]);
  if (!shares.length) return note("The model's reasons are kept only for matches, seeds and best candidates.");
  const total = shares.reduce((sum, [, value]) => sum + value, 0);
  const lines = [...shares.filter(([, value]) => Math.abs(value) >= NEGLIGIBLE).sort((a, b) => b[1] - a[1]), ["Total", total]];
  const values = lines.map(([, value]) => value);
  const low = Math.min(-1, ...values), at = (value) => (100 * (value - low)) / (Math.max(1, ...values) - low);
  return html("section", { id: "contributions" },
    html("h4", {}, "Why the model decided"),
    note("Each feature's share of the log-odds: against the pair to the left, for it to the right."),
    html("ul", { style: `--zero: ${at(0)}%` }, lines.map(([feature, value]) =>
      html("li", { class: value < 0 ? "conflicting" : "agreeing" },
        html("span", {}, feature),
        html("span", { class: "track" }, html("i", { style: `left: ${at(Math.min(value, 0))}%; width: ${Math.abs(at(value) - at(0))}%` })),
        html("span", { class: "number" }, `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}`)))));
}

function evidence(pair, canGoBack) {
  if (!pair) return [note("Select a pair to see its evidence.")];
  const detailed = SIDES.every((side) => pair[side] === NONE || sides[side].detailed[pair[side]]);
  return [
    question(pair, canGoBack),
    claims(pair),
    recordSection(pair),
    html("section", {}, html("h4", {}, "Try another partner"), html("div", { class: "two" }, SIDES.map((side) => otherPartners(pair, side)))),
    detailed ? [contributionSection(pair), neighbourSection(pair)]
      : html("section", {}, note("Some of this pair's evidence did not fit on the page. alignkit explain prints it for any pair.")),
  ];
}
