// What each list holds. A row is a {pair}, whose Yes and No are about that pair, or the entity of a {node}.

const itemOf = (node) => (isMerge ? { node, sought: node } : { pair: pairOfNode(node) });
const pairRows = (pairs) => pairs.map((pair) => ({ pair }));

const collator = new Intl.Collator("en", { numeric: true });
const sortedBy = (keyOfRow, compare = (a, b) => a - b) => (rows) =>
  rows.map((row) => [keyOfRow(row), row]).sort(([a], [b]) => compare(a, b)).map(([, row]) => row);
const byName = (side) => [`By name in ${graphs[side].title}`, sortedBy(({ pair }) => nodeName(pair[side]), collator.compare)];
const ORDERS = {
  doubt: ["Least sure first", (rows) => rows],
  confidence: ["Surest first", (rows) => rows.reverse()],
  ...(isMerge
    ? { size: ["Largest first", sortedBy(({ node }) => -entityOf(node).length)], name: ["By name", sortedBy(({ node }) => entityName(node), collator.compare)] }
    : { source: byName(0), target: byName(1) }),
};
const ordered = (rows) => ORDERS[byId("order").value][1](rows);
const inChosenGraph = (node) => ["", String(graphOf[node])].includes(byId("graph").value);

function leftOut(shown, total, file) {
  return shown < total ? ` Only ${count(shown)} of the ${count(total)} fit on this page, the top of the list among them; ${file} has them all.` : "";
}
const listLeftOut = (key, file) => leftOut(data.lists[key].length / 2, totals[key], file);

// A suggestion has a row of its own, so that no row shows two possible partners.
function rejectedRows() {
  const suggestions = new Map(pairsIn(data.lists.suggestions ?? []).filter(isWhole));
  return pairsIn(data.lists.rejected).flatMap((pair) =>
    suggestions.has(pair[0]) ? [{ pair }, { pair: [pair[0], suggestions.get(pair[0])], tag: "suggested instead", nested: true }] : [{ pair }]);
}

function matchRows() {
  const step = byId("threshold").valueAsNumber;
  const kept = data.threshold.count[step], right = data.threshold.right[step];
  byId("threshold-value").textContent = (step / 100).toFixed(2);
  byId("expected").textContent = kept
    ? `${counted(kept, "match", "matches")}, with an expected precision of ${percent(right / kept)}: about ${count(kept - right)} wrong.`
    : "No match is that confident.";
  return ordered(pairRows(pairsIn(data.lists.matches).filter((pair) => rating(pair).confidence >= 10 * step)));
}

const unmatchedRow = (node) => ({ pair: pairOfNode(node), bold: node, tag: `no match: ${whyUnmatched(node)}` });

const currentEntities = (alone) => distinct(allNodes.map(entityOf)).filter(({ length }) => (length === 1) === alone);
const entityRows = (entities) => sortedBy(({ node }) => leastConfidence(entityOf(node)))(entities.map((members) => ({ node: surestFirst(members)[0] })));

// Each node that is found, with its match or best candidate, and then its answers and rejected seeds.
function foundPairs(found) {
  const others = [...pairsIn(data.lists.rejected), ...[...answers.byPair.values()].map(({ pair }) => pair)];
  const othersOf = SIDES.map((side) => grouped(others, (pair) => pair[side]));
  const rows = found.flatMap((node) => [whyUnmatched(node) ? unmatchedRow(node) : itemOf(node), ...pairRows(othersOf[graphOf[node]].get(node) ?? [])]);
  return [...grouped(rows, ({ pair }) => keyOf(pair)).values()].map(([first]) => first);
}
const foundEntities = (found) => [...grouped(found, entityOf).values()].map(([node]) => itemOf(node));

const SEARCH = {
  key: "search",
  ofEntities: isMerge,
  rows: () => (isMerge ? foundEntities : foundPairs)(search(byId("search").value)),
  about: `${isMerge ? "The entities of the records that were found" : "The nodes that were found, with their match or best candidate"}. Whole words come first.`
    + (allNodes.length < totals.nodes ? ` The search covers the ${count(allNodes.length)} of ${count(totals.nodes)} ${NOUN}s that fit on this page.` : ""),
};
const REJECTED = totals.rejected > 0 && {
  key: "rejected",
  title: "Rejected seeds",
  size: () => totals.rejected,
  rows: rejectedRows,
  about: (isMerge ? "Seeds whose two records ended in different entities." : "Seeds that look wrong, most doubtful first, each above the pair that the run suggests instead.")
    + listLeftOut("rejected", "seeds.tsv"),
};
const QUESTIONS = !data.readOnly && {
  key: "questions",
  title: "Check first",
  size: () => totals.questions,
  rows: () => pairRows(pairsIn(data.lists.questions)),
  about: `The pairs whose answers would help the next run most, the best first.${listLeftOut("questions", "alignkit review")}`,
};
const ANSWERS = !data.readOnly && {
  key: "answers",
  title: "Your answers",
  size: () => answers.byPair.size,
  rows: () => pairRows([...answers.byPair.values()].reverse().map(({ pair }) => pair)),
  about: "The latest first, then those that this run was given. A saved sheet holds them all. Press an answer again to withdraw it.",
};

const matchLists = () => [
  REJECTED,
  QUESTIONS,
  {
    key: "matches",
    title: "Matches",
    size: () => totals.matches,
    rows: matchRows,
    controls: ["cut", "order", "expected"],
    about: `Trusted pairs and kept seeds are included.${listLeftOut("matches", "matches.tsv")}`,
  },
  {
    key: "unmatched",
    title: "No match",
    size: () => totals.unmatched,
    rows: () => [...unmatched.keys()].filter(inChosenGraph).map(unmatchedRow),
    controls: ["graph"],
    about: `A node in bold has no match, and stands beside its best candidate. The nearest misses come first.${listLeftOut("unmatched", "unmatched.tsv")}`,
  },
];

function entityList(key, title, alone, about) {
  const onPage = [...entityMembers.values()].filter(({ length }) => (length === 1) === alone).length, sizes = new WeakMap();
  const size = () => (sizes.has(answers) ? sizes : sizes.set(answers, currentEntities(alone).length)).get(answers);
  return {
    key,
    title,
    ofEntities: true,
    size: () => data.merge[key] - onPage + size(),
    rows: () => ordered(entityRows(currentEntities(alone).filter((members) => members.some(inChosenGraph)))),
    controls: ["graph", "order"],
    about: about + leftOut(onPage, data.merge[key], "entities.tsv"),
  };
}
const entityLists = () => [
  entityList("entities", "Entities", false, "The entities of several records, as your corrections leave them. The confidence is that of the least sure record."),
  entityList("alone", "Alone", true, "The records that were joined to no other. The confidence is that none of their candidates is right."),
  REJECTED,
  QUESTIONS,
];

const LISTS = [...(isMerge ? entityLists() : matchLists()), ANSWERS].filter(Boolean);
