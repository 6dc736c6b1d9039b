// Plays an episode as a solver meets it, from the turns on the page: stored ones, and forms as they are typed.

const playDialog = document.getElementById("play");
const letterAt = (place) => String.fromCharCode(65 + place);
const copyOf = (name) => playDialog.querySelector(`[data-for="${name}"]`).content.firstElementChild.cloneNode(true);

function storedTurn(part) {
  const turn = JSON.parse(part.querySelector("script").textContent);
  const reactsToEach = turn.reactions.length > 1;
  const options = turn.options.map((text, place) => ({
    text,
    right: turn.answer.includes(letterAt(place)),
    reaction: reactsToEach ? turn.reactions[place] : null,
  }));
  return { ...turn, options, several: "several" in part.dataset, reaction: turn.reactions[0] };
}

function typedTurn(part) {
  const typed = (name) => part.querySelector(`[name="${name}"], [name$="-${name}"]`).value.trim();
  const has = (trait) => part.querySelector(".item-fields").dataset.chosen.split(" ").includes(trait);
  const rows = has("has_options") ? part.querySelectorAll(`${has("is_yes_no") ? ".for-yes-no" : ".for-choice"} tbody tr`) : [];
  const options = Array.from(rows, (row) => ({
    text: has("is_yes_no") ? row.querySelector(".tick span").textContent : row.querySelector("textarea").value.trim(),
    right: row.querySelector("input").checked,
    reaction: has("reacts_to_each_option") ? row.querySelector(".for-each-option textarea").value.trim() : null,
  }));
  return {
    ...Object.fromEntries(["event", "question", "reaction", "reference"].map((name) => [name, typed(name)])),
    options: options.filter((option) => option.text),
    several: has("allows_several"),
  };
}

function showTurn(turn, number, goOn) {
  const card = copyOf("turn");
  const find = (selector) => card.querySelector(selector);
  find(".turn-number").textContent = playDialog.dataset.turnLabel.replace("#", number);
  Object.assign(find(".event"), { textContent: turn.event, hidden: !turn.event });
  find(".question").textContent = turn.question;
  find("textarea").hidden = turn.options.length > 0;
  const boxes = turn.options.map((option, place) => {
    const label = find(".options").appendChild(copyOf("option"));
    label.querySelector("b").textContent = letterAt(place);
    label.querySelector(".text").textContent = option.text;
    return Object.assign(label.querySelector("input"), { type: turn.several ? "checkbox" : "radio", name: `played-${number}` });
  });
  const chosen = () => turn.options[boxes.findIndex((box) => box.checked)];
  card.addEventListener("input", () => (find("[data-answer]").disabled = !chosen() && !find("textarea").value.trim()));
  find("[data-answer]").addEventListener("click", () => {
    const reaction = chosen()?.reaction ?? turn.reaction;
    Object.assign(find(".reaction"), { textContent: reaction || playDialog.dataset.noReaction, hidden: false });
    find("fieldset").disabled = find("[data-answer]").hidden = true;
    find("[data-go-on]").hidden = false;
    find("[data-go-on]").focus();
  });
  find("[data-go-on]").addEventListener("click", () => {
    find("[data-go-on]").parentElement.hidden = true;
    goOn();
  });
  const key = turn.options.flatMap((option, place) => (option.right ? [`${letterAt(place)}. ${option.text}`] : []));
  find("[data-shown-at-end]").lastElementChild.textContent = key.join("\n") || turn.reference;
  return card;
}

function play() {
  const parts = [...document.querySelectorAll("[data-turn]")].filter((part) => !part.hidden || part.querySelector("script"));
  const turns = parts.map((part) => (part.querySelector("script") ? storedTurn(part) : typedTurn(part)));
  const [story, played] = [document.querySelector('[name="story"]'), playDialog.querySelector("[data-played]")];
  if (story) playDialog.querySelector(".story").textContent = story.value;

  function reach(place) {
    const next = turns[place] ? showTurn(turns[place], place + 1, () => reach(place + 1)) : copyOf("end");
    played.append(next);
    for (const key of played.querySelectorAll("[data-shown-at-end]")) key.hidden = Boolean(turns[place]);
    next.focus({ preventScroll: true });
    playDialog.scrollTop = place ? playDialog.scrollTop + next.getBoundingClientRect().top - innerHeight / 3 : 0;
  }

  played.replaceChildren();
  if (!playDialog.hasAttribute("open")) openDialog(playDialog);
  reach(0);
}

document.addEventListener("click", ({ target }) => target.matches("[data-play]") && play());
