// Between a list and the confirmation of a bulk action: Back leads to the list, and a cancel keeps its ticks.

(() => {
  const [CHOSEN, UNCONFIRMED] = ["bulk:chosen", "bulk:unconfirmed"];
  const list = document.getElementById("bulk")?.closest("form");
  const confirmation = document.querySelector("form[data-back]");
  const address = location.pathname + location.search;

  if (confirmation) {
    // This page answers a POST and is never stored, so the browser can't come back to it. The list takes its place.
    history.replaceState(null, "", confirmation.dataset.back.split("#")[0]);
    // Cancel may now differ from this page's address only after the #, which loads nothing.
    window.addEventListener("hashchange", () => location.reload());
    sessionStorage.setItem(UNCONFIRMED, "1");
    confirmation.addEventListener("submit", () => sessionStorage.removeItem(UNCONFIRMED));
  }
  if (!list) return;

  const boxes = Array.from(list.querySelectorAll('[type="checkbox"], [type="radio"]'));
  const nameOf = (box) => `${box.name}=${box.value}`;
  list.addEventListener("submit", () => {
    sessionStorage.setItem(CHOSEN, JSON.stringify({ address, ticked: boxes.filter((box) => box.checked).map(nameOf) }));
  });
  const chosen = JSON.parse(sessionStorage.getItem(CHOSEN));
  if (sessionStorage.getItem(UNCONFIRMED) && chosen?.address === address) {
    for (const box of boxes) box.checked = chosen.ticked.includes(nameOf(box));
  }
  sessionStorage.removeItem(UNCONFIRMED);
})();
