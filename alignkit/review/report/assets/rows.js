// Draws the rows of the open list, and the tabs.

const PAGE = 14;

function rowNote({ pair, tag }) {
  // The chosen partner is not named: beside this row's Yes, it would seem to be what that accepts.
  const rivalled = !answers.word(pair) && isWhole(pair) && clashes(...pair.map((node) => answers.group(node))).some((ends) => ends.some((node) => acceptedPair(node)));
  if (rivalled) return html("small", { class: "rival" }, "you chose another");
  return html("small", {}, tag ?? (view.list === ANSWERS && !answers.word(pair) ? "withdrawn" : verdictText(pair)));
}

function pairCells(row, place, afterAnswer) {
  const name = (node) => html(node === row.bold ? "b" : "span", node === NONE ? { class: "name note" } : { class: "name", title: nodeId(node) }, nodeName(node));
  return [
    row.pair.map((node) => (isMerge ? html("span", {}, name(node), html("small", { class: "origin" }, graphTitle(node))) : name(node))),
    html("span", { class: "rating" }, html("span", {}, ratingText(row.pair)), rowNote(row)),
    html("span", { class: "answer" }, answerButtons(row.pair, place, afterAnswer)),
  ];
}

function entityCells({ node, other = node }) {
  const apart = entityOf(node) !== entityOf(other);
  return [
    html("span", { class: "name" }, entityName(node), apart && ` and ${entityName(other)}`),
    html("small", { class: "name" }, origins(distinct([node, other].flatMap(entityOf)))),
    html("span", { class: "rating" }, apart ? "to be joined?" : entityState(node) || probability(leastConfidence(entityOf(node)))),
  ];
}

function drawRow(row, place, isCurrent, choose) {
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
  const style = ["pair", row.nested && "nested", !row.pair && "entity"].filter(Boolean).join(" ");
  const state = { id: isCurrent ? "current" : place, tabindex: isCurrent ? 0 : -1, "aria-current": isCurrent };
  const line = html("li", { class: style, ...state, onclick, onkeydown },
    row.pair ? pairCells(row, place, () => act(isCurrent && view.unfolded)) : entityCells(row));
  return line;
}

// It counts what the tab counts, so a suggestion goes with its seed.
function rangeText(first, end) {
  const upTo = (row) => view.rows.slice(0, row).filter(({ nested }) => !nested).length;
  if (!view.rows.length) return view.list === SEARCH ? "Nothing found" : "Nothing to show";
  return `${view.finished ? "That was the last row. " : ""}${count(upTo(first + 1))}–${count(upTo(end))} of ${count(upTo(view.rows.length))}`;
}

function drawList() {
  const { rows, at, trail, list } = view;
  const first = at - (at % PAGE), end = Math.min(first + PAGE, rows.length);
  const titles = list.ofEntities ? ["Entity", "Records in", "Confidence"]
    : [...(isMerge ? ["Record", "Record"] : graphs.map(({ title }) => title)), "Confidence", data.readOnly ? "" : "The same?"];
  fill(byId("columns"), { class: list.ofEntities ? "columns entity" : "columns" }, titles.map((title) => html("span", {}, title)));
  fill(byId("pairs"), {}, span(first, end).map((i) => [
    drawRow(rows[i], `row-${i}`, i === at && !trail.length, () => select(i)),
    i === at && trail.length > 0 && drawRow({ ...currentItem(), nested: true }, "followed", true, redraw),
    i === at && narrow.matches && view.unfolded && html("li", {}, panel),
  ]));
  if (!narrow.matches) byId("workspace").append(panel);
  else if (!view.unfolded) panel.remove();
  byId("range").textContent = rangeText(first, end);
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
    onclick: () => visit(list),
  }, list.title, " ", html("small", {}, count(list.size())))));
}
