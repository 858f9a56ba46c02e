// Marks the searched text in a conversation, scrolls to a passage, and lets keys move among findings.
// The browser paints the marks, so however many there are, they add no element to the page.
(() => {
  const SEARCHED = ".said, .code, .passage-name, .agent";
  const MOST = 5000;

  function* matchesIn(element) {
    const search = document.querySelector(".passages")?.dataset.search;
    if (!search) return;
    const pattern = new RegExp(search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    for (let node; (node = texts.nextNode()); ) {
      if (!node.parentElement.closest(SEARCHED)) continue;
      for (const match of node.data.matchAll(pattern)) {
        const range = new Range();
        range.setStart(node, match.index);
        range.setEnd(node, match.index + match[0].length);
        yield range;
      }
    }
  }

  function mark() {
    if (!CSS.highlights) return;
    const marks = new Highlight();
    for (const element of document.querySelectorAll(".passage")) {
      const isCurrent = element.classList.contains("current");
      for (const range of matchesIn(element)) {
        if (marks.size >= (isCurrent ? 2 * MOST : MOST)) break;
        marks.add(range);
      }
    }
    CSS.highlights.set("match", marks);
    const sought = document.querySelector(".current .sought");
    const range = sought && matchesIn(sought).next().value;
    CSS.highlights.set("sought", range ? new Highlight(range) : new Highlight());
  }

  const changes = { subtree: true, childList: true, attributeFilter: ["data-search", "class"] };
  new MutationObserver(mark).observe(document.getElementById("app"), changes);

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !/^[np]$/i.test(event.key)) return;
    if (event.target.closest("input, textarea, .q-dialog")) return;
    const button = document.querySelector(`[aria-keyshortcuts=${event.key.toUpperCase()}]`);
    if (button?.offsetParent) button.click();
  });

  window.scrollToPassage = (id) =>
    requestAnimationFrame(() => {
      const passage = getHtmlElement(id);
      if (!passage) return;
      passage.scrollIntoView({ block: "start" });
      const match = matchesIn(passage.querySelector(".sought") ?? passage).next().value?.getBoundingClientRect();
      if (match?.bottom > innerHeight) scrollBy(0, match.top - innerHeight / 2);
    });
})();
