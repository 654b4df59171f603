const PAGE = 25;
const { graphs, nodes, members } = JSON.parse(byId("data").textContent);

// An entity's members are neighbouring rows.
const entities = [];
members.entity.forEach((id, row) => {
  if (entities.at(-1)?.id !== id) entities.push({ id, rows: [] });
  entities.at(-1).rows.push(row);
});
let shown = entities;
let first = 0;

function memberRow(at, title) {
  const sure = members.thousandths[at], label = members.label[at], node = members.node[at];
  return html("tr", {},
    html("td", {}, title),
    html("td", {}, graphs[members.graph[at]]),
    html("td", {}, label || node, label && html("small", {}, node), html("small", { class: "fields" }, members.fields[at])),
    html("td", { class: sure < 900 ? "number doubtful" : "number" }, sure === 1000 ? "trusted" : (sure / 1000).toFixed(3)));
}

function draw() {
  const table = byId("entities");
  table.replaceChildren(table.tHead, ...shown.slice(first, first + PAGE).map(({ id, rows }) =>
    html("tbody", {}, rows.map((at, place) => memberRow(at, place ? "" : `${id}`)))));
  const last = Math.min(first + PAGE, shown.length);
  const absent = nodes - members.node.length;
  byId("range").textContent =
    (shown.length ? `${count(first + 1)} to ${count(last)} of ${count(shown.length)}.` : "Nothing found.") +
    (absent ? ` The last ${count(absent)} nodes are only in entities.tsv.` : "");
  byId("previous").disabled = first === 0;
  byId("next").disabled = last === shown.length;
}

// The entities that hold all the words, and first those with that very name, id or number.
function search(text) {
  const words = wordsOf(text), whole = words.join("");
  if (!whole) return entities;
  for (const entity of entities) {
    entity.texts ??= [`${entity.id}`, ...entity.rows.flatMap((at) => [members.node[at], members.label[at], members.fields[at]])].map(squashed);
  }
  const found = entities.filter(({ texts }) => words.every((word) => texts.some((own) => own.includes(word))));
  return found.sort((a, b) => b.texts.includes(whole) - a.texts.includes(whole));
}

byId("search").oninput = ({ target }) => {
  [shown, first] = [search(target.value), 0];
  draw();
};
for (const [id, step] of [["previous", -PAGE], ["next", PAGE]]) {
  byId(id).onclick = () => {
    first += step;
    draw();
    byId("search").scrollIntoView();
  };
}
draw();
