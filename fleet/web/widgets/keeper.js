// Sets up what every page does in the browser.
import { askBeforeSigningOut, claim } from "browser_store";
import { readChartsByKey } from "chart_keys";
import { followDialogs } from "dialog_focus";
import { confirmEvents } from "event_queue";
import { holdUpdatesWhilePressed } from "held_updates";
import { keepForms, takeForms } from "open_forms";
import { takeTypedChoices } from "typed_choices";

export default {
  template: `<div class="sr-only" aria-live="polite">{{ announced }}</div>`,
  props: { owner: String },
  emits: ["reopen"],
  data: () => ({ announced: "" }),
  created() {
    claim(this.owner);
  },
  async mounted() {
    takeTypedChoices();
    followDialogs();
    readChartsByKey((words) => (this.announced = words));
    addEventListener("submit", askBeforeSigningOut);
    await this.$nextTick(); // By then the socket exists.
    confirmEvents();
    holdUpdatesWhilePressed();
    addEventListener("pagehide", keepForms);
    const kept = takeForms();
    if (kept?.forms.length) this.$emit("reopen", { forms: kept.forms });
    if (kept?.lostPress) {
      const message = "The connection was lost when you last pressed a button. If nothing came of it, press it again.";
      Quasar.Notify.create({ message, type: "warning", position: "top", timeout: 20_000 });
    }
  },
};
