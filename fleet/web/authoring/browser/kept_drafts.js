// Keeps drafts in the browser, so that no reload, restart or second tab can lose one.
//
// A tab's own draft is in sessionStorage, which no other tab can write. A copy in localStorage,
// under a name that only this load of the page uses, outlives the tab and is offered to others.
import { mayStore, nameOf } from "browser_store";

function read(storage, name) {
  try {
    const kept = JSON.parse(storage.getItem(name));
    return kept?.fields ? kept : null;
  } catch {
    return null;
  }
}

export class KeptDrafts {
  // `place` tells apart the evals of which new versions are written.
  constructor(place) {
    this.name = nameOf(`draft ${place}`);
    this.copyName = `${this.name} ${Date.now()}-${Math.random().toString(36).slice(2)}`;
  }

  // Return the draft that this tab had before it was loaded again, if any.
  own() {
    return read(sessionStorage, this.name);
  }

  // Return the drafts of other tabs and earlier visits, the newest first.
  others() {
    return Object.keys(localStorage)
      .filter((name) => `${name} `.startsWith(`${this.name} `) && name !== this.copyName)
      .map((name) => ({ ...read(localStorage, name), copyName: name }))
      .filter((kept) => kept.fields)
      .sort((a, b) => (b.savedAt ?? 0) - (a.savedAt ?? 0));
  }

  // Store this tab's draft, and tell whether the browser had room for it.
  save(draft) {
    if (!mayStore()) return true; // The author has signed out, perhaps in another tab.
    const kept = { ...draft, copyName: this.copyName, savedAt: Date.now() };
    try {
      sessionStorage.setItem(this.name, JSON.stringify(kept));
      localStorage.setItem(this.copyName, JSON.stringify(kept));
      return true;
    } catch {
      return false;
    }
  }

  // Remove the copy of a draft, unless its tab has written to it since it was read.
  discard(kept) {
    if (read(localStorage, kept.copyName)?.savedAt === kept.savedAt) {
      localStorage.removeItem(kept.copyName);
    }
  }

  // Remove this tab's draft and its copy.
  clear() {
    sessionStorage.removeItem(this.name);
    localStorage.removeItem(this.copyName);
  }
}
