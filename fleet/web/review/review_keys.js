// The reviewer's keys, buttons and note. Each press names the `turn` that was on the screen.

// A press counts only once the session has been drawn, and stray presses have stopped, for so long.
const PAUSE_MS = 500;
const ANSWERS = { g: "good", b: "bad", s: "skip", u: "undo" };

export default {
  template: `
    <div class="stack tight review-keys" :data-turn="turn" :data-ready="ready">
      <div class="line tight">
        <button v-for="each in buttons" :key="each.key" type="button" :class="['review-key', each.look]"
          :disabled="!each.possible" :aria-keyshortcuts="each.key.toUpperCase()"
          @click="press(each.key)" @keydown="$event.repeat && $event.preventDefault()">
          {{ each.label }} <kbd aria-hidden="true">{{ each.key.toUpperCase() }}</kbd>
        </button>
      </div>
      <div class="line review-note" @keydown.enter="leave" @keydown.esc="leave">
        <q-input ref="note" v-model="note" label="Note (N)" :maxlength="longest" outlined dense stack-label class="wide" />
        <q-input v-model="step" label="On step" inputmode="numeric" maxlength="9" outlined dense stack-label class="step" />
      </div>
    </div>
  `,
  props: { turn: Number, hasSession: Boolean, canUndo: Boolean, longest: Number, draft: Object },
  emits: ["press", "move"],
  data: () => ({ ready: false, note: "", step: "" }),
  computed: {
    buttons() {
      return [
        { key: "g", label: "Good", look: "green", possible: this.hasSession },
        { key: "b", label: "Bad", look: "red", possible: this.hasSession },
        { key: "s", label: this.hasSession ? "Skip" : "Next", look: "", possible: true },
        { key: "u", label: "Undo", look: "", possible: this.canUndo },
      ];
    },
  },
  watch: {
    turn() {
      this.waitsForServer = false;
      this.pause();
    },
    // The server names the fields to set, with a serial number so that each is set once.
    "draft.serial"() {
      this.note = this.draft.note ?? this.note;
      this.step = this.draft.step ?? this.step;
    },
  },
  mounted() {
    addEventListener("keydown", this.onKey);
    addEventListener("visibilitychange", this.pause);
    this.pause();
  },
  methods: {
    pause() {
      this.ready = false;
      const latest = (this.pauses = (this.pauses ?? 0) + 1);
      // A tab that is hidden gets no frame, so its session does not count as seen.
      requestAnimationFrame(() =>
        setTimeout(() => (this.ready ||= latest === this.pauses && !this.waitsForServer), PAUSE_MS),
      );
    },
    press(key) {
      if (!this.buttons.find((each) => each.key === key).possible) return;
      if (!this.ready) return this.pause();
      this.ready = false;
      this.waitsForServer = true;
      this.$emit("press", { turn: this.turn, answer: ANSWERS[key], note: this.note, step: this.step });
    },
    onKey(event) {
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      if (event.target.closest?.("input, textarea, .q-dialog") || document.querySelector(".q-dialog")) return;
      const key = event.key.toLowerCase();
      if (key === "j" || key === "k") {
        this.$emit("move", key === "j" ? 1 : -1);
      } else if (key === "n") {
        event.preventDefault();
        this.writeNote();
      } else if (key in ANSWERS && !event.repeat) {
        this.press(key);
      } else if (/^\p{L}$/u.test(key)) {
        this.pause(); // A key is held down, or someone is typing outside the note.
      }
    },
    writeNote() {
      this.step = document.querySelector(".passage.current")?.dataset.step ?? this.step;
      this.$refs.note.nativeEl.focus();
    },
    leave(event) {
      if (!event.isComposing) event.target.blur();
    },
  },
};
