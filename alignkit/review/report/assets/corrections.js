// What a reviewer can do. Each correction overrules the earlier answers that contradict it, so that
// the next run never refuses the sheet.

// The user's rule that keeps two nodes apart, or that joins them, if there is one.
const partingRule = (one, other) => data.rules.find(({ joins, values }) => !joins && values[one] && values[other] && values[one] !== values[other]);
const joiningRule = (one, other) => data.rules.find(({ joins, values }) => joins && values[one] && values[one] === values[other]);

// Two nodes cannot be in one entity if their graph has no duplicates, or if a rule parts them.
const sameSingle = (one, other) => one !== other && graphOf[one] === graphOf[other] && graphs[graphOf[one]].single;
const clash = (one, other) => sameSingle(one, other) || Boolean(partingRule(one, other));
const clashes = (ours, theirs) => ours.flatMap((one) => theirs.filter((other) => clash(one, other)).map((other) => [one, other]));
const isTrusted = (pair) => blockOf(pair[0]).includes(pair[1]) || clashes(...pair.map(blockOf)).length > 0;
const answerable = (pair) => !data.readOnly && isWhole(pair) && !isTrusted(pair);

// The answers while one step changes them. `replaced` has those that it overruled.
class Draft {
  answers = replay(journal.steps);
  changes = [];
  replaced = [];

  set(pair, word) {
    if (this.answers.word(pair) === word) return;
    this.answers.set(pair, word);
    this.changes.push({ pair, word });
  }

  overrule(pair) {
    this.replaced.push({ pair, word: this.answers.word(pair) });
    this.set(pair, undefined);
  }

  // Withdraws each yes to a node. Those who were the same through it stay the same.
  detach(node) {
    const block = blockOf(node);
    const yeses = block.flatMap((own) => this.answers.said("yes", own).filter((other) => !block.includes(other)).map((other) => [own, other]));
    for (const ends of yeses) this.overrule(pairOf(...ends));
    this.connect(yeses.map(([, other]) => other));
  }

  // Says yes to as few pairs as make these nodes one.
  connect(members) {
    const joined = new Set();
    for (const node of members) {
      if (joined.has(node)) continue;
      for (const same of this.answers.group(node)) joined.add(same);
      if (node !== members[0]) this.set(pairOf(members[0], node), "yes");
    }
  }

  allow(members) {
    const inside = new Set(members);
    for (const node of members) for (const other of this.answers.said("no", node)) if (inside.has(other)) this.overrule(pairOf(node, other));
  }

  yes(pair) {
    const rivals = () => clashes(...pair.map((node) => this.answers.group(node)))[0];
    for (let found = rivals(); found; found = rivals()) this.detach(found[blockOf(pair[1]).includes(found[1]) ? 0 : 1]);
    this.set(pair, "yes");
    this.allow(this.answers.group(pair[0]));
  }

  no(pair) {
    this.set(pair, undefined);
    if (this.answers.group(pair[0]).includes(pair[1])) this.detach(pair[1]);
    this.set(pair, "no");
  }
}

// `title` and `text` tell the reviewer what was done, and `item` is where to go back to on undoing.
function correct(title, text, item, edit) {
  synchronise(() => {
    const draft = new Draft();
    answers = draft.answers;
    edit(draft);
    if (draft.changes.length) journal.steps.push({ title, text, item, changes: draft.changes, replaced: draft.replaced });
  });
}

function answer(pair, word) {
  const text = pair.map(fullName).join(word === "no" ? " ≠ " : " = ");
  correct(word ? capital(word) : "Withdrawn", text, { pair }, (draft) => {
    if (!word) draft.set(pair, undefined);
    else if (draft.answers.word(pair) !== word) draft[word](pair);
  });
}

// A no to every other member, since the next run might not keep those together.
function takeOut(node) {
  correct("Taken out", fullName(node), { node }, (draft) => {
    const block = blockOf(node), rest = entityOf(node).filter((other) => !block.includes(other));
    draft.detach(node);
    for (const other of rest) draft.set(pairOf(node, other), "no");
  });
}

// Every member gets a yes, since one link alone would not hold the others in the next run.
function unite(title, owners) {
  correct(title, owners.map(fullName).join(" and "), { node: owners[0] }, (draft) => {
    const members = distinct(owners.flatMap(entityOf));
    if (clashes(members, members).length) return; // another tab has changed them
    draft.allow(members);
    draft.connect(members);
  });
}
