// The reviewer's answers: those that the run was given, and then a journal of steps in this page.
// All tabs of one report share the journal through the browser's storage.

// The nodes that were given as one trusted pair or entity. No sheet may contradict them.
const trustedBlocks = new Map();
const blockOf = (node) => trustedBlocks.get(node) ?? [node];
for (const pair of pairsIn(data.trusted)) {
  if (blockOf(pair[0]) === blockOf(pair[1])) continue;
  const block = pair.flatMap(blockOf);
  for (const node of block) trustedBlocks.set(node, block);
}

// A word, "yes" or "no", for each of some pairs.
class Answers {
  byPair = new Map();
  others = { yes: new Map(), no: new Map() };

  word = (pair) => this.byPair.get(keyOf(pair))?.word;
  said = (word, node) => [...(this.others[word].get(node) ?? [])];

  // With no word, it withdraws the answer.
  set(pair, word) {
    const before = this.word(pair);
    this.byPair.delete(keyOf(pair));
    if (word) this.byPair.set(keyOf(pair), { pair, word });
    for (const node of pair) {
      if (before) this.others[before].get(node).delete(otherOf(pair, node));
      if (word) this.others[word].set(node, (this.others[word].get(node) ?? new Set()).add(otherOf(pair, node)));
    }
  }

  // The nodes that are certainly the same as this one.
  group(node) {
    const found = new Set([node]);
    for (const member of found) for (const other of [...blockOf(member), ...this.said("yes", member)]) found.add(other);
    return [...found];
  }
}

const givenAnswers = pairsIn(data.answered.pairs).map((pair, i) => ({ pair, word: data.answered.no[i] ? "no" : "yes" }));
function replay(steps) {
  const all = new Answers();
  for (const { pair, word } of [...givenAnswers, ...steps.flatMap(({ changes }) => changes)]) all.set(pair, word);
  return all;
}
const earlier = replay([]);

// A step has its `changes`, each {pair, word}. `saved` has the steps of the last sheet, and
// `written` the pairs that any sheet has held.
const storageKey = `alignkit-corrections-${byId("data").dataset.fingerprint}`;
let journal = { steps: [], saved: [], written: [] };
let storageWorks = true;
let answers = earlier;

// Another tab may have written since, so storage is read anew before every change and every save.
function synchronise(change) {
  try {
    if (storageWorks) journal = JSON.parse(localStorage.getItem(storageKey)) ?? journal;
  } catch {
    storageWorks = false;
  }
  change?.();
  try {
    if (storageWorks && change) localStorage.setItem(storageKey, JSON.stringify(journal));
  } catch {
    storageWorks = false;
  }
  answers = replay(journal.steps);
}

const undo = () => synchronise(() => journal.steps.pop());
