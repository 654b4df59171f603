// What each list holds. A row is {pair} with perhaps a `tag`, and its Yes and No are about that pair.

const collator = new Intl.Collator("en", { numeric: true });
const byName = (side) => (pairs) =>
  pairs.map((pair) => [nodeName(side, pair[side]), pair]).sort(([a], [b]) => collator.compare(a, b)).map(([, pair]) => pair);
const ORDERS = { doubt: (pairs) => pairs, confidence: (pairs) => pairs.reverse(), source: byName(0), target: byName(1) };

function leftOut(shown, total, file) {
  return shown < total ? ` Only ${count(shown)} fit on this page, the top of the list among them; ${file} has them all.` : "";
}

// A suggestion has a row of its own, so that no row shows two possible partners.
function rejectedRows() {
  const suggestions = pairsIn(data.suggestions);
  return pairsIn(data.rejected).flatMap((pair, i) =>
    isWhole(suggestions[i]) ? [{ pair }, { pair: suggestions[i], tag: "suggested instead", nested: true }] : [{ pair }]);
}

function matchRows() {
  const step = byId("threshold").valueAsNumber;
  const kept = data.threshold.count[step], right = data.threshold.right[step];
  byId("threshold-value").textContent = (step / 100).toFixed(2);
  byId("expected").textContent = kept
    ? `${counted(kept, "match", "matches")}, with an expected precision of ${percent(right / kept)}: about ${count(kept - right)} wrong.`
    : "No match is that confident.";
  const sure = matches.filter((pair) => rating(pair).confidence >= Math.fround(step / 100));
  return ORDERS[byId("order").value](sure).map((pair) => ({ pair }));
}

// The row of an unmatched node. Two that are each other's best candidate share one.
function unmatchedRow(pair, listedSides) {
  const nodes = listedSides.map((side) => unmatched[side].get(pair[side])).filter((node) => node && samePair(node.pair, pair));
  return { pair, bold: nodes.map(({ side }) => side), tag: `no match: ${[...new Set(nodes.map(({ reason }) => reason))].join(", ")}` };
}
const distinctPairs = (pairs) => [...new Map(pairs.map((pair) => [keyOf(pair), pair])).values()];

function unmatchedRows() {
  const chosen = byId("graph").value ? [Number(byId("graph").value)] : SIDES;
  const pairs = distinctPairs(chosen.flatMap((side) => [...unmatched[side].values()].map(({ pair }) => pair)));
  const nearness = (pair) => (isWhole(pair) ? rating(pair).confidence || 0 : -1);
  return pairs.map((pair) => [nearness(pair), pair]).sort(([a], [b]) => b - a).map(([, pair]) => unmatchedRow(pair, chosen));
}

// Each node that is found, with its match or best candidate, and then its answers and rejected seeds.
function searchRows() {
  const rows = new Map();
  const others = [...pairsIn(data.rejected), ...[...review.answers.values()].map(({ pair }) => pair)];
  const othersOf = SIDES.map((side) => grouped(others, (pair) => pair[side]));
  for (const { side, node } of search(byId("search").value, SIDES)) {
    const own = unmatched[side].has(node) ? unmatchedRow(pairOfNode(side, node), SIDES) : { pair: pairOfNode(side, node) };
    for (const row of [own, ...(othersOf[side].get(node) ?? []).map((pair) => ({ pair }))]) {
      if (!rows.has(keyOf(row.pair))) rows.set(keyOf(row.pair), row);
    }
  }
  return [...rows.values()];
}

const { totals } = data;
const nodesOnPage = sides[0].ids.length + sides[1].ids.length;
const SEARCH = {
  rows: searchRows,
  about: "Nodes of both graphs with their match or best candidate, exact names first."
    + (nodesOnPage < totals.nodes ? ` The search covers the ${count(nodesOnPage)} of ${count(totals.nodes)} nodes that fit on this page.` : ""),
};
const ANSWERS = {
  key: "answers",
  title: "Your answers",
  size: () => review.answers.size,
  rows: () => [...review.answers.values()].reverse().map(({ pair }) => ({ pair })),
  about: "The latest first, then those that this run was given. A saved sheet holds them all. Press an answer again to withdraw it.",
};
const LISTS = [
  totals.rejected > 0 && {
    key: "rejected",
    title: "Rejected seeds",
    size: () => totals.rejected,
    rows: rejectedRows,
    about: `Seeds that look wrong, most doubtful first, each above the pair that the run suggests instead.${leftOut(data.rejected.length / 2, totals.rejected, "seeds.tsv")}`,
  },
  {
    key: "questions",
    title: "Check first",
    size: () => totals.questions,
    rows: () => pairsIn(data.questions).map((pair) => ({ pair })),
    about: `The pairs whose answers would help the next run most, the best first.${leftOut(data.questions.length / 2, totals.questions, "alignkit review")}`,
  },
  {
    key: "matches",
    title: "Matches",
    size: () => totals.matches,
    rows: matchRows,
    controls: ["cut", "order", "expected"],
    about: `Trusted pairs and kept seeds are included.${leftOut(matches.length, totals.matches, "matches.tsv")}`,
  },
  {
    key: "unmatched",
    title: "No match",
    size: () => totals.unmatched,
    rows: unmatchedRows,
    controls: ["graph"],
    about: `A node in bold has no match, and stands beside its best candidate. The nearest misses come first.${leftOut(unmatched[0].size + unmatched[1].size, totals.unmatched, "unmatched.tsv")}`,
  },
  ANSWERS,
].filter(Boolean);
