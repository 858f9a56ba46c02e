// Carries the open dialogs over a reload, which is what a restart of the server causes.
import { mayStore, nameOf } from "browser_store";
import { typeOf, waiting } from "event_queue";

function* descendants(id) {
  for (const child of mounted_app.elements[id]?.children ?? []) {
    if (mounted_app.elements[child]) yield child;
    yield* descendants(child);
  }
}

// Return what a field shows: its text, its tick, or the labels of its chosen options.
function shown(id) {
  const { tag, props } = mounted_app.elements[id];
  const control = getHtmlElement(id);
  const unsent = waiting.findLast((event) => event.id === id && typeOf(event) === "update:modelValue");
  const value = unsent ? JSON.parse(unsent.args[0]) : props["model-value"];
  if (tag !== "nicegui-select") return control?.matches("input, textarea") ? control.value : value;
  const labels = [value ?? []].flat().map((option) => String(option.label ?? option));
  if (!control?.dataset.typed || !control.value) return labels;
  return props.multiple ? [...labels, control.value] : [control.value];
}

function fieldsOf(dialog) {
  return [...descendants(dialog)].flatMap((id) => {
    const { props, text, class: classes } = mounted_app.elements[id];
    const label = props.label ?? text;
    const isSecret = classes.includes("secret") || props.type === "password";
    return "loopback" in props && label && !isSecret ? [[label, shown(id) ?? null]] : [];
  });
}

export function keepForms() {
  if (!mayStore()) return;
  const forms = Object.entries(mounted_app.elements)
    .filter(([, { props }]) => props["data-form"] && props["model-value"])
    .map(([id, { props }]) => ({ ...JSON.parse(props["data-form"]), fields: fieldsOf(id) }));
  const lostPress = waiting.some((event) => typeOf(event) === "click") && !socket.connected;
  if (forms.length || lostPress) {
    sessionStorage.setItem(nameOf("forms"), JSON.stringify({ path: location.pathname, forms, lostPress }));
  }
}

// Return what was kept if this is the same page loaded again, and forget it in any case.
export function takeForms() {
  const kept = JSON.parse(sessionStorage.getItem(nameOf("forms")));
  sessionStorage.removeItem(nameOf("forms"));
  const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  return reloaded && kept?.path === location.pathname ? kept : null;
}
