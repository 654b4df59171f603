// The review sheet, and the bar that says what is in it.

function unsavedCount() {
  const saved = replay(journal.saved).byPair;
  return distinct([...saved.keys(), ...answers.byPair.keys()]).filter((key) => saved.get(key)?.word !== answers.byPair.get(key)?.word).length;
}

// The graphs of a merge may share ids, now or in a later export.
const sheetId = (node) => (isMerge ? `${graphTitle(node)}:` : "") + nodeId(node);

// A run that was given an answer hands it on under --previous, unless the sheet withdraws it.
function saveSheet() {
  synchronise(() => {
    const pairs = [...journal.written, ...[...earlier.byPair.values(), ...replay(journal.steps).byPair.values()].map(({ pair }) => pair)];
    journal.written = [...new Map(pairs.map((pair) => [keyOf(pair), pair])).values()];
    journal.saved = [...journal.steps];
  });
  const rows = journal.written.map((pair) => `${pair.map(sheetId).join("\t")}\t${answers.word(pair) ?? "withdrawn"}\n`);
  const sheet = new Blob(["source\ttarget\tanswer\n", ...rows], { type: "text/tab-separated-values" });
  html("a", { href: URL.createObjectURL(sheet), download: "answers.tsv" }).click();
}

function lastStepText() {
  const { title, text, replaced } = journal.steps.at(-1);
  const overruled = replaced.map(({ pair, word }) => `your ${word} to ${spelled(pair)}`).join(" and ");
  return [html("b", {}, `${title}: `), text, overruled && html("mark", {}, `This replaces ${overruled}.`)];
}

function savedText(unsaved) {
  const total = counted(answers.byPair.size, "answer");
  const missing = totals.answered - earlier.byPair.size;
  const state = unsaved ? `${total}, ${counted(unsaved, "change")} not saved` : `${total}, all saved`;
  return [
    html("b", { class: unsaved ? "unsaved" : "" }, state),
    !unsaved && journal.saved.length > 0 && html("small", {}, `Repeat the ${isMerge ? "merge" : "run"} with --answers and the newest sheet.`),
    unsaved > 0 && !storageWorks && html("small", {}, "This browser will forget them when the page closes."),
    missing > 0 && html("small", {}, `${count(missing)} earlier answers did not fit on this page. Add --previous to keep them.`),
  ];
}

function drawFooter() {
  const unsaved = unsavedCount(), stepped = journal.steps.length > 0;
  document.querySelector("footer").hidden = data.readOnly || (!stepped && !unsaved && !totals.answered);
  fill(byId("last"), {}, stepped ? lastStepText() : []);
  fill(byId("saved"), {}, savedText(unsaved));
  byId("undo").hidden = !stepped;
}
