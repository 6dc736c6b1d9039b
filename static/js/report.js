// In a report that stands alone, opens the answers behind a cell. Every text goes in as text.

const PAGE_SIZE = 20;
const { answers, labels } = JSON.parse(document.getElementById("records").textContent);
const dialog = document.getElementById("opened");
const more = dialog.querySelector("[data-more]");
const list = dialog.querySelector("[data-list]");
let found = [];

function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children);
  return made;
}

function card(answer) {
  const tags = answer.tags.map((tag) => element("span", "tag", tag));
  const outcome = element("span", `tag ${answer.tone}`, answer.outcome);
  const texts = answer.texts.map(([label, text, open]) =>
    Object.assign(element("details", "", element("summary", "", label), element("pre", "", text)), { open }),
  );
  return element(
    "article",
    "card answer",
    element("p", "row", outcome, ...tags, element("code", "", answer.id)),
    element("p", "question", answer.question),
    element("p", "", answer.facts),
    ...texts,
  );
}

function showMore() {
  list.append(...found.slice(list.children.length, list.children.length + PAGE_SIZE).map(card));
  more.hidden = list.children.length >= found.length;
}

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#answers?"]');
  if (!link) return;
  event.preventDefault();
  const wanted = [...new URLSearchParams(link.hash.split("?")[1])].map((pair) => pair.join("="));
  found = answers.filter((answer) => wanted.every((facet) => answer.facets.includes(facet)));
  dialog.querySelector("[data-count]").textContent = found.length;
  dialog.querySelector("[data-facets]").replaceChildren(...wanted.map((facet) => element("span", "tag", labels[facet])));
  list.replaceChildren();
  showMore();
  openDialog(dialog);
  dialog.scrollTop = 0;
});
more.addEventListener("click", showMore);
