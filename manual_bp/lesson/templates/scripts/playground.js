// Lets the learner change the worked example's numbers, and descend.
(() => {
  const form = document.getElementById("playground"), part = (selector) => form.querySelector(selector);
  const { program, cost, moves } = dataOf("example-data");
  const fields = all(form, "[data-given]"), output = form.dataset.output;
  if (!fields.length) return;
  const SUM_TOLERANCE = 1e-9; // a softmax's δ is h − y only if the targets add up to 1
  const start = () => ({ givens: {}, costs: [replay(program)(cost)] });
  let state = memory.recall("playground") ?? start();
  const given = (givens, field) => givens[field.dataset.given] ?? program[field.dataset.given];
  const worked = (givens) => replay(program, (index) => givens[index]);
  const overflows = (value) => ![cost, ...moves.map(([, to]) => to)].every((i) => Number.isFinite(value(i)));

  function complaint(field, givens) {
    const value = given(givens, field), { kind } = field.dataset;
    if (!typed(field.value)) return "is not a number";
    if (kind === "rate" && value < 0) return "cannot be negative";
    if (kind !== "target" || output === "linear") return null;
    if (value < 0 || value > 1) return "must be from 0 to 1";
    const sum = all(field.closest("tr"), "input").reduce((total, y) => total + given(givens, y), 0);
    const off = output === "softmax" && Math.abs(sum - 1) > SUM_TOLERANCE;
    return off ? "must add up to 1 with the rest of its row" : null;
  }

  function edit() {
    const givens = { ...state.givens };
    for (const field of fields) {
      const rounded = field.value === decimal(given(givens, field)); // as the page wrote it
      if (!rounded && typed(field.value)) givens[field.dataset.given] = typed(field.value).value;
    }
    for (const field of fields) field.ariaInvalid = Boolean(complaint(field, givens));
    const wrong = fields.find((field) => field.ariaInvalid === "true"), value = worked(givens);
    if (wrong) return refuse(`${wrong.ariaLabel} ${complaint(wrong, givens)}.`);
    if (overflows(value)) return refuse("These numbers are too large to work with.");
    const sameCost = value(cost) === state.costs.at(-1); // as when only α has changed
    adopt({ givens, costs: sameCost ? state.costs : [value(cost)] });
  }

  function descend(count) {
    if (part("[data-descend]").ariaDisabled === "true") return;
    const givens = { ...state.givens }, costs = [...state.costs];
    let value = worked(givens);
    for (let step = 0; step < count; step++) {
      Object.assign(givens, Object.fromEntries(moves.map(([from, to]) => [from, value(to)])));
      value = worked(givens);
      costs.push(value(cost));
    }
    if (overflows(value)) return refuse("The weights would overflow. Make α smaller.");
    adopt({ givens, costs });
    fill();
  }

  function refuse(message) {
    part("[role=alert]").textContent = message && `${message} The steps still show the numbers from before.`;
    for (const button of all(form, "[data-descend]")) button.ariaDisabled = Boolean(message);
  }

  function adopt(next) {
    memory.keep("playground", (state = next));
    refuse("");
    const changed = fields.some((field) => given(state.givens, field) !== given({}, field));
    stepper.follow(worked(state.givens), changed);
    report(state.costs);
  }

  function report(costs) {
    const taken = costs.length - 1, fall = costs.at(-2) - costs.at(-1);
    const history = ` after ${taken} step${taken > 1 ? "s" : ""}, from ${decimal(costs[0])}.`;
    const last = ` The last step ${fall < 0 ? "raised" : "lowered"} it by ${brief(Math.abs(fall), 2)}.`;
    part("output").textContent = `Cost J = ${decimal(costs.at(-1))}${taken ? history + last : ""}`;
    form.classList.toggle("descended", taken > 0);
    const highest = costs.reduce((u, v) => Math.max(u, v)) || 1;
    part("polyline").setAttribute("points", costs.map((J, step) => [step / (taken || 1), 1 - J / highest]).join(" "));
  }

  function fill() {
    for (const field of fields) {
      Object.assign(field, { value: decimal(given(state.givens, field)), readOnly: false, ariaInvalid: false });
    }
  }

  form.addEventListener("input", edit);
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    adopt(start());
    fill();
  });
  for (const button of all(form, "[data-descend]")) {
    button.addEventListener("click", () => descend(Number(button.dataset.descend)));
  }
  adopt(state);
  fill();
})();
