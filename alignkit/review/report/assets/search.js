// Finds nodes by name, id or field, whatever the case, accents, punctuation and order of words.

// A text as its words between spaces, and then run together, so that "ohare" finds O'Hare.
function searchable(text) {
  const words = wordsOf(text);
  return ` ${words.join(" ")} ${words.length > 1 ? `${words.join("")} ` : ""}`;
}

let searchIndex;
function indexed() {
  const { values } = data.fields, texts = values.texts.map(searchable);
  return allNodes.map((node) => {
    const id = searchable(nodes.ids[node]), name = nodes.names[node] ? searchable(nodes.names[node]) : id;
    return { name, id, all: [name, id, ...rowsOf(data.fields, node).map((row) => texts[values.codes[row]])].join("") };
  });
}

// Exact names and ids come first, then whole words, then the starts of words, then any part.
// Within each, a hit in the name goes before one in another field.
function search(query, wanted = () => true) {
  const typed = query.trim(), found = [];
  const asked = graphs.map(({ prefix, title }) => {
    const id = isMerge && typed.startsWith(`${title}:`) ? typed.slice(title.length + 1) : typed;
    const words = wordsOf(id.startsWith(prefix) ? id.slice(prefix.length) : id);
    const forms = [words.map((word) => ` ${word} `), words.map((word) => ` ${word}`), words];
    return { id, words, forms, whole: words.join("") };
  });
  const holds = (text, parts) => parts.every((part) => text.includes(part));
  const rank = ({ name, id, all }, node) => {
    const { words, forms, whole, id: typedId } = asked[graphOf[node]];
    if (isMerge && typed === `entity ${nodes.entity[node]}`) return 0;
    if (!whole) return typed && nodeName(node).includes(typed) ? 0 : -1;
    if (!holds(all, words)) return -1;
    const exact = nodeId(node) === typedId || plainName(node) === typed;
    const equal = [name, id].some((text) => text.trim().split(" ").at(-1) === whole);
    return [exact, equal, ...forms.flatMap((form) => [holds(name, form), holds(all, form)])].indexOf(true);
  };
  (searchIndex ??= indexed()).forEach((entry, node) => {
    const place = wanted(node) ? rank(entry, node) : -1;
    if (place >= 0) found.push({ node, place, later: !entry.name.startsWith(` ${asked[graphOf[node]].words[0]}`), length: entry.name.length });
  });
  return found.sort((a, b) => a.place - b.place || a.later - b.later || a.length - b.length).map(({ node }) => node);
}
