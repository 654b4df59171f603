// The lists of pairs: tabs, search, sorting, paging, the threshold and the keys.

const PAGE = 15;
const collator = new Intl.Collator("en", { numeric: true });

const nameColumn = (title, side) => ({
  title,
  value: (pair) => pairName(side, pair),
  cell: (pair) => html("span", { title: pairId(side, pair) }, pairName(side, pair)),
});
const COLUMNS = {
  source: nameColumn("Source", 0),
  target: nameColumn("Target", 1),
  suggestion: {
    title: "Suggested partner",
    value: (pair) => (suggestionOf.has(pair) ? pairName(1, suggestionOf.get(pair)) : ""),
    cell: (pair) => (suggestionOf.has(pair) ? pairLink(suggestionOf.get(pair), -1) : html("small", {}, "none")),
  },
  confidence: {
    title: "Confidence",
    style: "number",
    value: (pair) => pairs.confidence[pair],
    cell: (pair) => (pairs.confidence[pair] >= 0 ? pairs.confidence[pair].toFixed(2) : "–"),
  },
  agreeing: { title: "Agreeing", style: "number", value: (pair) => pairs.agreeing[pair], cell: (pair) => count(pairs.agreeing[pair]) },
  answer: { title: "Right?", style: "answer", value: (pair) => answers.get(answerKey(pair)) ?? "", cell: (pair) => answerButtons(pair, -1) },
};
const { suggestion, ...plain } = COLUMNS;
const { agreeing, ...withSuggestion } = COLUMNS;
const LISTS = [
  { key: "rejected", title: "Rejected seeds", columns: withSuggestion },
  { key: "matches", title: "Matches", columns: plain },
  { key: "questions", title: "Check first", columns: plain },
];
const view = { list: null, sort: null, rows: [], at: 0 };

const searchTexts = [];
function searchText(pair) {
  searchTexts[pair] ??= [0, 1].map((side) => `${pairId(side, pair)}\n${pairName(side, pair)}`).join("\n").toLowerCase();
  return searchTexts[pair];
}

function openList(list) {
  Object.assign(view, { list, sort: null });
  for (const { tab } of LISTS) fill(tab, { "aria-selected": tab === list.tab, tabindex: tab === list.tab ? 0 : -1 }, []);
  byId("panel").setAttribute("aria-labelledby", list.tab.id);
  byId("about").textContent = data.about[list.key];
  byId("cut").hidden = list.key !== "matches";
  byId("pairs").tHead.replaceChildren(html("tr", {}, Object.values(list.columns).map((column) =>
    html("th", { class: column.style ?? "" }, html("button", { onclick: (event) => sortBy(column, event.target.parentNode) }, column.title)))));
  filter();
}

function sortBy(column, header) {
  view.sort = { column, sign: view.sort?.column === column ? -view.sort.sign : 1 };
  for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", view.sort.sign > 0 ? "ascending" : "descending");
  filter();
}

function showExpected(step) {
  const kept = data.threshold.count[step], right = data.threshold.right[step];
  byId("threshold-value").textContent = (step / 100).toFixed(2);
  byId("expected").textContent = kept
    ? `${count(kept)} matches, with an expected precision of ${percent(right / kept)}: about ${count(kept - right)} wrong.`
    : "No match is that confident.";
}

function filter() {
  const query = byId("search").value.trim().toLowerCase();
  let rows = Array.from(data[view.list.key]);
  byId("expected").textContent = "";
  if (view.list.key === "matches") {
    const step = byId("threshold").valueAsNumber;
    rows = rows.filter((pair) => pairs.confidence[pair] >= Math.fround(step / 100));
    showExpected(step);
  }
  if (query) rows = rows.filter((pair) => searchText(pair).includes(query));
  if (view.sort) {
    const { column, sign } = view.sort;
    const compare = column.style === "number" ? (a, b) => a - b : collator.compare;
    rows = rows.map((pair) => [column.value(pair), pair]).sort((a, b) => sign * compare(a[0], b[0])).map((entry) => entry[1]);
  }
  view.rows = rows;
  select(0);
}

function select(at, focus = false) {
  const { rows, list } = view;
  view.at = Math.max(0, Math.min(at, rows.length - 1));
  const first = view.at - (view.at % PAGE), end = Math.min(first + PAGE, rows.length);
  const lines = span(first, end).map((i) =>
    html("tr", { tabindex: i === view.at ? 0 : -1, "aria-current": i === view.at, onclick: () => select(i, true) },
      Object.values(list.columns).map((column) => html("td", { class: column.style ?? "" }, column.cell(rows[i])))));
  byId("pairs").tBodies[0].replaceChildren(...lines);
  byId("range").textContent = rows.length ? `${count(first + 1)}–${count(end)} of ${count(rows.length)}` : "No pairs to show";
  fill(byId("previous"), { onclick: () => select(first - PAGE) }, []).disabled = first === 0;
  fill(byId("next"), { onclick: () => select(end) }, []).disabled = end === rows.length;
  showWhy(rows[view.at]);
  if (focus) lines[view.at - first]?.focus();
}

byId("pairs").tBodies[0].onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const word = { y: "yes", n: "no" }[event.key.toLowerCase()];
  const move = word ? 1 : { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE }[event.key];
  if (!move) return;
  event.preventDefault();
  if (word && answerable(view.rows[view.at])) setAnswer(view.rows[view.at], word);
  select(view.at + move, true);
};
byId("tabs").onkeydown = (event) => {
  const move = { ArrowRight: 1, ArrowLeft: LISTS.length - 1 }[event.key];
  if (!move) return;
  openList(LISTS[(LISTS.indexOf(view.list) + move) % LISTS.length]);
  view.list.tab.focus();
};
byId("search").oninput = byId("threshold").oninput = filter;

for (const list of LISTS) {
  const attributes = { role: "tab", id: `tab-${list.key}`, "aria-controls": "panel", onclick: () => openList(list) };
  list.tab = html("button", attributes, list.title, " ", html("small", {}, count(data[list.key].length)));
  byId("tabs").append(list.tab);
}
openList(LISTS[data.rejected.length ? 0 : 1]);
