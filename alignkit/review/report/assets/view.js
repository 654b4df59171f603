// Draws the open list beside the evidence.
// The highlighted row, the evidence and the keys y and n are always about one and the same pair.

const PAGE = 14;
const narrow = matchMedia("(max-width: 1000px)"); // then the evidence unfolds below its row
const panel = byId("evidence");
// `trail` has the pairs that were followed from row `at`, and `tab` the list to which a search returns.
const view = { tab: LISTS.find((list) => list.size()) ?? LISTS[0], list: null, rows: [], at: 0, trail: [], unfolded: false };
const currentPair = () => view.trail.at(-1) ?? view.rows[view.at]?.pair;

function openList(list) {
  if (list !== SEARCH) [view.tab, byId("search").value] = [list, ""];
  byId("about").textContent = list.about;
  for (const id of ["cut", "order", "expected", "graph"]) byId(id).hidden = !list.controls?.includes(id);
  Object.assign(view, { list, rows: list.rows(), unfolded: false });
  select(0);
}

function select(at) {
  Object.assign(view, { at: Math.max(0, Math.min(at, view.rows.length - 1)), trail: [] });
  redraw();
  panel.scrollTop = 0;
}

function showTrail(trail) {
  const own = trail.length > 0 && samePair(trail.at(-1), view.rows[view.at].pair);
  Object.assign(view, { trail: own ? [] : trail, unfolded: true });
  redraw();
  panel.scrollTop = 0;
  byId("question").focus({ preventScroll: true });
  if (narrow.matches) byId("current").scrollIntoView();
}
const follow = (pair) => samePair(pair, currentPair()) || showTrail([...view.trail, pair]);
const goBack = () => view.trail.length > 0 && showTrail(view.trail.slice(0, -1));

function rowNote({ pair, tag }) {
  // The chosen partner is not named: beside this row's Yes, it would seem to be what that accepts.
  const rivalled = !answerTo(pair) && SIDES.some((side) => review.accepted[side].has(pair[side]));
  if (rivalled) return html("small", { class: "rival" }, "you chose another");
  return html("small", {}, tag ?? (view.list === ANSWERS && !answerTo(pair) ? "withdrawn" : verdictText(pair)));
}

function drawRow(row, place, isCurrent, choose) {
  const { pair, bold, nested } = row;
  // Folding the evidence above this row must not move the row from under the finger.
  const act = (unfolded) => {
    const top = line.getBoundingClientRect().top;
    view.unfolded = unfolded;
    choose();
    scrollBy(0, byId("current").getBoundingClientRect().top - top);
  };
  const onclick = () => {
    act(!(isCurrent && view.unfolded));
    if (narrow.matches && view.unfolded) byId("current").scrollIntoView();
    byId("current").focus({ preventScroll: true });
  };
  const onkeydown = ({ key, target }) => {
    if (key === "Enter" && target === line) onclick();
  };
  const name = (side) => html(bold?.includes(side) ? "b" : "span",
    pair[side] === NONE ? { class: "name note" } : { class: "name", title: nodeId(side, pair[side]) }, nodeName(side, pair[side]));
  const state = { id: isCurrent ? "current" : place, tabindex: isCurrent ? 0 : -1, "aria-current": isCurrent };
  const line = html("li", { class: nested ? "pair nested" : "pair", ...state, onclick, onkeydown },
    SIDES.map(name),
    html("span", { class: "rating" }, html("span", {}, ratingText(pair)), rowNote(row)),
    html("span", { class: "answer" }, answerButtons(pair, place, () => act(isCurrent && view.unfolded))));
  return line;
}

function drawList() {
  const { rows, at, trail } = view;
  const first = at - (at % PAGE), end = Math.min(first + PAGE, rows.length);
  fill(byId("pairs"), {}, span(first, end).map((i) => [
    drawRow(rows[i], `row-${i}`, i === at && !trail.length, () => select(i)),
    i === at && trail.length > 0 && drawRow({ pair: currentPair(), tag: verdictText(currentPair()), nested: true }, "followed", true, redraw),
    i === at && narrow.matches && view.unfolded && html("li", {}, panel),
  ]));
  if (!narrow.matches) byId("workspace").append(panel);
  else if (!view.unfolded) panel.remove();
  byId("range").textContent = rows.length ? `${count(first + 1)}–${count(end)} of ${count(rows.length)}` : "Nothing to show";
  const turnTo = (row) => () => {
    view.unfolded = false;
    select(row);
    byId("current").scrollIntoView({ block: "nearest" });
  };
  Object.assign(byId("previous"), { onclick: turnTo(first - PAGE), disabled: first === 0 });
  Object.assign(byId("next"), { onclick: turnTo(end), disabled: end === rows.length });
}

function drawTabs() {
  fill(byId("tabs"), {}, LISTS.map((list) => html("button", {
    role: "tab",
    id: `tab-${list.key}`,
    "aria-controls": "panel",
    "aria-selected": list === view.list,
    tabindex: list === view.tab ? 0 : -1,
    onclick: () => openList(list),
  }, list.title, " ", html("small", {}, count(list.size())))));
}

function redraw() {
  const focused = document.activeElement.id, scrolled = [scrollY, panel.scrollTop];
  if (view.list === ANSWERS) { // rows are only added, so that none moves while it is being answered
    const shown = new Set(view.rows.map(({ pair }) => keyOf(pair)));
    view.rows = view.rows.concat(ANSWERS.rows().filter(({ pair }) => !shown.has(keyOf(pair))));
  }
  fill(panel, {}, evidence(currentPair(), view.trail.length > 0));
  drawTabs();
  drawList();
  drawFooter();
  scrollTo(scrollX, scrolled[0]);
  panel.scrollTop = scrolled[1];
  if (focused) byId(focused)?.focus({ preventScroll: true });
}
