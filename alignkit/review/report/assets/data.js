// What the run found. Nodes are numbered through all graphs, and a pair has the lower one first.

const NONE = -1; // the other end of a pair that has only one node
const ARRAYS = {
  int8: Int8Array, int16: Int16Array, int32: Int32Array,
  uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, float32: Float32Array,
};

function unpack(value) {
  if (typeof value?.base64 === "string") {
    const text = atob(value.base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return new ARRAYS[value.type](bytes.buffer);
  }
  if (Array.isArray(value) && value[0]?.constructor === Object) return value.map(unpack);
  if (value?.constructor === Object) for (const key of Object.keys(value)) value[key] = unpack(value[key]);
  return value;
}

const data = unpack(JSON.parse(byId("data").textContent));
const { graphs, nodes, totals } = data;
const isMerge = "merge" in data;
const NOUN = isMerge ? "record" : "node";

const pairsIn = (flat) => span(0, flat.length / 2).map((i) => [flat[2 * i], flat[2 * i + 1]]);
const decoded = ({ texts, codes }, row) => texts[codes[row]];
const rowsOf = ({ starts }, owner) => span(starts[owner], starts[owner + 1]);
const keyOf = (pair) => pair.join();
const samePair = (one, other) => one[0] === other[0] && one[1] === other[1];
const isWhole = (pair) => !pair.includes(NONE);
const otherOf = (pair, node) => pair[pair[0] === node ? 1 : 0];

// Nodes

const allNodes = span(0, nodes.ids.length);
const graphOf = graphs.flatMap(({ size }, graph) => Array(size).fill(graph));
const graphTitle = (node) => graphs[graphOf[node]].title;
const nodeId = (node) => graphs[graphOf[node]].prefix + nodes.ids[node];

function pairOf(node, other) {
  if (other === NONE) return graphOf[node] ? [NONE, node] : [node, NONE];
  return node < other ? [node, other] : [other, node];
}

const sharedNames = graphs.map(() => new Map());
nodes.names.forEach((name, node) => sharedNames[graphOf[node]].set(name, sharedNames[graphOf[node]].has(name)));

// Long ids differ at their ends, and a bare number would look like a count.
function shortId(node) {
  const id = nodes.ids[node];
  return /^\d{1,20}$/.test(id) ? `${NOUN} ${id}` : id.length > 24 ? `…${id.slice(-12)}` : id;
}

function fieldsOf(node) {
  const table = data.fields;
  return new Map(node === NONE ? [] : rowsOf(table, node).map((row) => [table.fields[row], decoded(table.values, row)]));
}

// A node with no name goes by its fields that sound like one, or else by all that hold words.
function description(node) {
  const isTitle = ([field]) => /title|name|label/i.test(data.fields.schema[field].title);
  const worded = [...fieldsOf(node)].filter(([, value]) => /\p{L}/u.test(value));
  const titles = worded.filter(isTitle).map(([, value]) => value);
  return clipped(titles.join(" ") || worded.map(([, value]) => value).join(", "), 50);
}

const plainName = (node) => (nodes.names[node] === "" ? nodes.ids[node].replaceAll("_", " ") : nodes.names[node] ?? description(node));

// The id is added wherever the name alone would not tell which node is meant.
function nodeName(node) {
  if (node === NONE) return "no candidate";
  const name = nodes.names[node], words = plainName(node);
  if (name === "" || (name && !sharedNames[graphOf[node]].get(name))) return words;
  return words ? `${words} (${shortId(node)})` : shortId(node);
}

// A merge has no left and right by which to tell the graph.
const fullName = (node) => (isMerge ? `${nodeName(node)} of ${graphTitle(node)}` : nodeName(node));
const spelled = (pair) => pair.map(fullName).join(" = ");

// A match is an entity of two nodes.

const entityMembers = grouped(allNodes, (node) => nodes.entity[node]);
const membersOf = (node) => entityMembers.get(nodes.entity[node]);
const partnersIn = (graph, node) => membersOf(node).filter((other) => graphOf[other] === graph && other !== node);

const unmatched = new Map(pairsIn(data.lists.unmatched ?? []));
const whyUnmatched = (node) => data.whyUnmatched?.[nodes.reason[node]];

// In a run of two graphs, a node with its match, or else with its best candidate.
const pairOfNode = (node) => pairOf(node, partnersIn(1 - graphOf[node], node)[0] ?? unmatched.get(node) ?? NONE);

// Pairs that the run rated

const ratedPairs = pairsIn(data.pairs.nodes);
const ratedEnds = grouped(data.pairs.nodes.keys(), (end) => data.pairs.nodes[end]);
const ratedRows = (node) => (ratedEnds.get(node) ?? []).map((end) => end >> 1);

// `confidence` is in thousandths, or -1.
function rating(pair) {
  const row = ratedRows(pair[0]).find((own) => ratedPairs[own][1] === pair[1]);
  if (row === undefined) return { verdict: "not rated", confidence: -1, score: NaN };
  const { verdicts, confidence, scores } = data.pairs;
  return { row, verdict: decoded(verdicts, row), confidence: confidence[row], score: scores[row] };
}

const isSettled = (pair) => ["trusted", "answered no"].includes(rating(pair).verdict);

function ratingText(pair) {
  const { confidence, score } = rating(pair);
  if (isSettled(pair)) return "";
  return confidence >= 0 ? probability(confidence) : Number.isNaN(score) ? "" : `score ${score.toFixed(2)}`;
}

// The rated pairs of these nodes, the likeliest first.
function candidatesOf(...owners) {
  const { confidence, scores } = data.pairs;
  const rows = distinct(owners.flatMap(ratedRows)).sort((a, b) => confidence[b] - confidence[a] || scores[b] - scores[a] || 0);
  return rows.map((row) => ratedPairs[row]);
}
