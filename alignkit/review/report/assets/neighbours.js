// The neighbours of both nodes of a pair, in the three classes of review/neighbours.py.

const FIRST_SHOWN = 5, MORE_SHOWN = 50;

// Each neighbour's role. Those with few neighbours of their own say most, and so come first.
function neighboursOf(side, node) {
  if (node === NONE) return new Map();
  const { neighbours, degrees } = sides[side];
  const entries = rowsOf(neighbours, node).map((row) => [neighbours.nodes[row], neighbours.roles[row]]);
  return new Map(entries.sort(([a], [b]) => degrees[a] - degrees[b]));
}

function roleText(side, role) {
  const { relations, directed } = sides[side].neighbours;
  return [directed && (role & 1 ? "in" : "out"), relations[role >> 1]].filter(Boolean).join(": ");
}

function neighbourButton(side, node, role, showPartner) {
  const partner = showPartner && partnerOf[side][node] !== NONE && `matched to ${nodeName(1 - side, partnerOf[side][node])}`;
  return html("button", { class: "neighbour", onclick: () => follow(pairOfNode(side, node)) },
    nodeName(side, node), html("small", {}, [roleText(side, role), partner].filter(Boolean).join(" · ")));
}

function expandable(items, draw, shown = FIRST_SHOWN) {
  const onclick = ({ target }) => {
    const more = expandable(items.slice(shown), draw, MORE_SHOWN);
    target.replaceWith(...more);
    (more[0].querySelector("button") ?? more[0]).focus();
  };
  const rest = items.length > shown ? [html("button", { class: "link", onclick }, `${count(items.length - shown)} more`)] : [];
  return [...items.slice(0, shown).map(draw), ...rest];
}

function neighbourSection(pair) {
  const degrees = SIDES.map((side) => sides[side].degrees[pair[side]] ?? 0);
  if (!degrees[0] && !degrees[1]) return null;
  const around = SIDES.map((side) => neighboursOf(side, pair[side]));
  const statusOf = (side, node) => {
    const partner = partnerOf[side][node];
    return partner === NONE ? "unmatched" : around[1 - side].has(partner) ? "agreeing" : "conflicting";
  };
  const having = (status) => SIDES.map((side) => [...around[side].keys()].filter((node) => statusOf(side, node) === status));
  const button = (side, node, showPartner) => neighbourButton(side, node, around[side].get(node), showPartner);

  const apart = (status, meaning) => {
    const nodes = having(status);
    return nodes.some(({ length }) => length) && html("div", { class: `two ${status}` }, SIDES.map((side) =>
      html("div", {}, html("h5", {}, `${counted(nodes[side].length, "neighbour")} ${meaning}`), expandable(nodes[side], (node) => button(side, node, true)))));
  };
  const [agreeing] = having("agreeing");
  const leftOut = degrees[0] + degrees[1] - around[0].size - around[1].size;
  return html("section", { id: "neighbours" },
    html("h4", {}, "Neighbours"),
    note("Those matched to each other speak for the pair. Those matched elsewhere speak against it, though a few are normal.",
      sides.some(({ neighbours }) => neighbours.directed) && " An edge goes in to the pair's node, or out of it."),
    isWhole(pair) && html("div", { class: "agreeing" },
      html("h5", {}, `${counted(agreeing.length, "pair")} of neighbours matched to each other`),
      expandable(agreeing, (node) => html("div", { class: "two" }, button(0, node), button(1, partnerOf[0][node])))),
    apart("conflicting", "matched elsewhere"),
    apart("unmatched", "with no match"),
    leftOut > 0 && note(`${counted(leftOut, "more neighbour")} did not fit on this page. alignkit explain counts them all.`));
}
