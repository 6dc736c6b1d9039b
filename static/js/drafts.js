// Keeps what is typed into a form[data-draft] for as long as the tab lives, so that a reload or an expired
// login loses nothing. The name holds the stage or revision, so a submitted draft is never filled in again.

const DRAFT_PREFIX = "draft:";

function draftFields(form) {
  return [...form.elements].filter((field) => field.name && !["hidden", "submit", "file"].includes(field.type));
}

function isTick(field) {
  return field.type === "checkbox" || field.type === "radio";
}

function typedIn(form) {
  return JSON.stringify(
    draftFields(form).filter((field) => !isTick(field) || field.checked).map((field) => [field.name, field.value]),
  );
}

function restoreDraft(form) {
  const saved = sessionStorage.getItem(DRAFT_PREFIX + form.dataset.draft);
  if (!saved || "filled" in form.dataset || saved === typedIn(form)) return;
  const pairs = JSON.parse(saved);
  for (const field of draftFields(form)) {
    const values = pairs.filter(([name]) => name === field.name).map(([, value]) => value);
    if (isTick(field)) field.checked = values.includes(field.value);
    else if (values.length) field.value = values[0];
  }
  showNotice(document.body.dataset.restored, "");
}

document.addEventListener("input", (event) => {
  const form = event.target.closest("form[data-draft]");
  if (form) sessionStorage.setItem(DRAFT_PREFIX + form.dataset.draft, typedIn(form));
});
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const { elt: form, xhr } = event.detail;
  const toLogin = xhr.getResponseHeader("HX-Redirect")?.includes("next=");
  if (form.dataset.draft && xhr.status === 200 && !toLogin) sessionStorage.removeItem(DRAFT_PREFIX + form.dataset.draft);
});
document.addEventListener("submit", (event) => {
  if (event.target.matches("[data-forget-drafts]")) sessionStorage.clear();
});
document.querySelectorAll("form[data-draft]").forEach(restoreDraft);
