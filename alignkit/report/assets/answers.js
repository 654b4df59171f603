// Yes and no marks, kept in the browser until they are saved as a review sheet.

const storageKey = `alignkit-answers-${data.fingerprint}`;
let unsaved = false;
let answers = new Map();

// Another tab may have the same report open, so storage is read anew before each change.
function stored(change = () => {}) {
  try {
    answers = new Map(JSON.parse(localStorage.getItem(storageKey) ?? "[]"));
  } catch {} // where storage is refused, the warning on leaving the page is the safeguard
  change();
  try {
    localStorage.setItem(storageKey, JSON.stringify([...answers]));
  } catch {}
}

const answerKey = (pair) => `${pairId(0, pair)}\t${pairId(1, pair)}`;

function setAnswer(pair, word) {
  stored(() => (word ? answers.set(answerKey(pair), word) : answers.delete(answerKey(pair))));
  unsaved = answers.size > 0;
  showAnswers();
}

function showAnswers() {
  for (const button of document.querySelectorAll("[data-answers]")) {
    button.setAttribute("aria-pressed", answers.get(answerKey(button.dataset.answers)) === button.className);
  }
  byId("answers").hidden = answers.size === 0;
  byId("answered").textContent = `${count(answers.size)} ${answers.size === 1 ? "answer" : "answers"}`;
}

const answerable = (pair) => data.origins[pairs.origin[pair]] !== "trusted";

function answerButtons(pair, tabindex = 0) {
  if (!answerable(pair)) return [html("small", {}, "trusted")];
  const pressed = (word) => answers.get(answerKey(pair)) === word;
  return ["Yes", "No"].map((label) => {
    const word = label.toLowerCase();
    const onclick = () => setAnswer(pair, pressed(word) ? null : word);
    return html("button", { class: word, "data-answers": pair, "aria-pressed": pressed(word), tabindex, onclick }, label);
  });
}

byId("save").onclick = () => {
  const lines = ["source\ttarget\tanswer", ...[...answers].map((entry) => entry.join("\t"))];
  const sheet = new Blob([`${lines.join("\n")}\n`], { type: "text/tab-separated-values" });
  html("a", { href: URL.createObjectURL(sheet), download: "answers.tsv" }).click();
  unsaved = false;
};
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
stored();
showAnswers();
