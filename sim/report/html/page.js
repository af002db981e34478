"use strict";
// Steps through traces. The page holds every state already, so this only shows and hides.

const MOVES = {
  ArrowLeft: (step) => step - 1,
  ArrowRight: (step) => step + 1,
  k: (step) => step - 1,
  j: (step) => step + 1,
  Home: () => 0,
  End: () => Infinity,
};

function show(trace, wanted) {
  const slider = trace.querySelector("input");
  const step = Math.min(Math.max(wanted, Number(slider.min)), Number(slider.max));
  slider.value = step;
  trace.querySelector("output").value = step ? `after step ${step} of ${slider.max}` : "at the start";
  for (const row of trace.querySelectorAll("[data-step]")) {
    row.classList.toggle("current", Number(row.dataset.step) === step);
    row.classList.toggle("later", Number(row.dataset.step) > step);
  }
  for (const version of trace.querySelectorAll("[data-from]")) {
    const from = Number(version.dataset.from);
    version.hidden = step < from || step >= Number(version.dataset.to);
    version.classList.toggle("fresh", step > 0 && from === step);
  }
  const current = trace.querySelector("tr.current");
  for (const figure of trace.querySelectorAll("figure"))
    figure.hidden = figure.dataset.source !== current?.dataset.source;
}

function go(trace, step) {
  show(trace, step);
  const row = trace.querySelector("tr.current") ?? trace.querySelector("tr");
  row.querySelector("th, td").scrollIntoView({ block: "nearest" });
}

function move(trace, key) {
  go(trace, MOVES[key](trace.querySelector("input").valueAsNumber));
}

function heightInView(element) {
  const box = element.getBoundingClientRect();
  return Math.min(box.bottom, innerHeight) - Math.max(box.top, 0);
}

const traces = [...document.querySelectorAll(".trace")];

for (const trace of traces) {
  const slider = trace.querySelector("input");
  trace.querySelector(".controls").hidden = false;
  slider.addEventListener("input", () => go(trace, slider.valueAsNumber));
  trace.addEventListener("click", ({ target }) => {
    const row = target.closest("[data-step]");
    if (row) show(trace, Number(row.dataset.step));
    if (target.dataset.move) move(trace, target.dataset.move);
  });
  show(trace, Infinity);
}

// Keys go to the trace that has the focus, or else to the one most in view. Only the first takes
// Home and End away from the page.
document.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(MOVES, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  const inView = traces.filter((trace) => heightInView(trace) > 0);
  const focused = inView.find((trace) => trace.contains(event.target));
  if (!focused && (event.key === "Home" || event.key === "End")) return;
  const trace = focused ?? inView.sort((a, b) => heightInView(b) - heightInView(a))[0];
  if (!trace) return;
  event.preventDefault();
  if (!focused) trace.focus({ preventScroll: true });
  move(trace, event.key);
});
