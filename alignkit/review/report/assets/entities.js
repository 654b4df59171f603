// The entities of a merge, as the reviewer's answers leave them.

// For the nodes of the entities that have answers: what is certain is joined first, and then what
// the run had joined, strongest link first, unless a no or a graph without duplicates forbids it.
function regrouped(all) {
  const touched = distinct([...all.byPair.values()].flatMap(({ pair }) => pair.map(membersOf)));
  const groups = new Map();
  const put = (members) => members.forEach((node) => groups.set(node, members));
  for (const node of touched.flat()) if (!groups.has(node)) put(all.group(node));
  const join = (one, other) => {
    const ours = groups.get(one), theirs = groups.get(other);
    const parted = () => ours.some((node) => all.said("no", node).some((own) => groups.get(own) === theirs));
    if (ours !== theirs && !parted() && !clashes(ours, theirs).length) put([...ours, ...theirs]);
  };
  for (const members of touched) {
    for (const pair of candidatesOf(...members)) if (pair.every((node) => membersOf(node) === members)) join(...pair);
    const parts = distinct(members.map((node) => groups.get(node)));
    parts.forEach(([node], i) => parts.slice(0, i).forEach(([other]) => join(other, node)));
  }
  return groups;
}

const regroupings = new WeakMap();
function entityOf(node) {
  if (!regroupings.has(answers)) regroupings.set(answers, regrouped(answers));
  return regroupings.get(answers).get(node) ?? membersOf(node);
}

const isCorrected = (node) => entityOf(node).length !== membersOf(node).length || entityOf(node).some((own) => membersOf(own) !== membersOf(node));
const isConfirmed = (node) => entityOf(node).length > 1 && answers.group(node).length === entityOf(node).length;
const leastConfidence = (members) => members.reduce((least, node) => Math.min(least, nodes.confidence[node]), 1000);
const surestFirst = (members) => [...members].sort((a, b) => nodes.confidence[b] - nodes.confidence[a] || a - b);

// Its surest member that has a name, or else the surest.
function entityName(node) {
  const members = surestFirst(entityOf(node));
  const named = members.find((own) => nodes.names[own] !== null) ?? members[0];
  return plainName(named) || shortId(named);
}

function origins(members) {
  const byGraph = grouped([...members].sort((a, b) => a - b), graphTitle);
  return [...byGraph].map(([title, own]) => (own.length > 1 ? `${title} ×${own.length}` : title)).join(", ");
}

// What stands in place of the run's confidence once that no longer applies.
function entityState(node) {
  if (isCorrected(node)) return "corrected";
  if (!isConfirmed(node)) return "";
  return blockOf(node).length === entityOf(node).length ? "trusted" : "confirmed";
}
