// The form in which the learner answers.
(() => {
  const form = document.getElementById("exercise"), part = (selector) => form.querySelector(selector);
  const data = dataOf("practice-data"), fields = all(form, ".answers input"), choice = part("select");
  const PAUSE = 700; // milliseconds: a number that is half typed is not yet wrong
  const state = memory.recall("practice") ?? { problem: choice.value, answers: {} };
  const symbol = (q) => fields[q].parentElement.querySelector("math").cloneNode(true);
  const element = (tag, ...content) => {
    const made = document.createElement(tag);
    made.append(...content);
    return made;
  };
  let timer;

  function remark({ verdict, slip, from }) {
    if (slip) return [" is wrong. It is what the mistake ", element("code", slip.id), ` gives. ${slip.what}`];
    if (verdict === "carried") {
      const whose = fields[from].closest(".question").querySelector(".whose").textContent.toLowerCase();
      return [" is rightly worked, but from your wrong ", symbol(from), ` (${whose}).`];
    }
    return [{
      right: " is right.",
      coarse: " is close. Give it another digit or two.",
      wrong: " is wrong, and no known mistake gives it. Check the arithmetic, or open the working.",
      unreadable: " needs a number, such as −0.25.",
    }[verdict]];
  }

  function markAll() {
    const texts = fields.map((field) => field.value);
    const marks = mark(data, data.problems[state.problem], texts);
    for (const question of all(form, ".question")) {
      const remarks = all(question, "input").flatMap((field) => {
        const q = fields.indexOf(field), verdict = marks[q]?.verdict ?? "";
        field.parentElement.dataset.verdict = verdict;
        field.ariaInvalid = verdict === "wrong" || verdict === "unreadable";
        if (!verdict) return [];
        const line = element("p", symbol(q), ...remark(marks[q]));
        line.dataset.verdict = verdict;
        return [line];
      });
      const shown = question.querySelector(".remarks"); // a screen reader says only what changes
      for (const old of all(shown, "p")) if (!remarks.some((line) => line.isEqualNode(old))) old.remove();
      remarks.forEach((line, n) => line.isEqualNode(shown.children[n]) || shown.insertBefore(line, shown.children[n] ?? null));
    }
    const good = marks.filter((found) => ["right", "carried"].includes(found?.verdict));
    part("output").textContent = `${good.length} of ${fields.length} rightly worked`;
    state.answers[state.problem] = texts;
    memory.keep("practice", state);
  }

  function open(problem) {
    choice.value = state.problem = problem;
    fields.forEach((field, q) => (field.value = state.answers[problem]?.[q] ?? ""));
    for (const working of all(form, "details")) working.open = false;
    renew(form, data.program, replay(data.program, (index) => data.problems[problem][index]));
    markAll();
  }

  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(markAll, PAUSE);
  });
  form.addEventListener("change", ({ target }) => (target === choice ? open(choice.value) : markAll()));
  form.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && fields.includes(target)) fields[fields.indexOf(target) + 1]?.focus();
  });
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    delete state.answers[state.problem];
    open(state.problem);
  });
  open(state.problem);
})();
