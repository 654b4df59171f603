// The panels for one entity of a merge, and for two that might be joined.

const FIRST_MEMBERS = 8, MOST_RECORDS = 60, STRONG_SHARE = 1; // the last in log-odds

// The one that was asked for comes first, and then the least sure.
const inOrder = (node, sought) => surestFirst(entityOf(node)).reverse().sort((a, b) => (b === sought) - (a === sought));

function memberConfidence(node) {
  if (blockOf(node).length > 1) return "trusted";
  if (answers.said("yes", node).length) return "you said yes";
  return isCorrected(node) ? "–" : probability(nodes.confidence[node]);
}

function takeOutButton(node) {
  const rest = entityOf(node).filter((other) => !blockOf(node).includes(other));
  const onclick = (event) => {
    if (event.detail > 1) return; // the second click of two would hit the next record's button
    const item = currentItem();
    takeOut(node);
    Object.assign(item, { node: rest.includes(item.node) ? item.node : rest[0], other: undefined });
    redraw();
  };
  const attributes = { class: "out", title: `${fullName(node)} is not the same as the others`, "data-id": sheetId(node), onclick };
  return rest.length > 0 && html("div", {}, html("button", attributes, blockOf(node).length > 1 ? "Take out with its trusted" : "Take out"));
}

function strongShares(pair) {
  const titles = (sign) => sharesOf(pair).filter(({ title, value }) => sign * value >= STRONG_SHARE && title !== "base rate").map(({ title }) => title);
  const lists = { For: titles(1).slice(0, 3), Against: titles(-1).reverse().slice(0, 3) };
  return Object.entries(lists).filter(([, own]) => own.length).map(([side, own]) => `${side}: ${own.join(", ")}. `);
}

// The strongest thing that holds a record in its entity.
function whyHere(node) {
  const name = (own) => `${graphTitle(own)} ${nodes.ids[own]}`, entry = (...children) => html("li", {}, html("b", {}, name(node)), " ", children);
  const [trusted] = blockOf(node).filter((other) => other !== node), [confirmed] = answers.said("yes", node);
  const ruled = blockOf(node).find((other) => other !== node && joiningRule(node, other));
  if (ruled !== undefined) return entry(`is joined to ${name(ruled)} by the rule ${joiningRule(node, ruled).title}.`);
  if (trusted !== undefined) return entry(`was given as trusted with ${name(trusted)}.`);
  if (confirmed !== undefined) return entry("is the same as ", link(() => follow({ pair: pairOf(node, confirmed) }), name(confirmed)), ", by your answer.");
  const pair = candidatesOf(node).find((own) => entityOf(otherOf(own, node)) === entityOf(node) && rating(own).confidence >= 0);
  if (!pair) return entry(isCorrected(node) ? "has no link of its own left on this page. The next merge will judge it anew." : "has no link of its own on this page.");
  return entry("is linked to ", link(() => follow({ pair }), name(otherOf(pair, node))), ` with confidence ${probability(rating(pair).confidence)}.`,
    html("small", {}, strongShares(pair)));
}

// The other entities that this one has links to, or any by search.
function joinSection(node) {
  const members = entityOf(node), isOutside = (other) => entityOf(other) !== members;
  const links = candidatesOf(...members).filter((pair) => pair.some(isOutside));
  const oneEach = (found) => [...grouped(found, entityOf).values()].map(([first]) => first);
  const draw = (other) => {
    const best = links.find((pair) => pair.some((own) => entityOf(own) === entityOf(other)));
    const state = best && (answers.word(best) === "no" ? "you said no" : ratingText(best) && `linked with ${ratingText(best)}`);
    return html("button", { class: "partner", title: sheetId(other), onclick: () => follow({ node, other }) },
      entityName(other), " ", html("small", {}, [origins(entityOf(other)), state].filter(Boolean).join(" · ")));
  };
  const offer = oneEach(links.map((pair) => pair.find(isOutside)));
  return html("section", {}, html("h4", {}, "Join with another entity"),
    finder("other-entities", "Find an entity", offer, (query) => oneEach(search(query, isOutside)), draw));
}

function confirmEntity(node) {
  if (entityOf(node).length > 1) unite("Confirmed", [node]);
}

function entityPanel({ node, sought }) {
  const members = inOrder(node, sought), state = entityState(node), alone = members.length === 1;
  const confidence = probability(leastConfidence(members));
  const sure = state || (alone ? `no other is the same, with confidence ${confidence}` : `the least sure has confidence ${confidence}`);
  const confirm = !alone && state !== "trusted" && html("button", {
    class: "yes", id: "confirm", "aria-pressed": isConfirmed(node), onclick: () => (confirmEntity(node), redraw()),
  }, "All the same");
  const join = html("button", { id: "find-other", onclick: () => byId("other-entities").querySelector("input").focus() }, "Join with…");
  return [
    heading([!isCorrected(node) && `Entity ${nodes.entity[node]}: `, html("b", {}, entityName(node))], `${counted(members.length, "record")}; ${sure}`, [join, confirm]),
    recordSection(members.slice(0, MOST_RECORDS), alone ? [] : [["confidence", (own) => [memberConfidence(own), takeOutButton(own)]]]),
    members.length > MOST_RECORDS && note(`These are the ${MOST_RECORDS} least sure. Search for another to see it here.`),
    !members.every((own) => nodes.detailed[own]) && note(NOT_ALL_FITS),
    !alone && html("section", { id: "members" }, html("h4", {}, "Why each record is here"),
      note("Its strongest link within the entity. Select a link to see all its evidence."), html("ul", {}, expandable(members, whyHere, FIRST_MEMBERS))),
    joinSection(node),
  ];
}

function joinPanel({ node, other }) {
  if (entityOf(node) === entityOf(other)) return entityPanel({ node });
  const [ours, theirs] = [node, other].map((own) => inOrder(own, own).slice(0, MOST_RECORDS / 2));
  const [blocked] = clashes(entityOf(node), entityOf(other));
  const join = html("button", { id: "join", onclick: () => (unite("Joined", [node, other]), redraw()) }, "Join");
  const pair = candidatesOf(...ours).find((own) => own.some((end) => entityOf(end) === entityOf(other)));
  const sizes = [node, other].map((own) => count(entityOf(own).length)).join(" and ");
  return [
    heading(["Are ", html("b", {}, entityName(node)), " and ", html("b", {}, entityName(other)), " one entity?"], `${sizes} records`, !blocked && join),
    blocked && claim(`They cannot be joined, since ${whyClash(blocked)}. Take out `,
      link(() => follow({ node: blocked[0], sought: blocked[0] }), nodes.ids[blocked[0]]), " or ", link(() => follow({ node: blocked[1], sought: blocked[1] }), nodes.ids[blocked[1]]),
      ` first, or merge ${partingRule(...blocked) ? "without that rule" : `with --duplicates ${graphTitle(blocked[0])}`}.`),
    recordSection([...ours, ...theirs], [], ours.length),
    pair && html("section", {}, note("Their strongest link: ", link(() => follow({ pair }), spelled(pair)), ` ${ratingText(pair)}`)),
  ];
}
