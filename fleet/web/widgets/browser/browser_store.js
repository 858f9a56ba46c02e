// What the pages keep in the browser belongs to the key that is signed in, and to no other.
//
// A cookie names that key. Signing out deletes the cookie, which stops every tab from storing
// more, and the sign-in page then removes what was stored.

const PREFIX = "evalfleet ";
const COOKIE_SECONDS = 400 * 24 * 3600;
let owner = "";

// Begin to store for this key, and remove what any other has left.
export function claim(key) {
  owner = key;
  const secure = location.protocol === "https:" ? "; secure" : "";
  document.cookie = `evalfleet_owner=${owner}; path=/; max-age=${COOKIE_SECONDS}; samesite=lax${secure}`;
  for (const storage of [localStorage, sessionStorage]) {
    for (const name of Object.keys(storage)) {
      if (name.startsWith(PREFIX) && !name.startsWith(nameOf(""))) storage.removeItem(name);
    }
  }
}

export function nameOf(what) {
  return `${PREFIX}${owner} ${what}`;
}

export function mayStore() {
  return document.cookie.split("; ").includes(`evalfleet_owner=${owner}`);
}

// Have the form that signs out ask first if that would remove a draft.
export function askBeforeSigningOut(event) {
  const drafts = Object.keys(localStorage).filter((name) => name.startsWith(nameOf("draft ")));
  if (event.target.getAttribute("action") !== "/sign-out" || !drafts.length) return;
  event.preventDefault();
  const count = drafts.length === 1 ? "a draft" : `${drafts.length} drafts`;
  const look = { noCaps: true, unelevated: true };
  Quasar.Dialog.create({
    title: "Sign out?",
    message: `This browser has ${count} that you have not deployed. Signing out removes every draft.`,
    class: "card",
    ok: { ...look, label: "Discard and sign out", color: "primary" },
    cancel: { ...look, label: "Stay signed in", flat: true, color: "", class: "quiet" },
    focus: "cancel",
  }).onOk(() => event.target.submit());
}
