// What the run found. A node is a number on its side, and a pair is [source, target].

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
const { sides } = data;

const pairsIn = (flat) => span(0, flat.length / 2).map((i) => [flat[2 * i], flat[2 * i + 1]]);
const decoded = ({ texts, codes }, row) => texts[codes[row]];
const rowsOf = ({ starts }, owner) => span(starts[owner], starts[owner + 1]);
const pairFrom = (side, node, other) => (side ? [other, node] : [node, other]);
const samePair = (one, other) => one[0] === other[0] && one[1] === other[1];
const isWhole = (pair) => !pair.includes(NONE);

// Nodes

const nodeId = (side, node) => sides[side].prefix + sides[side].ids[node];

const sharedNames = sides.map(({ names }) => {
  const seen = new Set();
  return new Set(names.filter((name) => seen.has(name) || !seen.add(name)));
});

// Long ids differ at their ends, and a bare number would look like a count.
function shortId(side, node) {
  const id = sides[side].ids[node];
  return /^\d{1,20}$/.test(id) ? `node ${id}` : id.length > 24 ? `…${id.slice(-12)}` : id;
}

// A node with no name goes by its values that hold words, a title first.
function description(side, node) {
  const isTitle = ([field]) => /title|name|label/i.test(data.fields[field]);
  const worded = [...fieldsOf(side, node)].filter(([, value]) => /\p{L}/u.test(value));
  return clipped(worded.sort((a, b) => isTitle(b) - isTitle(a)).map(([, value]) => value).join(", "), 50);
}

// The id is added wherever the name alone would not tell which node is meant.
function nodeName(side, node) {
  if (node === NONE) return "no candidate";
  const { names, ids } = sides[side], name = names[node];
  if (name === "") return ids[node].replaceAll("_", " ");
  if (name && !sharedNames[side].has(name)) return name;
  const words = name ?? description(side, node);
  return words ? `${words} (${shortId(side, node)})` : shortId(side, node);
}
const pairNames = (pair) => SIDES.map((side) => nodeName(side, pair[side]));
const spelled = (pair) => pairNames(pair).join(" = ");

function fieldsOf(side, node) {
  const table = sides[side].fields;
  return new Map(node === NONE ? [] : rowsOf(table, node).map((row) => [table.fields[row], decoded(table.values, row)]));
}

const matches = pairsIn(data.matches);
const partnerOf = sides.map(({ ids }) => new Int32Array(ids.length).fill(NONE));
for (const [source, target] of matches) [partnerOf[0][source], partnerOf[1][target]] = [target, source];

const unmatched = sides.map(({ unmatched: { pairs, reasons } }, side) =>
  new Map(pairsIn(pairs).map((pair, row) => [pair[side], { pair, side, reason: decoded(reasons, row) }])));

// A node with its match, or else with its best candidate.
const pairOfNode = (side, node) => unmatched[side].get(node)?.pair ?? pairFrom(side, node, partnerOf[side][node]);

// Pairs that the run rated

const ratedPairs = pairsIn(data.pairs.nodes);
const ratedRows = SIDES.map((side) => grouped(ratedPairs.keys(), (row) => ratedPairs[row][side]));

function rating(pair) {
  const row = ratedRows[0].get(pair[0])?.find((own) => ratedPairs[own][1] === pair[1]);
  if (row === undefined) return { verdict: "not rated", confidence: NaN, score: NaN };
  const { verdicts, confidence, scores } = data.pairs;
  return { row, verdict: decoded(verdicts, row), confidence: confidence[row], score: scores[row] };
}

function ratingText(pair) {
  const { verdict, confidence, score } = rating(pair);
  if (verdict === "trusted" || verdict === "answered no") return "";
  return confidence >= 0 ? probability(confidence) : Number.isNaN(score) ? "" : `score ${score.toFixed(2)}`;
}

// The rated pairs of a node, the likeliest first.
function candidatesOf(side, node) {
  const { confidence, scores } = data.pairs;
  const rows = [...(ratedRows[side].get(node) ?? [])].sort((a, b) =>
    (confidence[b] || 0) - (confidence[a] || 0) || scores[b] - scores[a] || 0);
  return rows.map((row) => ratedPairs[row]);
}
