// Sends each click and keystroke until the server confirms it. NiceGUI alone sends it once, so
// it would be lost in a connection that has dropped unnoticed.

const PATIENCE_MS = 10_000;
const MESSAGE_BYTES = 990_000; // A longer message closes the socket each time it is sent.

// The events that the server has not confirmed, the oldest first.
export const waiting = [];

export function confirmEvents() {
  const emit = socket.emit.bind(socket);
  let count = 0;
  let timer;

  // Silence means that the connection is dead. Closing it has the socket connect again.
  function watch() {
    timer ??= setTimeout(() => socket.connected && socket.io.engine.close(), PATIENCE_MS);
  }

  function confirmed(number) {
    while (waiting[0]?.number <= number) waiting.shift();
    timer = clearTimeout(timer);
    if (waiting.length) watch();
  }

  function send(event) {
    emit("numbered_event", event, confirmed);
    watch();
  }

  socket.emit = (name, ...rest) => {
    if (name !== "event" || new Blob([JSON.stringify(rest)]).size > MESSAGE_BYTES) return emit(name, ...rest);
    waiting.push({ ...rest[0], number: ++count });
    if (socket.connected) send(waiting.at(-1));
    return socket;
  };
  socket.on("connect", () => {
    timer = clearTimeout(timer);
    waiting.forEach(send);
  });
  // Until this is set, NiceGUI has each event wait on a timer of its own, which mixes up their order.
  window.did_handshake = true;
}

// Return what kind of event this is, such as "click".
export function typeOf(event) {
  return mounted_app.elements[event.id]?.events.find((each) => each.listener_id === event.listener_id)?.type;
}
