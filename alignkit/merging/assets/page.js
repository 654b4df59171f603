const PAGE = 25;
const byId = (id) => document.getElementById(id);
const { graphs, nodes, members } = JSON.parse(byId("data").textContent);
const count = (number) => number.toLocaleString("en");
const plain = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim();

// An entity's members are neighbouring rows.
const entities = [];
members.entity.forEach((id, row) => {
  if (entities.at(-1)?.id !== id) entities.push({ id, rows: [] });
  entities.at(-1).rows.push(row);
});
let shown = entities;
let first = 0;

function cell(row, text, className = "") {
  return Object.assign(row.insertCell(), { textContent: text, className });
}

function draw() {
  const table = byId("entities");
  for (const body of [...table.tBodies]) body.remove();
  for (const { id, rows } of shown.slice(first, first + PAGE)) {
    const body = table.createTBody();
    for (const at of rows) {
      const row = body.insertRow();
      const sure = members.thousandths[at];
      cell(row, at === rows[0] ? id : "");
      cell(row, graphs[members.graph[at]]);
      const node = cell(row, members.label[at] || members.node[at]);
      if (members.label[at]) {
        node.append(Object.assign(document.createElement("small"), { textContent: members.node[at] }));
      }
      cell(row, sure === 1000 ? "trusted" : (sure / 1000).toFixed(3), sure < 900 ? "doubtful" : "");
    }
  }
  const last = Math.min(first + PAGE, shown.length);
  const absent = nodes - members.node.length;
  byId("range").textContent =
    (shown.length ? `${count(first + 1)} to ${count(last)} of ${count(shown.length)}.` : "Nothing found.") +
    (absent ? ` The last ${count(absent)} nodes are only in entities.tsv.` : "");
  byId("previous").disabled = first === 0;
  byId("next").disabled = last === shown.length;
}

function search(text) {
  const wanted = plain(text);
  if (!wanted) return entities;
  for (const entity of entities) {
    entity.words ??= [`${entity.id}`, ...entity.rows.flatMap((at) => [members.node[at], members.label[at]])].map(plain);
  }
  const found = entities.filter(({ words }) => words.some((word) => word.includes(wanted)));
  return found.sort((a, b) => b.words.includes(wanted) - a.words.includes(wanted));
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
