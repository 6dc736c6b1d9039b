// Saves the workbench's form on the server as it is typed. Only changed fields are sent, so tabs don't undo each other.
// A change also waits in the browser until the server has it, which carries it over a closed tab or a new login.

const SAVE_AFTER_MS = 500;
const RETRY_AFTER_MS = 3000;
const GIVE_UP_AFTER_MS = 10000;

class Autosave {
  constructor(form) {
    this.form = form;
    this.name = `unsaved:${form.dataset.autosave}:${form.dataset.stage}`;
    this.unsaved = typedText.take(this.name) ?? {};
    this.saved = Object.fromEntries(draftFields(form).map(({ name }) => [name, this.valuesOf(name)]));
    this.queue = Promise.resolve();
    for (const [name, change] of Object.entries(this.unsaved)) this.fill(name, change.values);
    showFormState(form);
    if (this.isDirty) this.save();
    else this.showSaved();
  }

  get isDirty() {
    return Object.keys(this.unsaved).length > 0;
  }

  fieldsNamed(name) {
    return draftFields(this.form).filter((field) => field.name === name);
  }

  valuesOf(name) {
    return this.fieldsNamed(name).filter((field) => !isTick(field) || field.checked).map((field) => field.value);
  }

  fill(name, values) {
    for (const field of this.fieldsNamed(name)) {
      if (isTick(field)) field.checked = values.includes(field.value);
      else if (field.value !== values.join("")) field.value = values.join("");
    }
  }

  show(state, why = "") {
    this.state = state;
    this.form.querySelector("[data-why]").textContent = why;
    for (const each of this.form.querySelectorAll("[data-when]")) each.hidden = each.dataset.when !== state;
  }

  showSaved() {
    this.show(Object.values(this.saved).flat().some(Boolean) ? "saved" : "empty");
  }

  keep() {
    if (this.isDirty) typedText.put(this.name, this.unsaved);
    else typedText.drop(this.name);
  }

  changed(field) {
    if (this.closed) return;
    const { name } = field;
    const replaces = isTick(field) ? null : (this.unsaved[name]?.replaces ?? [...this.saved[name]]);
    this.unsaved[name] = { values: this.valuesOf(name), replaces };
    this.keep();
    if (["empty", "saved"].includes(this.state)) this.show("saving");
    this.saveIn(SAVE_AFTER_MS);
  }

  saveIn(delay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), delay);
  }

  // One request at a time. With no change to send, it fetches what other tabs have saved.
  save() {
    clearTimeout(this.timer);
    this.queue = this.queue.then(() => this.closed || this.exchange());
    return this.queue;
  }

  async exchange() {
    const sent = { ...this.unsaved };
    const body = new URLSearchParams({ stage: this.form.dataset.stage, changes: JSON.stringify(sent) });
    // The server may store this and its reply be lost. The next try must not take it for another tab's words.
    for (const { values, replaces } of Object.values(sent)) {
      if (replaces && !replaces.includes(values[0])) replaces.push(values[0]);
    }
    this.keep();
    const reply = await this.post(body);
    if (this.closed) return;
    if (reply.fields) return this.accept(sent, reply.fields);
    if (reply.status === 409 && !this.isDirty && !this.form.matches(".htmx-request")) return location.reload();
    if (reply.detail) return this.show("refused", reply.detail);
    if (!this.isDirty) return;
    this.show(reply.loggedOut ? "logged-out" : "offline");
    this.saveIn(RETRY_AFTER_MS);
  }

  async post(body) {
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), GIVE_UP_AFTER_MS);
    try {
      const response = await fetch(this.form.dataset.autosave, {
        method: "POST",
        body,
        headers: { "X-CSRFToken": csrfToken() ?? "" },
        redirect: "manual",
        keepalive: body.toString().length < 60000, // outlives a closing tab, but only up to 64 KiB
        signal: giveUp.signal,
      });
      if (response.headers.get("Content-Type")?.includes("json")) return { status: response.status, ...(await response.json()) };
      return { loggedOut: response.type === "opaqueredirect" || response.status === 403 };
    } catch {
      return {};
    } finally {
      clearTimeout(timer);
    }
  }

  accept(sent, fields) {
    for (const [name, values] of Object.entries(fields)) {
      if (this.unsaved[name] === sent[name]) {
        delete this.unsaved[name];
        this.fill(name, values);
        this.saved[name] = values;
      }
    }
    this.keep();
    showFormState(this.form);
    hideOffline();
    if (this.isDirty) this.show("saving");
    else this.showSaved();
  }

  // By field, the earlier texts that this tab has seen and changed. A submission may replace these, and no others.
  get replaced() {
    return Object.fromEntries(Object.entries(this.unsaved).map(([name, { replaces }]) => [name, replaces ?? []]));
  }

  close({ forget }) {
    this.closed = true;
    clearTimeout(this.timer);
    if (!forget) return;
    this.unsaved = {};
    this.keep();
  }
}

let autosave = null;

function watchForm() {
  const form = document.querySelector("form[data-autosave]");
  if (form === autosave?.form) return;
  // A refused submission brings the same stage back, and its unsaved changes with it.
  const sameStage = ["autosave", "stage"].every((name) => form?.dataset[name] === autosave?.form.dataset[name]);
  autosave?.close({ forget: !sameStage });
  autosave = form && new Autosave(form);
}

document.addEventListener("input", ({ target }) => {
  if (target.form && target.form === autosave?.form) autosave.changed(target);
});
document.addEventListener("htmx:afterSwap", watchForm);
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  const leavesTo = detail.xhr.getResponseHeader("HX-Redirect");
  if (leavesTo) autosave?.close({ forget: !leavesTo.startsWith(document.body.dataset.login) });
});
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt === autosave?.form && autosave.form.elements.draft_seen) detail.parameters.replaces = JSON.stringify(autosave.replaced);
});
document.addEventListener("drafts:stop", ({ detail }) => autosave?.close(detail));
document.addEventListener("visibilitychange", () => {
  if (!document.hidden || autosave?.isDirty) autosave?.save();
});
for (const name of ["focus", "online"]) window.addEventListener(name, () => autosave?.save());
window.addEventListener("blur", () => autosave?.isDirty && autosave.save());
// A new tab took the unsaved changes, and will send them. Sending them from here too marks the words as seen.
window.addEventListener("storage", ({ key, newValue }) => {
  if (autosave && newValue === null && key === typedText.entryOf(autosave.name)) autosave.save();
});
window.addEventListener("beforeunload", (event) => {
  if (autosave?.state === "offline" && autosave.isDirty && !autosave.closed) event.preventDefault();
});

// Logging out forgets what is unsaved, so save it first. With no connection the logout would fail as well.
document.addEventListener(
  "submit",
  async (event) => {
    if (!event.target.matches("[data-forget-drafts]") || !autosave?.isDirty) return;
    event.preventDefault();
    await autosave.save();
    if (autosave.state === "offline") return showOffline();
    autosave.close({ forget: true });
    setTimeout(() => event.target.querySelector("button").click());
  },
  { capture: true },
);
watchForm();
