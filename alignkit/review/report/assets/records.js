// Records side by side, a column for each and a row for each field, with their differences marked.

const ROLES = {
  individual: "An individual field tells one thing from its relatives, so a difference weighs heavily.",
  shared: "Relatives may have a shared field in common, and it may change, so it settles less.",
};
const WORDS = /([\p{L}\p{M}\p{N}]+)/u;

// Each value is held against the first: green if equal, or else with its other words marked.
// The first is held against all the rest.
function valueCells(values, compared) {
  const lower = values.map((value) => value?.toLowerCase()), first = values.findIndex((value) => value !== undefined);
  const rest = lower.slice(first + 1).filter((value) => value !== undefined);
  return values.map((value, at) => {
    const others = at === first ? rest : [lower[first]];
    if (value === undefined || !compared || !rest.length) return html("td", {}, value ?? html("small", {}, "–"));
    if (others.includes(lower[at])) return html("td", { class: "agreeing" }, value);
    const words = new Set(others.flatMap((other) => other.split(WORDS)));
    return html("td", {}, value.split(WORDS).map((part, i) => (i % 2 && !words.has(part.toLowerCase()) ? html("mark", {}, part) : part)));
  });
}

// `more` has further rows for the top, each a title and a cell's content for each node.
// A line is drawn before the column `divide`.
function recordSection(shown, more = [], divide = 0) {
  const { most, schema } = data.fields, records = shown.map(fieldsOf);
  const fields = distinct(records.flatMap((record) => [...record.keys()].slice(0, most))).sort((a, b) => a - b);
  const line = (head, cells, attributes = {}) => {
    if (divide) cells[divide].classList.add("second");
    return html("tr", attributes, head, cells);
  };
  const title = (...children) => html("th", { scope: "row" }, children);
  const columnHead = (node, side) => html("th", { scope: "col" }, node === NONE ? graphs[side].title : graphTitle(node), isMerge && html("small", {}, shortId(node)));
  const fieldLine = (field) => {
    const { title: name, columns, role, compared } = schema[field];
    return line(title(html("span", { title: columns }, name), role && html("small", { class: "role" }, role)),
      valueCells(records.map((record) => record.get(field)), compared), { class: "field" });
  };
  const roles = Object.keys(ROLES).filter((role) => fields.some((field) => schema[field].role === role));
  return html("section", { id: "records" },
    html("div", { class: "wide" }, html("table", { style: `--records: ${shown.length}` },
      line(html("td"), shown.map(columnHead)),
      more.map(([name, content]) => line(title(name), shown.map((node) => html("td", {}, content(node))))),
      fields.map(fieldLine),
      line(title("id"), shown.map((node) => html("td", {}, node === NONE ? "–" : nodeId(node))), { class: "note" }))),
    fields.length > 0 && shown.length > 1 && isWhole(shown)
      && note(["Values that equal the first are green, and words that differ from it are marked.", ...roles.map((role) => ROLES[role])].join(" ")),
    records.some(({ size }) => size > most) && note(`Only the first ${most} fields of a ${NOUN} are shown. alignkit explain prints them all.`));
}
