// Marks a learner's answers. `places` says where each question's value is in the program, and each
// slip has places of its own, for the values that come of making it.

// People round on the way, which may cost them a unit in the third or fourth decimal, but never
// more than this share of a value.
const DRIFT = { least: 2e-4, most: 1e-3, share: 0.01 };
// With fewer significant digits, a match could be luck. Four decimals are always enough.
const ENOUGH = { toBeRight: 2, toNameASlip: 3, unit: 1e-4 };
const COARSEST = 0.1; // 0 is no rounding of 0.4
const EXACT = 1e-9;

// An answer with too few digits is taken to have dropped its zeros: 0.5 stands for 0.500.
function agrees({ value, unit, significant }, expected, digits) {
  if (significant < digits && unit > ENOUGH.unit * (1 + EXACT)) {
    unit = value ? unit / 10 ** (ENOUGH.toNameASlip - significant) : ENOUGH.unit;
  }
  const drift = Math.min(Math.max(unit, DRIFT.least), DRIFT.most, DRIFT.share * Math.abs(expected));
  return Math.abs(value - expected) <= unit / 2 + drift + Number.EPSILON;
}

// One verdict for each text: right, carried, coarse, wrong or unreadable; or null for a blank.
function mark({ program, places, slips }, givens, texts) {
  const answers = texts.map(typed), marks = [];

  // Question q's value when nothing is rounded, and when it is worked from the earlier answers.
  function expected(where, q) {
    const earlier = new Map(where.slice(0, q).map((place, p) => [place, p]).filter(([, p]) => answers[p]));
    const used = [];
    const own = (index) => {
      if (!earlier.has(index)) return givens[index];
      used.push(earlier.get(index));
      return answers[earlier.get(index)].value;
    };
    return { exact: replay(program, (index) => givens[index])(where[q]), carried: replay(program, own)(where[q]), used };
  }

  function judge(answer, q) {
    const { exact, carried, used } = expected(places, q);
    if (agrees(answer, exact, ENOUGH.toBeRight)) return { verdict: "right" };
    if (agrees(answer, carried, ENOUGH.toBeRight)) {
      const from = used.map((p) => (marks[p].verdict === "wrong" ? p : marks[p].from)).find(Number.isInteger);
      return from === undefined ? { verdict: "right" } : { verdict: "carried", from };
    }
    const place = Math.min(answer.unit, COARSEST);
    const within = (distance) => [exact, carried].some((x) => Math.abs(answer.value - x) < distance);
    if (within((0.5 + EXACT) * place)) return { verdict: "coarse" }; // a true rounding is never a slip
    const slip = slips.find(({ places: where }) => {
      const values = expected(where, q);
      return [values.exact, values.carried].some((x) => agrees(answer, x, ENOUGH.toNameASlip));
    });
    if (slip) return { verdict: "wrong", slip };
    const cutShort = within((1 - EXACT) * Math.min(place, Math.abs(exact) / 2));
    return { verdict: cutShort ? "coarse" : "wrong" };
  }

  answers.forEach((answer, q) => {
    marks.push(answer ? judge(answer, q) : texts[q].trim() ? { verdict: "unreadable" } : null);
  });
  return marks;
}
