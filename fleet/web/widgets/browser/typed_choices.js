// Makes the text in a field with suggestions its value when the field is left. Quasar would drop
// the text unless Enter was pressed, and the form would then act on something that it never showed.

let typing = null;

function isSuggesting(input) {
  return input.matches?.(".q-select input") && mounted_app.elements[parseHtmlId(input.id)]?.tag === "nicegui-select";
}

function setTyping(input) {
  if (typing) delete typing.dataset.typed;
  typing = input;
  if (typing) typing.dataset.typed = "yes";
}

function take() {
  const input = typing;
  setTyping(null);
  if (!input?.isConnected) return;
  const { props } = mounted_app.elements[parseHtmlId(input.id)];
  const select = getElement(input);
  const text = input.value.trim();
  const holding = props.options.filter(({ label }) => String(label).toLowerCase().includes(text.toLowerCase()));
  let choice = holding.find(({ label }) => String(label) === text);
  if (props["new-value-mode"]) choice ??= text;
  else if (holding.length === 1) choice = holding[0];
  if (text && choice) {
    select.$refs.qRef.add(choice, true);
    if (props.multiple) select.$refs.qRef.updateInputValue("", true, true);
    return;
  }
  if (!props.multiple) select.forwardModelValue(null);
  if (text) Quasar.Notify.create(`“${text}” is not one of the choices.`);
}

function onKey({ target, key }) {
  if (!isSuggesting(target)) return;
  const isSingle = target.closest(".q-select--single");
  // Quasar itself takes the text on Enter, and gives it up on Escape.
  if (key === "Enter" || key === "Escape") setTyping(null);
  else if (key === "Tab" && !isSingle) take();
  else if (isSingle && (key === "ArrowDown" || key === "ArrowUp")) setTyping(target);
}

export function takeTypedChoices() {
  const on = (type, handler) => addEventListener(type, handler, { capture: true });
  const isWithin = (element) => element?.closest?.(".q-menu") || typing?.closest(".q-select").contains(element);
  on("input", ({ target }) => isSuggesting(target) && setTyping(target));
  on("keydown", onKey);
  on("click", ({ target }) => target.closest?.("[role=option]") && setTyping(null));
  on("pointerdown", ({ target }) => isWithin(target) || take());
  on("focusout", ({ target, relatedTarget }) => {
    const onlyTheWindowWasLeft = document.activeElement === target;
    if (target === typing && !onlyTheWindowWasLeft && !isWithin(relatedTarget)) take();
  });
}
