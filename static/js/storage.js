// Keeps typed text in the browser, so that it outlives its tab. A lab's computers are shared and the text may hold
// a key, so it is encrypted with a secret that only its author's pages carry. TweetNaCl does that, because the
// browser's own crypto.subtle is missing on plain HTTP. A study's participant has no login, and keeps ticks in the tab.

const KEPT_FOR_MS = 30 * 24 * 3600 * 1000;

const typedText = (() => {
  const { draftKey } = document.body.dataset;
  const storage = draftKey ? localStorage : sessionStorage;
  const secret = Uint8Array.from((draftKey ?? "0".repeat(64)).match(/../g), (pair) => parseInt(pair, 16));
  const toBytes = (text) => new TextEncoder().encode(text);
  const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const fromBase64 = (text) => Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
  const digest = (name) => toBase64(nacl.hash(toBytes(`${draftKey}:${name}`)).slice(0, 12));
  const owner = digest("");
  const newId = () => toBase64(nacl.randomBytes(9));
  // A duplicated tab starts with a copy of sessionStorage. It finds the id still in use there, and takes a new one.
  const inherited = sessionStorage.getItem("tab");
  const tab = inherited && !sessionStorage.getItem("tab-in-use") ? inherited : newId();
  const claimTab = () => Object.assign(sessionStorage, { tab, "tab-in-use": "yes" });
  claimTab();
  window.addEventListener("pageshow", claimTab);
  window.addEventListener("pagehide", () => sessionStorage.removeItem("tab-in-use"));

  const entries = (start) => Object.keys(storage).filter((entry) => entry.startsWith(start));
  const savedAt = (entry) => parseInt(storage.getItem(entry), 10);
  const startOf = (name) => `typed:${owner}:${digest(name)}:`;
  // Each tab has an entry of its own, so that two tabs on one form don't overwrite each other.
  const entryOf = (name) => startOf(name) + tab;

  function put(name, value) {
    const nonce = nacl.randomBytes(nacl.secretbox.nonceLength);
    const box = nacl.secretbox(toBytes(JSON.stringify(value)), nonce, secret);
    storage.setItem(entryOf(name), [Date.now(), toBase64(nonce), toBase64(box)].join(" "));
  }

  function read(entry) {
    const stored = storage.getItem(entry);
    if (!stored) return null;
    const [nonce, box] = stored.split(" ").slice(1).map(fromBase64);
    const opened = nacl.secretbox.open(box, nonce, secret);
    return opened && JSON.parse(new TextDecoder().decode(opened));
  }

  function move(from, to) {
    const stored = storage.getItem(from);
    if (from === to || !stored) return;
    storage.setItem(to, stored);
    storage.removeItem(from);
  }

  const newestFirst = (name) => entries(startOf(name)).sort((one, other) => savedAt(other) - savedAt(one));

  // This tab's value, else that of the tab it came from, else the newest of another tab. It then becomes this tab's.
  function take(name) {
    const found = newestFirst(name);
    const entry = [entryOf(name), startOf(name) + inherited].find((each) => found.includes(each)) ?? found[0];
    if (entry) move(entry, entryOf(name));
    return read(entryOf(name));
  }

  // The texts that other tabs hold or have left, where they differ from this tab's.
  function others(name) {
    const own = read(entryOf(name));
    return [...new Set(newestFirst(name).map(read))].filter((text) => text && text !== own);
  }

  // Makes one of those this tab's. What the tab had becomes one of the others.
  function switchTo(name, text) {
    const own = entryOf(name);
    const holding = (wanted) => newestFirst(name).find((entry) => entry !== own && read(entry) === wanted);
    if (!holding(read(own))) move(own, startOf(name) + newId());
    move(holding(text), own);
  }

  for (const entry of entries("typed:")) {
    if (Date.now() - savedAt(entry) > KEPT_FOR_MS) storage.removeItem(entry);
  }
  return {
    owner: draftKey && owner,
    entryOf,
    put,
    take,
    own: (name) => read(entryOf(name)),
    others,
    switchTo,
    drop: (name) => storage.removeItem(entryOf(name)),
    dropAll: () => entries(`typed:${owner}:`).forEach((entry) => storage.removeItem(entry)),
  };
})();

function stopDrafts({ forget }) {
  document.dispatchEvent(new CustomEvent("drafts:stop", { detail: { forget } }));
  if (forget) typedText.dropAll();
}

// Any tab may show a key. So all of a person's tabs leave when they log out, or when someone else logs in.
if (typedText.owner) {
  localStorage.setItem("user", typedText.owner);
  document.addEventListener("submit", (event) => {
    if (!event.target.matches("[data-forget-drafts]") || event.defaultPrevented) return;
    stopDrafts({ forget: true });
    localStorage.removeItem("user");
  });
  window.addEventListener("storage", ({ key, newValue }) => {
    if (key !== "user" || newValue === typedText.owner) return;
    stopDrafts({ forget: newValue === null });
    document.body.hidden = true;
    location.replace(document.body.dataset.login);
  });
}
