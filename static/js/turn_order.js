// Adds, removes and moves the turns of an episode's form. Each turn's hidden field has its number, so the order is
// sent and kept like anything typed. A spare turn has no number, and is hidden.

const turnList = document.querySelector("[data-turn-order]");
const numberField = (turn) => turn.querySelector('[type="hidden"][name$="turn"]');
const turnForms = () => [...turnList.children].filter(numberField);
const turnsInUse = () => turnForms().filter((turn) => numberField(turn).value);

function showTurnOrder() {
  const used = turnsInUse().sort((one, other) => numberField(one).value - numberField(other).value);
  if (used.some((turn, place) => turn !== turnsInUse()[place])) turnList.prepend(...used);
  for (const turn of turnForms()) turn.hidden = !used.includes(turn);
  used.forEach((turn, place) => {
    turn.querySelector("h2").textContent = turnList.dataset.turnOrder.replace("#", numberField(turn).value);
    for (const button of turn.querySelectorAll("[data-move]")) button.disabled = !used[place + Number(button.dataset.move)];
    for (const button of turn.querySelectorAll("[data-remove]")) button.disabled = used.length <= turnList.dataset.fewest;
  });
  for (const button of document.querySelectorAll("[data-add-turn]")) button.disabled = used.length === turnForms().length;
  showFormState();
}

function setTurnOrder(turns, focused) {
  for (const turn of turnForms()) numberField(turn).value = turns.indexOf(turn) + 1 || "";
  turnList.prepend(...turns);
  showTurnOrder();
  numberField(focused).dispatchEvent(new Event("input", { bubbles: true }));
  focused.querySelector("h2").focus();
}

function addTurn() {
  const used = turnsInUse();
  const added = turnForms().find((turn) => !used.includes(turn));
  const paradigm = (turn) => turn.querySelector('[name$="paradigm"]');
  if (used.length) paradigm(added).value = paradigm(used[used.length - 1]).value;
  setTurnOrder([...used, added], added);
}

function moveTurn(turn, step) {
  const turns = turnsInUse();
  const place = turns.indexOf(turn);
  turns.splice(place + step, 0, ...turns.splice(place, 1));
  setTurnOrder(turns, turn);
}

function removeTurn(turn, question) {
  if ([...turn.querySelectorAll("textarea")].some((field) => field.value.trim()) && !confirm(question)) return;
  for (const field of turn.querySelectorAll("textarea, select")) field.value = "";
  for (const box of turn.querySelectorAll(":checked")) box.checked = false;
  turn.querySelector('[name$="type"]').checked = true;
  for (const fault of turn.querySelectorAll(".fault")) fault.remove();
  const place = turnsInUse().indexOf(turn);
  const others = turnsInUse().filter((each) => each !== turn);
  setTurnOrder(others, others[Math.max(place - 1, 0)]);
}

if (turnList) {
  const form = turnList.closest("form");
  form.addEventListener("click", ({ target }) => {
    const turn = target.closest("[data-turn]");
    if (target.matches("[data-add-turn]")) addTurn();
    else if (target.matches("[data-move]")) moveTurn(turn, Number(target.dataset.move));
    else if (target.matches("[data-remove]")) removeTurn(turn, target.dataset.remove);
  });
  form.addEventListener("drafts:filled", showTurnOrder);
  showTurnOrder();
}
