// Opens and closes a <dialog>. Safari before 15.4 knows no such element, so there a class makes it look like one.

function openDialog(dialog) {
  if (dialog.showModal) return dialog.showModal();
  dialog.classList.add("imitated");
  dialog.setAttribute("open", "");
  (dialog.querySelector("[autofocus]") ?? dialog.querySelector("button")).focus();
}

function closeDialog(dialog) {
  if (dialog.close) dialog.close();
  else dialog.removeAttribute("open");
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches('dialog.imitated [method="dialog"]')) return;
  event.preventDefault();
  closeDialog(event.target.closest("dialog"));
});
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") document.querySelectorAll("dialog.imitated[open]").forEach(closeDialog);
});
