// Builders that only ever insert users' text as text, and how words are compared and numbers written.

const byId = (id) => document.getElementById(id);
const span = (start, end) => Array.from({ length: end - start }, (_, i) => start + i);
function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}
const distinct = (items) => [...new Set(items)];
const SIDES = [0, 1];

function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = value;
    else element.setAttribute(key, value);
  }
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (...children) => html("p", { class: "note" }, children);
const link = (onclick, ...children) => html("button", { class: "link", onclick }, children);

const count = (number) => Math.round(number).toLocaleString("en");
const counted = (number, noun, plural = `${noun}s`) => `${count(number)} ${number === 1 ? noun : plural}`;
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);
const capital = (text) => text[0].toUpperCase() + text.slice(1);

// Letters that Unicode does not split into a plain letter and a mark.
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i", ς: "σ" };
const SEPARATORS = /[^\p{L}\p{M}\p{N}]+/gu;
const folded = (text) => text.normalize("NFKD").toLowerCase().replace(/\p{Mn}/gu, "").replace(/[ßæœøłđðþıς]/g, (letter) => PLAIN[letter]);
const wordsOf = (text) => folded(text).split(SEPARATORS).filter(Boolean);
const squashed = (text) => folded(text).replace(SEPARATORS, "");

// No doubt is rounded away. A probability is given in thousandths, and cut off as the slider cuts.
const percent = (share) => `${(share < 1 ? Math.min(Math.floor(1000 * share + 1e-4), 999) / 10 : 100).toFixed(1)}%`;
function probability(thousandths) {
  if (thousandths >= 990) return (Math.min(thousandths, 999) / 1000).toFixed(3);
  return thousandths < 10 ? "<0.01" : (Math.floor(thousandths / 10) / 100).toFixed(2);
}

// The first few items, and a button that says how many more there are.
function expandable(items, draw, shown) {
  const onclick = ({ target }) => {
    const more = expandable(items.slice(shown), draw, 50);
    target.replaceWith(...more);
    (more[0].querySelector("button") ?? more[0]).focus();
  };
  const rest = items.length > shown ? [html("button", { class: "link more", onclick }, `${count(items.length - shown)} more`)] : [];
  return [...items.slice(0, shown).map(draw), ...rest];
}
