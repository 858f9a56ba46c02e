// Holds back what the server sends while a control is pressed. If the page moved it or drew it anew
// before it was let go, there would be no click.

const CONTROLS = "button, a, label, summary, .q-item, .q-checkbox, .nicegui-echart";

export function holdUpdatesWhilePressed() {
  const take = socket.onevent.bind(socket);
  let held = null;

  function letGo() {
    const packets = held ?? [];
    held = null;
    packets.forEach(take);
  }

  socket.onevent = (packet) => (held ? held.push(packet) : take(packet));
  addEventListener("pointerdown", (event) => event.target.closest(CONTROLS) && (held ??= []), true);
  // The click comes after "pointerup", and before the timer.
  for (const type of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(type, () => setTimeout(letGo), true);
  addEventListener("blur", letGo);
}
