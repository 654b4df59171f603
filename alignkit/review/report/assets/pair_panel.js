// The panel for one pair: the question, the two records, other partners and the model's reasons.

const OTHER_PARTNERS = 3, FOUND_PARTNERS = 6;
const WHY_UNMATCHED = {
  tie: "its best candidates are equally likely",
  "passed over": "the recipe's matcher did not choose its likeliest candidate",
  "stated disjointness": "its best candidate and another match would contradict a stated disjointness",
  "too weak": "its best candidate is too weak",
  "candidate taken": "its best candidate is taken",
  "no candidate": "nothing like it was found",
};
const NOT_ALL_FITS = "Some of the evidence did not fit on the page. alignkit explain prints it for any pair.";

function verdictText(pair) {
  const { verdict } = rating(pair);
  if (earlier.word(pair)) return `answered ${earlier.word(pair)} earlier`;
  if (verdict === "answered no") return "known non-match";
  if (isWhole(pair) && partingRule(...pair)) return "parted by a rule";
  return verdict === "not rated" && !isWhole(pair) ? "" : verdict;
}

function answerButtons(pair, place, after) {
  if (!answerable(pair)) return null;
  return ["yes", "no"].map((word) => html("button", {
    class: word,
    id: `${place}-${word}`,
    title: pair.map(fullName).join(word === "no" ? " is not " : " is "),
    "aria-pressed": answers.word(pair) === word,
    onclick: (event) => {
      event.stopPropagation();
      if (event.detail < 2) answer(pair, answers.word(pair) === word ? undefined : word); // a double click is one answer
      after();
    },
  }, capital(word)));
}

// The top of any panel.
function heading(title, state, buttons) {
  return html("div", { class: "question" },
    html("h3", { id: "question", tabindex: -1 }, title),
    html("div", { class: "actions" },
      view.trail.length > 0 && html("button", { id: "back", onclick: goBack }, "← Back"),
      html("span", { class: "note", id: "verdict" }, state),
      buttons));
}

function question(pair) {
  const names = pair.map((node) => [html("b", {}, nodeName(node)), isMerge && ` of ${graphTitle(node)}`]), rated = ratingText(pair);
  if (!isWhole(pair)) return heading([names[1 - pair.indexOf(NONE)], " has no candidate here"]);
  const state = capital(verdictText(pair)) + (rated && `, ${rated.startsWith("score") ? "" : "confidence "}${rated}`);
  return heading(["Is ", names[0], " the same as ", names[1], "?"], state, answerButtons(pair, "evidence", redraw));
}

const claim = (...children) => html("p", { class: "claim" }, children);
const acceptedPair = (node) => answers.said("yes", node).map((other) => pairOf(node, other))[0];

// What else holds each node, so that the reviewer knows what a yes would undo.
function matchClaims(pair) {
  return pair.filter((node) => node !== NONE).map((node) => {
    const accepted = acceptedPair(node), reason = whyUnmatched(node), held = accepted ?? pairOfNode(node);
    if (reason && !accepted) return note(`The node of ${graphTitle(node)} has no match: ${WHY_UNMATCHED[reason] ?? reason}.`);
    if (samePair(held, pair) || answers.word(held) === "no" || data.readOnly) return null;
    return claim(`A yes replaces ${accepted ? "your yes to" : "the match"} `, link(() => follow({ pair: held }), spelled(held)), ".");
  });
}

function whyClash(ends) {
  const rule = partingRule(...ends);
  return rule ? `the rule ${rule.title} parts ${ends.map(fullName).join(" from ")}` : `both have a record of ${graphTitle(ends[0])}, which has no duplicates`;
}

// Why a pair takes no answer.
function fixedClaim(pair) {
  if (!isWhole(pair) || !isTrusted(pair)) return null;
  const parted = clashes(...pair.map(blockOf)).find((ends) => partingRule(...ends));
  if (parted) return note(`${capital(whyClash(parted))}, which an answer cannot change.`);
  const block = pair.map(blockOf).find(({ length }) => length > 1), rule = block && joiningRule(block[0], block[1]);
  const cause = rule ? `follows from the rule ${rule.title}` : "was given as trusted";
  return block && note(`${spelled([...block].sort((a, b) => a - b))} ${cause}, which an answer cannot change.`);
}

function entityClaims(pair) {
  const [ours, theirs] = pair.map(entityOf), [node, other] = pair;
  if (ours === theirs) return note("They are in one entity. ", link(() => follow({ node }), `Show its ${ours.length} records`));
  const [displaced] = clashes(ours, theirs);
  return [
    note("They are in two entities. ", link(() => follow({ node, other }), "Show those side by side")),
    displaced && answerable(pair) && claim(`A yes breaks up one of them, since ${whyClash(displaced)}.`),
  ];
}

function claims(pair) {
  const fixed = fixedClaim(pair);
  return isMerge ? [entityClaims(pair), fixed] : fixed || matchClaims(pair);
}

// A search box above a list, which holds what `offer` gives until something is typed.
function finder(id, label, offer, find, draw) {
  const list = html("div");
  const show = (query) => {
    const found = query ? find(query) : offer.slice(0, OTHER_PARTNERS);
    fill(list, {}, found.length || !query ? expandable(found, draw, FOUND_PARTNERS) : [note("Nothing found")]);
  };
  show("");
  return html("div", { id }, html("input", { type: "search", placeholder: label, "aria-label": label, oninput: ({ target }) => show(target.value.trim()) }), list);
}

// Nodes that could stand on this side of the pair instead: the run's candidates, or any by search.
function otherPartners(pair, side) {
  const kept = pair[1 - side];
  if (kept === NONE) return html("div");
  const draw = (other) => {
    const state = answers.word(other) ? `you said ${answers.word(other)}` : verdictText(other);
    return html("button", { class: "partner", title: nodeId(other[side]), onclick: () => follow({ pair: other }) },
      nodeName(other[side]), " ", html("small", {}, [state !== "candidate" && state, ratingText(other)].filter(Boolean).join(" · ")));
  };
  const find = (query) => search(query, (node) => graphOf[node] === side).map((node) => pairOf(node, kept));
  const offer = candidatesOf(kept).filter((other) => !samePair(other, pair));
  return finder(side ? "other-targets" : "other-sources", `Find in ${graphs[side].title}`, offer, find, draw);
}

function pairPanel(pair) {
  const detailed = pair.every((node) => node === NONE || nodes.detailed[node]);
  return [
    question(pair),
    claims(pair),
    recordSection(pair),
    !isMerge && html("section", {}, html("h4", {}, "Try another partner"), html("div", { class: "two" }, SIDES.map((side) => otherPartners(pair, side)))),
    detailed ? [reasonSection(pair), neighbourSection(pair)] : html("section", {}, note(NOT_ALL_FITS)),
  ];
}
