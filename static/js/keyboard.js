// The workbench by keyboard. A control names its key in data-key, which is also the hint that it shows.
// One [data-step] is current, and only its controls and those outside every step answer to their keys.

const TEXT_FIELDS = 'textarea, select, input:not([type="radio"], [type="checkbox"]), [contenteditable]';

function steps() {
  return [...document.querySelectorAll("[data-step]")];
}

function currentStep() {
  return document.querySelector("[data-step].current");
}

function currentTextField() {
  return currentStep()?.closest(".card").querySelector("textarea");
}

function makeCurrent(step) {
  if (!step || step === currentStep()) return;
  currentStep()?.classList.remove("current");
  step.classList.add("current");
  document.dispatchEvent(new CustomEvent("workbench:step", { detail: steps().indexOf(step) + 1 }));
}

function move(by) {
  const step = steps()[steps().indexOf(currentStep()) + by];
  if (!step) return;
  const toWrite = step.querySelector("[data-write-first]");
  (by > 0 && toWrite && !toWrite.value ? toWrite : step).focus({ preventScroll: true });
  makeCurrent(step);
  step.scrollIntoView({ block: "start" });
}

function keyName(event) {
  const name = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  if (event.ctrlKey || event.metaKey) return `Ctrl+${event.shiftKey ? "Shift+" : ""}${name}`;
  return name;
}

function controlFor(key) {
  return [...document.querySelectorAll("#round [data-key]")].find(
    (control) =>
      control.dataset.key === key &&
      control.getClientRects().length &&
      [null, currentStep()].includes(control.closest("[data-step]")),
  );
}

function isAnswered(step) {
  const filled = (field) => (isTick(field) ? field.checked : field.value.trim());
  const needed = [...step.querySelectorAll('[name^="answer-"], [name^="matched-"]')];
  return !needed.length || needed.some(filled);
}

function operate(control) {
  const field = control.control;
  if (field?.matches("textarea")) return field.focus();
  (field ?? control).click();
  if (control.dataset.then === "write") return currentTextField().focus();
  if (field) (control.closest(".card").querySelector("textarea") ?? control).scrollIntoView({ block: "nearest" });
  if (control.dataset.then === "next" && isAnswered(currentStep())) move(1);
}

const MOVES = { J: () => move(1), K: () => move(-1), ",": () => scrollStory(-1), ".": () => scrollStory(1) };

document.addEventListener("keydown", (event) => {
  if (isComposing(event) || event.altKey || !event.key) return;
  const key = keyName(event);
  const dialog = document.querySelector("dialog[open]");
  if (dialog) {
    const typing = event.target.matches(TEXT_FIELDS);
    if (typing && key === "Ctrl+Enter" && !event.repeat) event.target.form?.querySelector("button.main")?.click();
    if (!typing && !event.repeat && controlFor(key)?.dataset.opens === dialog.id) closeDialog(dialog);
  } else if (event.target.matches(TEXT_FIELDS)) {
    if (key === "Escape") currentStep()?.focus({ preventScroll: true });
    // Only the field's own form: the reason for a skip must not submit the stage.
    const submit = key.startsWith("Ctrl+") && controlFor(key);
    if (submit && submit.form === event.target.form && !event.repeat) {
      event.preventDefault();
      submit.click();
    }
  } else if (key in MOVES) {
    event.preventDefault();
    MOVES[key]();
  } else if (controlFor(key)) {
    event.preventDefault();
    // A key that is held down must not pass item after item.
    if (!event.repeat) operate(controlFor(key));
  }
});

document.addEventListener("focusin", ({ target }) => makeCurrent(target.closest("[data-step]")));
document.addEventListener("click", ({ target }) => {
  makeCurrent(target.closest("[data-step]"));
  const dialog = document.getElementById(target.closest("[data-opens]")?.dataset.opens);
  if (!dialog) return;
  // Until the new one arrives, it would hold the form of the round in which it was last opened.
  dialog.querySelector("#asking")?.replaceChildren();
  openDialog(dialog);
  dialog.dispatchEvent(new Event("opened"));
});

function beginStage() {
  if (currentStep()) return;
  const step = document.querySelector("[data-step] .fault")?.closest("[data-step]") ?? steps()[0];
  step?.focus({ preventScroll: true });
  makeCurrent(step);
}

// On a phone the story fills the first screen at every stage, so a later stage opens at its own beginning.
function showStage({ target }) {
  const start = target.querySelector("[data-stage-start]");
  const stacked = start && start.getBoundingClientRect().top >= target.querySelector(".story-pane").getBoundingClientRect().bottom;
  if (stacked && !target.querySelector(".fault")) requestAnimationFrame(() => start.scrollIntoView());
}

document.addEventListener("htmx:afterSettle", showStage);
document.addEventListener("htmx:afterSwap", beginStage);
document.addEventListener("DOMContentLoaded", beginStage);
