// Shows a question only while its condition holds, comparing as analysis/conditions.py does.
const COMPARE = {
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

export function applyConditions(page) {
  for (const block of page.querySelectorAll("[data-show-if]")) {
    const panel = block.closest(".panel");
    const holdsAt = (position) => ([name, operator, value]) =>
      holds(answerTo(panel, `${position}-${name}`), operator, value);
    block.hidden = !block.dataset.positions
      .split(" ")
      .some((position) => JSON.parse(block.dataset.showIf).some((clause) => clause.every(holdsAt(position))));
  }
}

// A list of the values given, or null if the question is unanswered or not asked.
function answerTo(panel, field) {
  const asked = [...panel.querySelectorAll(".block:not([hidden]) [name]")];
  const given = asked
    .filter((input) => input.checked && input.dataset.gives)
    .map((input) => JSON.parse(input.dataset.gives)[field])
    .filter((value) => value !== undefined);
  if (given.length) return [String(given.reduce((sum, value) => sum + value))];
  const inputs = asked.filter((input) => input.name === field && !input.dataset.gives);
  const values = inputs
    .filter((input) => (input.matches("[type=radio], [type=checkbox]") ? input.checked : input.value.trim()))
    .map((input) => input.value.trim())
    .map((value) => ("countsLines" in inputs[0].dataset ? String(value.split("\n").length) : value));
  const noneIsAnAnswer = inputs[0]?.type === "checkbox" && !inputs[0].closest("[data-required]");
  return values.length || noneIsAnAnswer ? values : null;
}

function holds(values, operator, wanted) {
  if (!values) return false;
  const test = (value) => COMPARE[operator](typeof wanted === "number" ? Number(value) : value, wanted);
  return operator === "!=" ? values.every(test) : values.some(test);
}
