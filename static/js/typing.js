// Tells the timesheet that someone is typing in a form that has data-typing: at most once a minute, and without the text.

let typingReportedAt = -Infinity;

document.addEventListener("input", ({ target, isTrusted }) => {
  const address = target.form?.dataset.typing;
  if (!address || !isTrusted || Math.abs(Date.now() - typingReportedAt) < 60_000) return;
  typingReportedAt = Date.now();
  const request = { method: "POST", headers: { "X-CSRFToken": csrfToken() ?? "" }, redirect: "manual" };
  fetch(address, request).catch(() => {}); // not worth interrupting the writer for
});
