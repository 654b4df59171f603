// The open list beside the evidence.
// The highlighted row, the evidence and the keys y and n are always about one and the same item.

const narrow = matchMedia("(max-width: 1000px)"); // then the evidence unfolds below its row
const panel = byId("evidence");
// `trail` has the items that were followed from row `at`, and `tab` the list to which a search
// returns. A list is `finished` once a key has answered its last row.
const view = { tab: LISTS.find((list) => list.size()) ?? LISTS[0], list: null, rows: [], at: 0, trail: [], unfolded: false, finished: false };
const currentItem = () => view.trail.at(-1) ?? view.rows[view.at];

function sameItem(one, other) {
  if (one.pair || other.pair) return Boolean(one.pair && other.pair) && samePair(one.pair, other.pair);
  return entityOf(one.node) === entityOf(other.node) && one.other === other.other;
}

function loadList(list) {
  if (list !== SEARCH) [view.tab, byId("search").value] = [list, ""];
  byId("about").textContent = list.about;
  for (const id of ["cut", "order", "expected", "graph"]) byId(id).hidden = !list.controls?.includes(id);
  Object.assign(view, { list, rows: list.rows(), unfolded: false });
}

// Another list is a new entry in the browser's history.
function visit(list) {
  if (view.list && list !== view.list) leavePlace();
  loadList(list);
  select(0);
}

function select(at, finished = false) {
  Object.assign(view, { at: Math.max(0, Math.min(at, view.rows.length - 1)), trail: [], finished });
  redraw();
  panel.scrollTop = 0;
}

function showTrail(trail) {
  const own = trail.length > 0 && sameItem(trail.at(-1), view.rows[view.at]);
  leavePlace();
  Object.assign(view, { trail: own ? [] : trail, unfolded: true, finished: false });
  redraw();
  panel.scrollTop = 0;
  byId("question").focus({ preventScroll: true });
  if (narrow.matches) byId("current").scrollIntoView();
  else byId("question").scrollIntoView({ block: "nearest" });
}
const follow = (item) => sameItem(item, currentItem()) || showTrail([...view.trail, item]);
const goBack = () => view.trail.length > 0 && showTrail(view.trail.slice(0, -1));

function panelOf(item) {
  if (!item) return [note("Select a row to see its evidence.")];
  return item.pair ? pairPanel(item.pair) : item.other === undefined ? entityPanel(item) : joinPanel(item);
}

function redraw() {
  const focused = document.activeElement.id, scrolled = [scrollY, panel.scrollTop];
  if (view.list === ANSWERS) { // rows are only added, so that none moves while it is being answered
    const shown = new Set(view.rows.map(({ pair }) => keyOf(pair)));
    view.rows = view.rows.concat(ANSWERS.rows().filter(({ pair }) => !shown.has(keyOf(pair))));
  }
  fill(panel, {}, panelOf(currentItem()));
  drawTabs();
  drawList();
  drawFooter();
  scrollTo(scrollX, scrolled[0]);
  panel.scrollTop = scrolled[1];
  if (focused) byId(focused)?.focus({ preventScroll: true });
  keepPlace();
}
