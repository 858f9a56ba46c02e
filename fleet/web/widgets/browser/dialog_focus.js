// Gives a dialog the keyboard's focus as it opens, and gives that back when it has closed.

const CONTROLS = "button, a[href], input, [tabindex='0']";

// Describe a control so that its successor is found if its part of the page is drawn anew.
function describe(control) {
  const row = control.closest("tr")?.querySelector("td :first-child, td")?.firstChild?.textContent;
  return `${row} ${control.ariaLabel ?? control.textContent}`;
}

export function followDialogs() {
  const openers = new Map();
  let last = null;
  let returned = null;

  const remember = ({ target }) => {
    // A menu's item is gone by the time its dialog closes, so the menu's button stands for it.
    const control = target.closest?.(CONTROLS);
    if (control && !control.closest(".q-menu")) last = control;
    if (control !== returned?.control) returned = null;
  };
  addEventListener("focusin", remember);
  addEventListener("pointerdown", (event) => {
    remember(event);
    returned = null;
  });

  new MutationObserver(() => {
    for (const card of document.querySelectorAll(".dialog-card")) {
      if (openers.has(card)) continue;
      openers.set(card, last && { control: last, words: describe(last) });
      if (!card.contains(document.activeElement)) (card.querySelector("[data-autofocus]") ?? card).focus();
    }
    for (const [card, opener] of openers) {
      if (card.isConnected) continue;
      openers.delete(card);
      returned = opener;
    }
    if (returned && document.activeElement === document.body) {
      if (!returned.control.isConnected) {
        const successor = [...document.querySelectorAll(CONTROLS)].find((each) => describe(each) === returned.words);
        if (!successor) return void (returned = null);
        returned.control = successor;
      }
      returned.control.focus({ preventScroll: true });
    }
  }).observe(document.body, { childList: true, subtree: true });
}
