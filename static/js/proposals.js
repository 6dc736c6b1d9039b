// A field for a proposed text starts empty, which keeps the present text. Using it copies that text in, to be changed.

function presentText(field) {
  return field.dataset.present === "story" ? field.closest("[data-story]").dataset.story : field.placeholder;
}

document.addEventListener("focusin", ({ target }) => {
  if (!target.matches("[data-present]") || target.value) return;
  target.value = presentText(target);
  fitText(target);
});
