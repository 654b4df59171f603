// The embedded data, and builders that only ever insert users' text as text.

const ARRAYS = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, float32: Float32Array };
const byId = (id) => document.getElementById(id);

function unpack(value) {
  if (value?.base64 !== undefined) {
    const text = atob(value.base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return new ARRAYS[value.type](bytes.buffer);
  }
  if (Array.isArray(value) && typeof value[0] === "object") return value.map(unpack);
  if (value?.constructor === Object) for (const key of Object.keys(value)) value[key] = unpack(value[key]);
  return value;
}

const data = unpack(JSON.parse(byId("data").textContent));
// One table holds every pair on the page. Elsewhere a "pair" is a row number in it.
const { pairs, sides } = data;

function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = value;
    else element.setAttribute(key, value);
  }
  element.append(...children.flat(2).filter(Boolean));
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const count = (number) => Math.round(number).toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const span = (start, end) => Array.from({ length: end - start }, (_, i) => start + i);

// The last part of an IRI, as a person would write it. Other ids stay as they are.
function localName(id) {
  const local = /^https?:\/\/.*[/#]([^/#]+)$/.exec(id)?.[1].replaceAll("_", " ");
  try {
    return local ? decodeURIComponent(local) : id;
  } catch {
    return local; // a bare % is part of the name
  }
}
const nodeName = (side, node) => sides[side].names[node] || localName(sides[side].ids[node]);
const pairName = (side, pair) => nodeName(side, sides[side].node[pair]);
const pairId = (side, pair) => sides[side].ids[sides[side].node[pair]];
