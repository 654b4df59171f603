// The neighbours of both nodes of a pair, in the three classes of review/neighbours.py.

const FIRST_NEIGHBOURS = 5;

// Each neighbour's role. Those with few neighbours of their own say most, and so come first.
function neighboursOf(node) {
  if (node === NONE) return new Map();
  const table = data.neighbours, entries = rowsOf(table, node).map((row) => [table.nodes[row], table.roles[row]]);
  return new Map(entries.sort(([a], [b]) => nodes.degrees[a] - nodes.degrees[b]));
}

function neighbourButton(node, role, partner) {
  const graph = graphOf[node];
  const edge = [graphs[graph].directed && (role & 1 ? "in" : "out"), data.neighbours.relations[graph][role >> 1]].filter(Boolean).join(": ");
  return html("button", { class: "neighbour", onclick: () => follow(itemOf(node)) },
    nodeName(node), html("small", {}, [edge, partner !== undefined && `matched to ${nodeName(partner)}`].filter(Boolean).join(" · ")));
}

function neighbourSection(pair) {
  const degrees = pair.map((node) => nodes.degrees[node] ?? 0), own = pair.map((node, side) => graphOf[node] ?? side);
  if (!degrees[0] && !degrees[1]) return null;
  const around = pair.map(neighboursOf);
  const partners = (side, node) => partnersIn(own[1 - side], node);
  const mirror = (side, node) => [node, ...partners(side, node)].find((other) => around[1 - side].has(other));
  const statusOf = (side, node) => (mirror(side, node) !== undefined ? "agreeing" : partners(side, node).length ? "conflicting" : "unmatched");
  const having = (status) => SIDES.map((side) => [...around[side].keys()].filter((node) => statusOf(side, node) === status));
  const button = (side, node, partner) => neighbourButton(node, around[side].get(node), partner);

  const apart = (status, meaning) => {
    const found = having(status);
    return found.some(({ length }) => length) && html("div", { class: `two ${status}` }, SIDES.map((side) =>
      html("div", {}, html("h5", {}, `${counted(found[side].length, "neighbour")} in ${graphs[own[side]].title} ${meaning}`),
        expandable(found[side], (node) => button(side, node, partners(side, node)[0]), FIRST_NEIGHBOURS))));
  };
  const [agreeing] = having("agreeing");
  const leftOut = degrees[0] + degrees[1] - around[0].size - around[1].size;
  return html("section", { id: "neighbours" },
    html("h4", {}, "Neighbours"),
    note("Those matched to each other speak for the pair. Those matched elsewhere speak against it, though a few are normal.",
      graphs.some(({ directed }) => directed) && " An edge goes in to the pair's node, or out of it."),
    isWhole(pair) && html("div", { class: "agreeing" },
      html("h5", {}, `${counted(agreeing.length, "pair")} of neighbours matched to each other`),
      expandable(agreeing, (node) => html("div", { class: "two" }, button(0, node), button(1, mirror(0, node))), FIRST_NEIGHBOURS)),
    apart("conflicting", "matched elsewhere"),
    apart("unmatched", "with no match"),
    leftOut > 0 && note(`${counted(leftOut, "more neighbour")} did not fit on this page. alignkit explain counts them all.`));
}
