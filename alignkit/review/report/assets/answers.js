// The reviewer's answers: those that the run was given, and then a journal of steps in this page.
// All tabs of one report share the journal through the browser's storage.

const storageKey = `alignkit-review-${byId("data").dataset.fingerprint}`;
const keyOf = (pair) => pair.join();
const earlier = new Map(pairsIn(data.answered.pairs).map((pair, i) => [keyOf(pair), { pair, word: data.answered.no[i] ? "no" : "yes" }]));

// A step is {pair, word}, with no word to withdraw an answer. `saved` has the steps of the last sheet.
let journal = { steps: [], saved: [] };
let storageWorks = true;
let review = replay(journal.steps);

// A node has one partner, so a yes replaces any earlier yes for either of its nodes.
function replay(steps) {
  const answers = new Map(), accepted = [new Map(), new Map()];
  let replaced = [];
  const withdraw = (pair) => {
    if (answers.get(keyOf(pair))?.word === "yes") for (const side of SIDES) accepted[side].delete(pair[side]);
    answers.delete(keyOf(pair));
  };
  for (const { pair, word } of [...earlier.values(), ...steps]) {
    withdraw(pair);
    replaced = word === "yes" ? SIDES.map((side) => accepted[side].get(pair[side])).filter(Boolean) : [];
    replaced.forEach(withdraw);
    if (word) answers.set(keyOf(pair), { pair, word });
    if (word === "yes") for (const side of SIDES) accepted[side].set(pair[side], pair);
  }
  return { answers, accepted, replaced };
}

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
  review = replay(journal.steps);
}

const answerTo = (pair) => review.answers.get(keyOf(pair))?.word;
const answer = (pair, word) => answerTo(pair) === word || synchronise(() => journal.steps.push({ pair, word }));
const undo = () => synchronise(() => journal.steps.pop());

// The pair given as trusted, if any, that holds one of these nodes. No sheet may contradict it.
function trustedClaim(pair) {
  return SIDES.map((side) => pairOfNode(side, pair[side])).find((own) => rating(own).verdict === "trusted" && !earlier.has(keyOf(own)));
}
const answerable = (pair) => isWhole(pair) && !trustedClaim(pair);

function unsavedCount() {
  const saved = replay(journal.saved).answers;
  const keys = new Set([...saved.keys(), ...review.answers.keys()]);
  return [...keys].filter((key) => saved.get(key)?.word !== review.answers.get(key)?.word).length;
}

function saveSheet() {
  synchronise(() => (journal.saved = [...journal.steps]));
  const rows = [...review.answers.values()].map(({ pair, word }) => `${nodeId(0, pair[0])}\t${nodeId(1, pair[1])}\t${word}\n`);
  const sheet = new Blob(["source\ttarget\tanswer\n", ...rows], { type: "text/tab-separated-values" });
  html("a", { href: URL.createObjectURL(sheet), download: "answers.tsv" }).click();
}

function answerButtons(pair, place, after) {
  if (!answerable(pair)) return null;
  const [source, target] = pairNames(pair);
  return ["yes", "no"].map((word) => html("button", {
    class: word,
    id: `${place}-${word}`,
    title: `${source} is ${word === "no" ? "not " : ""}${target}`,
    "aria-pressed": answerTo(pair) === word,
    onclick: (event) => {
      event.stopPropagation();
      if (event.detail < 2) answer(pair, answerTo(pair) === word ? undefined : word); // a double click is one answer
      after();
    },
  }, capital(word)));
}

function lastStepText() {
  const { pair, word } = journal.steps.at(-1);
  const replaced = review.replaced.map(spelled).join(" and to ");
  return [
    html("b", {}, word ? `${capital(word)}: ` : "Withdrawn: "),
    pairNames(pair).join(word === "no" ? " ≠ " : " = "),
    replaced && html("mark", {}, `This replaces your yes to ${replaced}.`),
  ];
}

function savedText(unsaved) {
  const total = counted(review.answers.size, "answer");
  const missing = data.totals.answered - earlier.size;
  const state = unsaved ? `${total}, ${counted(unsaved, "change")} not saved` : `${total}, all saved`;
  return [
    html("b", { class: unsaved ? "unsaved" : "" }, state),
    !unsaved && journal.saved.length > 0 && html("small", {}, "Repeat the run with --answers and the newest sheet."),
    unsaved > 0 && !storageWorks && html("small", {}, "This browser will forget them when the page closes."),
    missing > 0 && html("small", {}, `${count(missing)} earlier answers did not fit on this page: give their sheets again too.`),
  ];
}

function drawFooter() {
  const unsaved = unsavedCount(), stepped = journal.steps.length > 0;
  document.querySelector("footer").hidden = !stepped && !unsaved && !data.totals.answered;
  fill(byId("last"), {}, stepped ? lastStepText() : []);
  fill(byId("saved"), {}, savedText(unsaved));
  byId("undo").hidden = !stepped;
}
