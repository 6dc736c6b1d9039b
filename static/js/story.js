// The workbench's story: quoting from it, following the current item's evidence, and keeping it in view on a phone.

function scrollStory(direction) {
  const pane = document.querySelector(".reading");
  const scrolled = pane.scrollHeight > pane.clientHeight ? pane : document.scrollingElement;
  scrolled.scrollBy({ top: direction * scrolled.clientHeight * 0.6 });
}

// The part of the selection that lies in the story.
function selectedWords() {
  const story = document.querySelector(".story");
  const selection = getSelection();
  if (!story || !selection.rangeCount || !selection.getRangeAt(0).intersectsNode(story)) return "";
  const range = selection.getRangeAt(0).cloneRange();
  if (!story.contains(range.startContainer)) range.setStart(story, 0);
  if (!story.contains(range.endContainer)) range.setEnd(story, story.childNodes.length);
  const copy = range.cloneContents();
  for (const paragraph of copy.querySelectorAll("p")) paragraph.append(" ");
  return copy.textContent.trim();
}

function offerQuote() {
  const button = document.querySelector("[data-quote]");
  if (button) button.hidden = !(selectedWords() && currentTextField());
}

function quote() {
  const field = currentTextField();
  const words = selectedWords();
  if (!field || !words) return;
  getSelection().removeAllRanges();
  field.focus();
  const at = field.dataset.visited ? field.selectionEnd : field.value.length;
  field.setRangeText(`“${words}”`, at, at, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("selectionchange", offerQuote);
document.addEventListener("focusout", ({ target }) => {
  if (target.matches("textarea")) target.dataset.visited = "yes";
});
// Pressing the button would otherwise drop the selection.
document.addEventListener("mousedown", (event) => {
  if (event.target.matches("[data-quote]")) event.preventDefault();
});
document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-quote]")) quote();
  if (target.matches("[data-pin]")) target.setAttribute("aria-pressed", target.closest(".bench, .taking").classList.toggle("pinned"));
});

document.addEventListener("workbench:step", ({ detail: number }) => {
  for (const mark of document.querySelectorAll("[data-evidence]")) {
    mark.classList.toggle("current", mark.dataset.evidence.split(" ").includes(String(number)));
  }
  // Only the pane scrolls: scrollIntoView would move the page too.
  const pane = document.querySelector(".reading");
  const first = pane.querySelector("mark.current")?.getBoundingClientRect();
  const frame = pane.getBoundingClientRect();
  if (first && (first.top < frame.top || first.bottom > frame.bottom)) pane.scrollBy({ top: first.top - frame.top - 40 });
  offerQuote();
});
