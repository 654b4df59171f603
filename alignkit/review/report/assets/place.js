// The reader's place lives in the browser's history, so that Reload and Back return to it.

const CONTROLS = ["search", "threshold", "order", "graph"];

function writePlace(method) {
  const { tab, list, rows, at, trail, unfolded, finished } = view;
  const controls = CONTROLS.map((id) => (id === "search" && list !== SEARCH ? "" : byId(id).value));
  try {
    history[method]({ storageKey, tab: tab.key, controls, row: rows[at], position: { at, trail, unfolded, finished } }, "");
  } catch {
    // Browsers refuse more than a few calls a second, as when a key is held. Its release writes again.
  }
}
const keepPlace = () => writePlace("replaceState");
const leavePlace = () => writePlace("pushState");

// A place means nothing in another run's report, even one at the same path.
function returnTo(place) {
  if (place?.storageKey !== storageKey) return visit(view.tab);
  CONTROLS.forEach((id, i) => (byId(id).value = place.controls[i]));
  view.tab = LISTS.find(({ key }) => key === place.tab);
  loadList(byId("search").value.trim() ? SEARCH : view.tab);
  // Corrections may have moved the row, or taken it off the list.
  const { row, position } = place, isRow = (own) => row && own && sameItem(own, row);
  const at = isRow(view.rows[position.at]) ? position.at : view.rows.findIndex(isRow);
  if (at < 0) return select(position.at);
  Object.assign(view, position, { at });
  redraw();
}
