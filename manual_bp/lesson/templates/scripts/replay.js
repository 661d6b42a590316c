// Replays the arithmetic that equations.py did, as arithmetic.py recorded it. Each entry of a
// program is a value, or an operation and the indices of earlier entries.
const CANCELLED = 1e-14, MOST_DIGITS = 12;
const add = (u, v) => (Math.abs(u + v) < CANCELLED * Math.abs(u) ? 0 : u + v);
const OPERATIONS = {
  "+": add, "−": (u, v) => add(u, -v), "×": (u, v) => u * v, "/": (u, v) => u / v,
  "^": Math.pow, ">": (u, v) => Number(u > v), max: Math.max, minus: (u) => -u, abs: Math.abs,
  exp: Math.exp, ln: Math.log, ln1p: Math.log1p, tanh: Math.tanh, quote: (u) => u,
};

// A function that gives any entry's value. Where `instead` gives one, it replaces the entry's own.
function replay(program, instead = () => undefined) {
  const known = new Map();
  const work = (entry) => (Array.isArray(entry) ? OPERATIONS[entry[0]](...entry.slice(1).map(value)) : entry);
  function value(index) {
    if (!known.has(index)) known.set(index, instead(index) ?? work(program[index]));
    return known.get(index);
  }
  return value;
}

// As in working.py: the fewest digits with which a working gives its result.
function digitsNeeded(program, value, formula, result) {
  for (let digits = DIGITS; digits <= MOST_DIGITS; digits++) {
    const printed = (i) => (program[i][0] === "quote" ? typed(decimal(value(i), digits))?.value : undefined);
    if (decimal(replay(program, printed)(formula)) === decimal(value(result))) return digits;
  }
  return null;
}

// Writes the values into every number and working under `root`.
function renew(root, program, value) {
  for (const span of root.querySelectorAll("[data-number]")) {
    span.textContent = decimal(value(span.dataset.number), Number(span.dataset.digits));
  }
  for (const row of root.querySelectorAll("[data-working]")) {
    const digits = digitsNeeded(program, value, row.dataset.working, row.dataset.result);
    row.querySelector(".sum").hidden = !digits;
    for (const span of row.querySelectorAll("[data-operand]")) {
      const x = value(span.dataset.operand), text = decimal(x, digits ?? DIGITS);
      span.textContent = x < 0 && !("leading" in span.dataset) ? `(${text})` : text;
    }
  }
}
