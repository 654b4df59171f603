// The keys and controls, and the start of the page.

function move(rows, finished) {
  select(view.at + rows, finished);
  byId("current")?.focus();
}

// After a list's last row there is nothing to answer, so a key too many changes nothing.
function answerByKey(word) {
  const { pair, node, other } = currentItem() ?? {};
  if (view.finished || (!pair && (word === "no" || other !== undefined))) return;
  if (!pair) confirmEntity(node);
  else if (answerable(pair)) answer(pair, word);
  if (view.trail.length) redraw();
  else move(1, view.at === view.rows.length - 1);
}

// Undoing also goes back to the row, if it is in the list, so that it can be answered anew.
function undoAndReturn() {
  const last = journal.steps.at(-1);
  undo();
  const row = last && !view.trail.length ? view.rows.findIndex((own) => sameItem(own, last.item)) : -1;
  if (row >= 0) select(row);
  else redraw();
}

function inSight(element) {
  const box = element?.getBoundingClientRect();
  return box?.bottom > 0 && box.top < innerHeight;
}

// What a key does now, if anything. Only a row that can be seen is answered or left.
function actionOf({ key, target, ctrlKey, metaKey, shiftKey, altKey }) {
  if (target === byId("search")) return { Enter: () => move(0), ArrowDown: () => move(0) }[key];
  if (target.matches("input, select") || altKey) return undefined;
  if (ctrlKey || metaKey) return key === "z" && !shiftKey ? undoAndReturn : undefined;
  const actions = { u: undoAndReturn, escape: goBack, "/": () => byId("search").select() };
  if (inSight(byId("current")) || inSight(byId("question"))) {
    Object.assign(actions, { y: () => answerByKey("yes"), n: () => answerByKey("no") });
    if (!target.closest("#evidence section")) Object.assign(actions, { arrowdown: () => move(1), arrowup: () => move(-1) });
    if (target.closest(".pair")) Object.assign(actions, { pagedown: () => move(PAGE), pageup: () => move(-PAGE) });
  }
  return actions[key.toLowerCase()];
}

document.onkeydown = (event) => {
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || /^(Arrow|Page)/.test(event.key)) action(); // a key that is held answers once
};
document.onkeyup = keepPlace;
onpopstate = ({ state }) => returnTo(state);
byId("tabs").onkeydown = ({ key }) => {
  const step = { ArrowRight: 1, ArrowLeft: LISTS.length - 1 }[key];
  if (!step) return;
  visit(LISTS[(LISTS.indexOf(view.tab) + step) % LISTS.length]);
  byId(`tab-${view.tab.key}`).focus();
};
byId("search").oninput = ({ target }) => visit(target.value.trim() ? SEARCH : view.tab);
for (const id of ["threshold", "order", "graph"]) byId(id).oninput = () => visit(view.list);
byId("undo").onclick = undoAndReturn;
byId("save").onclick = () => (saveSheet(), redraw());
narrow.onchange = redraw;
addEventListener("storage", ({ key }) => key === storageKey && (synchronise(), redraw()));
addEventListener("beforeunload", (event) => unsavedCount() > 0 && event.preventDefault());

const option = (value, text) => html("option", { value }, text);
fill(byId("graph"), {}, [option("", graphs.length === 2 ? "Both graphs" : "All graphs"), graphs.map(({ title }, graph) => option(graph, title))]);
fill(byId("order"), {}, Object.entries(ORDERS).map(([key, [text]]) => option(key, text)));
byId("workspace").classList.toggle("merge", isMerge);
synchronise();
returnTo(history.state);
