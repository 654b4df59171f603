// Finds nodes by name, id or field, whatever the case, accents, punctuation and order of words.

const searchIndexes = [];
function searchIndex(side) {
  const { ids, names, fields } = sides[side];
  const values = fields.values.texts.map(squashed);
  return ids.map(squashed).map((id, node) => {
    const name = names[node] ? squashed(names[node]) : id;
    return { name, id, all: [name, id, ...rowsOf(fields, node).map((row) => values[fields.values.codes[row]])].join(" ") };
  });
}

// The nodes of these sides as {side, node}: exact names and ids first, and hits in other fields last.
function search(query, searched) {
  const typed = query.trim(), found = [];
  for (const side of searched) {
    const { prefix } = sides[side];
    const words = wordsOf(typed.startsWith(prefix) ? typed.slice(prefix.length) : typed), whole = words.join("");
    const holdsAll = (text) => words.every((word) => text.includes(word));
    const rank = ({ name, id, all }, node) => {
      if (!whole) return typed && nodeName(side, node).includes(typed) ? 0 : -1;
      if (!holdsAll(all)) return -1;
      const exact = nodeId(side, node) === typed || (sides[side].names[node] || nodeName(side, node)) === typed;
      return [exact, name === whole || id === whole, name.startsWith(whole), holdsAll(name), true].indexOf(true);
    };
    searchIndexes[side] ??= searchIndex(side);
    searchIndexes[side].forEach((entry, node) => {
      const place = rank(entry, node);
      if (place >= 0) found.push({ side, node, place, length: entry.name.length });
    });
  }
  return found.sort((a, b) => a.place - b.place || a.length - b.length);
}
