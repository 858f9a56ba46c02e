// An editor for the draft's condition or code.
import { nameOf } from "browser_store";
import * as CM from "nicegui-codemirror";
import { completions } from "draft_completion";
import { draft, setValue } from "draft_state";

const TOKEN = /^(\w+|"[^"]*"|'[^']*'|\S)/u;
const setMarks = CM.StateEffect.define();
const marksField = CM.StateField.define({
  create: () => CM.Decoration.none,
  update: (marks, change) =>
    change.effects.find((each) => each.is(setMarks))?.value ?? marks.map(change.changes),
  provide: (field) => CM.EditorView.decorations.from(field),
});

// Underline the token at a problem's place, or the last character if the place is past the end.
function underline(doc, { line, column, severity, message }) {
  const row = doc.line(Math.min(Math.max(line, 1), doc.lines));
  const offset = [...row.text].slice(0, column - 1).join("").length;
  const from = Math.max(0, Math.min(row.from + offset, doc.toString().trimEnd().length - 1));
  const length = doc.sliceString(from, doc.lineAt(from).to).match(TOKEN)?.[0].length ?? 1;
  const mark = CM.Decoration.mark({ class: `mark-${severity}`, attributes: { title: message } });
  return mark.range(from, from + length);
}

export default {
  template: `<div></div>`,
  props: { name: String, title: String, vocabulary: Object, placeholders: Object },
  emits: ["submit"],
  computed: {
    text() {
      return draft.fields[this.name];
    },
    language() {
      return this.name === "code" && draft.fields.language === "function" ? "function" : "expression";
    },
    marks() {
      return draft.marks.filter((mark) => mark.field === this.name);
    },
    look() {
      return [Quasar.Dark.isActive, this.language];
    },
  },
  watch: {
    text(text) {
      const { doc } = this.view.state;
      if (text === doc.toString()) return;
      const effects = setMarks.of(CM.Decoration.none);
      this.view.dispatch({ changes: { from: 0, to: doc.length, insert: text }, effects });
    },
    marks(marks) {
      const { doc } = this.view.state;
      const ranges = doc.length ? marks.map((mark) => underline(doc, mark)) : [];
      this.view.dispatch({ effects: setMarks.of(CM.Decoration.set(ranges, true)) });
    },
    look() {
      this.view.dispatch({ effects: this.looks.reconfigure(this.lookExtensions()) });
    },
  },
  methods: {
    lookExtensions() {
      const theme = Quasar.Dark.isActive ? CM.themes.githubDark : CM.themes.githubLight;
      return [theme, CM.placeholder(this.placeholders[this.language])];
    },
    insert(code) {
      this.view.dispatch(this.view.state.replaceSelection(code));
      this.view.focus();
    },
    // A restart of the server reloads the page, and typing should go on where it was.
    keepCaret() {
      const name = nameOf(`caret ${this.name}`);
      const kept = sessionStorage.getItem(name);
      sessionStorage.removeItem(name);
      if (kept !== null && performance.getEntriesByType("navigation")[0]?.type === "reload") {
        this.view.dispatch({ selection: { anchor: Math.min(+kept, this.view.state.doc.length) } });
        this.view.focus();
      }
      addEventListener("pagehide", () => {
        if (this.$el.contains(document.activeElement)) {
          sessionStorage.setItem(name, this.view.state.selection.main.head);
        }
      });
    },
  },
  async mounted() {
    const python = new CM.Compartment();
    const completer = [{ autocomplete: (context) => completions(this.vocabulary, this.language, context) }];
    this.looks = new CM.Compartment();
    this.view = new CM.EditorView({
      doc: this.text,
      parent: this.$el,
      extensions: [
        CM.keymap.of([{ key: "Mod-Enter", run: () => (this.$emit("submit"), true) }, CM.indentWithTab]),
        CM.basicSetup,
        CM.indentUnit.of("    "),
        CM.EditorView.lineWrapping,
        CM.EditorView.contentAttributes.of({ "aria-label": `${this.title} in Python` }),
        CM.EditorState.languageData.of(() => completer),
        CM.tooltips({ parent: document.body }),
        CM.EditorView.updateListener.of((update) => {
          const text = update.docChanged ? update.state.doc.toString() : this.text;
          if (text !== this.text) setValue(this.name, text);
        }),
        marksField,
        python.of([]),
        this.looks.of(this.lookExtensions()),
      ],
    });
    this.keepCaret();
    // Only the grammar is taken, since Python's own completions name what an eval may not use.
    const support = await CM.languages.find((each) => each.name === "Python").load();
    this.view.dispatch({ effects: python.reconfigure(support.language) });
  },
  beforeUnmount() {
    this.view.destroy();
  },
};
