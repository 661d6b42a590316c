// Without this script, and in print, the page shows every step at once.
const stepper = document.querySelector(".stepper");
const part = (selector) => stepper.querySelector(selector);
const passes = [...stepper.querySelectorAll(".pass")];
const slider = part("input");
const last = passes[0].querySelectorAll(".step").length - 1;

function show(wanted) {
  const now = Math.max(0, Math.min(last, wanted));
  const pass = passes[part("select").selectedIndex];
  const steps = [...pass.querySelectorAll(".step")];
  for (const other of passes) other.hidden = other !== pass;
  steps.forEach((step, number) => step.classList.toggle("current", number === now));
  for (const shape of pass.querySelectorAll("[data-at]")) {
    shape.classList.toggle("active", shape.dataset.at.split(" ").includes(String(now)));
  }
  for (const value of pass.querySelectorAll("[data-from]")) {
    value.classList.toggle("unknown", now < Number(value.dataset.from));
  }
  stepper.dataset.way = steps[now].dataset.way;
  slider.value = now;
  part("output").textContent = `Step ${now + 1} of ${last + 1}, ${stepper.dataset.way}`;
  part("#back").ariaDisabled = now === 0;
  part("#next").ariaDisabled = now === last;
}

function inView() {
  const { top, bottom } = stepper.getBoundingClientRect();
  return top < innerHeight && bottom > 0;
}

part("#back").addEventListener("click", () => show(slider.valueAsNumber - 1));
part("#next").addEventListener("click", () => show(slider.valueAsNumber + 1));
stepper.addEventListener("input", () => show(slider.valueAsNumber));
addEventListener("keydown", (event) => {
  const now = slider.valueAsNumber;
  const ends = stepper.contains(event.target) ? { Home: 0, End: last } : {};
  const wanted = { ArrowLeft: now - 1, ArrowRight: now + 1, ...ends }[event.key];
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (wanted === undefined || modified || !inView()) return;
  event.preventDefault();
  show(wanted);
});

slider.max = last;
part(".controls").hidden = false;
stepper.classList.add("live");
show(0);
