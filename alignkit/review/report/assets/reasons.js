// Why the model decided: a pair's shares of the log-odds. review/reasons.py says what they mean.

// Each {title, meaning, value}, the greatest first.
function sharesOf(pair) {
  const { row } = rating(pair), table = data.reasons;
  if (!table || row === undefined) return [];
  return rowsOf(table, row).map((at) => ({ ...table.features[table.feature[at]], value: table.values[at] * table.unit })).sort((a, b) => b.value - a.value);
}

// The words of a node's names and code fields that mix letters and digits, or are long numbers.
function codesOf(node) {
  const { schema } = data.fields;
  const texts = [...fieldsOf(node)].filter(([field]) => schema[field].name || schema[field].kind === "code").map(([, value]) => value);
  const words = [plainName(node), ...texts].join(" ").match(/[\p{L}\p{N}][\p{L}\p{N}./-]{3,}/gu) ?? [];
  return new Map(words.map((word) => [squashed(word), word]).filter(([code]) => code.length >= 5 && /\d.*\p{L}|\p{L}.*\d|\d{5}/u.test(code)));
}

function codeText(pair) {
  const [ours, theirs] = pair.map(codesOf), both = [...ours].filter(([code]) => theirs.has(code));
  if (both.length) return `both have ${both.map(([, word]) => word).join(", ")}`;
  return [ours, theirs].map((codes) => [...codes.values()].join(", ") || "none").join(" against ");
}

function rivalText(pair) {
  const isRival = (other) => pair.some((node) => other.includes(node) && graphOf[otherOf(other, node)] === graphOf[otherOf(pair, node)]
    && membersOf(otherOf(other, node)) !== membersOf(otherOf(pair, node)));
  const rival = candidatesOf(...pair).find(isRival);
  return rival && rating(rival).confidence >= 10 && `${fullName(rival.find((node) => !pair.includes(node)))} (${ratingText(rival) || "trusted"})`;
}

function meaningText({ title, meaning }, pair) {
  const detail = title.startsWith("codes in text") ? codeText(pair) : title === "rivals" && rivalText(pair);
  return [meaning, detail].filter(Boolean).join(": ");
}

// Calibration is no evidence, so it gets a sentence and no bar.
function calibrationText(total, confidence) {
  if (confidence < 0) return "";
  const plain = probability(Math.floor(1000 / (1 + Math.exp(-total)))), given = probability(confidence);
  if (plain === given) return `That gives a confidence of ${given}.`;
  if (total > 0 !== confidence >= 500) return `By itself this total would be a confidence of ${plain}. The run gives ${given}, after a calibration and further checks that it does not break down.`;
  return `By itself this total would be a confidence of ${plain}. The run calibrates its totals, since they are not exact and large ones overstate, and gives ${given}.`;
}

function reasonSection(pair) {
  if (!data.reasons || !isWhole(pair) || isSettled(pair)) return null;
  const shares = sharesOf(pair), { row, confidence } = rating(pair);
  if (!shares.length) return note(`The model's reasons are kept only for ${isMerge ? "the strongest links" : "matches, seeds and best candidates"}.`);
  const total = data.reasons.totals[row] * data.reasons.unit;
  const lines = [...shares, { title: "Total", value: total }], values = lines.map(({ value }) => value);
  const low = Math.min(-1, ...values), at = (value) => (100 * (value - low)) / (Math.max(1, ...values) - low);
  return html("section", { id: "contributions" },
    html("h4", {}, "Why the model decided"),
    note("Bars to the right speak for the pair, and those to the left against it. They add up as log-odds: 0 is even, and +4.6 is 99%."),
    html("ul", { style: `--zero: ${at(0)}%` }, lines.map((line) =>
      html("li", { class: line.value < 0 ? "conflicting" : "agreeing" },
        html("span", {}, html("span", { class: "feature" }, line.title), line.meaning && html("small", {}, meaningText(line, pair))),
        html("span", { class: "track" }, html("i", { style: `left: ${at(Math.min(line.value, 0))}%; width: ${Math.abs(at(line.value) - at(0))}%` })),
        html("span", { class: "number" }, `${line.value < 0 ? "−" : "+"}${Math.abs(line.value).toFixed(1)}`)))),
    note(calibrationText(total, confidence)));
}
