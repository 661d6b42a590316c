// Shows the worked example one step at a time.
const stepper = (() => {
  const box = document.getElementById("stepper"), part = (selector) => box.querySelector(selector);
  const { program } = dataOf("example-data");
  const steps = all(box, ".step"), last = steps.length - 1;
  let now = 0, value = replay(program);

  function draw() {
    const { name, group } = steps[now].dataset;
    const done = steps.slice(0, now + 1).filter((step) => step.dataset.group === group);
    for (const shape of all(box, "[data-at]")) {
      shape.classList.toggle("active", shape.dataset.at.split(" ").includes(name));
    }
    for (const text of all(box, "[data-from]")) {
      text.classList.toggle("unknown", !done.some((step) => step.dataset.name === text.dataset.from));
    }
    const example = group === steps[last].dataset.group ? 0 : Number(group);
    part(".which").textContent = example + 1;
    for (const text of all(box, "[data-each]")) {
      const indices = text.dataset.each.split(" ");
      text.textContent = brief(value(indices[example] ?? indices[0]), Number(text.dataset.significant));
    }
  }

  function show(wanted) {
    const heldFocus = steps[now].contains(document.activeElement);
    now = Math.max(0, Math.min(last, wanted));
    steps.forEach((step, number) => step.classList.toggle("current", number === now));
    if (heldFocus) steps[now].querySelector("a").focus({ preventScroll: true });
    box.dataset.way = steps[now].dataset.way;
    part("input").value = now;
    part("select").selectedIndex = steps[now].dataset.group;
    part("output").textContent = `Step ${now + 1} of ${last + 1}`;
    part("#back").ariaDisabled = now === 0;
    part("#next").ariaDisabled = now === last;
    memory.keep("step", now);
    draw();
  }

  // Steps differ in height, so a short one could leave the reader below the whole box.
  function go(wanted) {
    const scrolledPast = box.getBoundingClientRect().top < 0;
    show(wanted);
    if (scrolledPast) box.scrollIntoView();
  }

  part("#back").addEventListener("click", () => go(now - 1));
  part("#next").addEventListener("click", () => go(now + 1));
  part("input").addEventListener("input", ({ target }) => go(target.valueAsNumber));
  part("select").addEventListener("input", ({ target }) => {
    go(steps.findIndex((step) => Number(step.dataset.group) === target.selectedIndex));
  });
  addEventListener("keydown", (event) => {
    const ends = box.contains(event.target) ? { Home: 0, End: last } : {};
    const wanted = { ArrowLeft: now - 1, ArrowRight: now + 1, ...ends }[event.key];
    const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    const { top, bottom } = box.getBoundingClientRect();
    const elsewhere = top > innerHeight || bottom < 0 || event.target.closest("form, select");
    if (wanted === undefined || modified || elsewhere) return;
    event.preventDefault();
    go(wanted);
  });

  box.classList.add("live");
  show(memory.recall("step") ?? 0);
  return {
    follow(newValue, changed) {
      value = newValue;
      box.classList.toggle("changed", changed);
      renew(box, program, value);
      draw();
    },
  };
})();
