// An episode's conversation grows downwards, so each new turn opens at the reaction that led to it.

function showLatestTurn() {
  const latest = document.querySelector("[data-latest]");
  if (!latest || document.querySelector("#round .fault")) return;
  // After the stage's own scrolling, which is asked for first.
  requestAnimationFrame(() => {
    const pinned = document.querySelector(".pinned > .story-pane");
    scrollBy({ top: latest.getBoundingClientRect().top - (pinned?.offsetHeight ?? 0) - 16 });
  });
}

// Each turn replaces the whole round, and a story that was kept in view should stay there.
let pinnedAt = null;

document.addEventListener("htmx:beforeSwap", () => {
  pinnedAt = document.querySelector(".pinned [data-turn]")?.form.action;
});
document.addEventListener("htmx:afterSwap", () => {
  const sameEpisode = pinnedAt && document.querySelector(".bench:not(.pinned) [data-turn]")?.form.action === pinnedAt;
  if (sameEpisode) document.querySelector("[data-pin]").click();
});
document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "round" && showLatestTurn());
document.addEventListener("DOMContentLoaded", showLatestTurn);
