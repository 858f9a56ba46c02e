"""What can be done to a deployed eval, from the list or from its own page.

Each change names the revision that the page showed, so a stale page cannot change the wrong thing.
"""

from nicegui import ui

from fleet.core.access import Caller
from fleet.core.errors import Invalid, WrongState
from fleet.evals.catalog import revision_of
from fleet.records.evals import EvalVersion
from fleet.web.evals.backfill_dialog import BackfillDialog
from fleet.web.evals.typed_fields import SAMPLE_RULE, labels_in, percent_text, share_in
from fleet.web.tab import Tab, Work
from fleet.web.widgets import dialogs
from fleet.web.widgets.elements import field, text
from fleet.web.widgets.keeper import Remembered


def may_write_evals(tab: Tab) -> bool:
    """Tell whether the key may use the authoring page."""
    return tab.may("evals:write", "events:read", "evaluations:read")


def switch(tab: Tab, version: EvalVersion, live: EvalVersion, reload: Work) -> Work:
    """Return work that enables or disables a version, unless `live` has changed meanwhile."""

    async def work(caller: Caller) -> None:
        eval_, enabled = version.eval, not version.enabled
        try:
            await tab.fleet.catalog.update(
                caller,
                eval_.key,
                eval_.version,
                enabled=enabled,
                expected_revision=revision_of(live),
            )
            tab.say(f"{eval_.versioned_key} is {'enabled' if enabled else 'disabled'}")
        finally:
            await reload(caller)

    return work


def reopen_dialogs(tab: Tab, reload: Work) -> None:
    """Have the dialogs that edit an eval and that backfill come back with the page."""

    async def edit(caller: Caller, key: str) -> None:
        EditDialog(tab, await tab.fleet.catalog.get(caller, key), reload)

    tab.reopens("eval", edit)
    tab.reopens("backfill", lambda caller, key: BackfillDialog(tab, reload, key).open(caller))


class EditDialog:
    """Edits the name, labels and sample of a key's live version. Only what was changed is sent."""

    def __init__(self, tab: Tab, live: EvalVersion, reload: Work) -> None:
        self._tab, self._key, self._reload = tab, live.eval.key, reload
        eval_ = live.eval
        before = eval_.name, ", ".join(eval_.labels), percent_text(eval_.sample or 1)
        labels = "Name", "Labels, separated by commas", "Share of sessions to score, in %"
        with dialogs.dialog(f"Edit {eval_.versioned_key}", "eval", eval_.key) as dialog:
            self._before = Remembered("Before", before)
            self._seen = Remembered("Revision", (eval_.version, revision_of(live)))
            self._inputs = [
                field(ui.input(label, value=value), "")
                for label, value in zip(labels, before, strict=True)
            ]
            self._inputs[0].props("autofocus")
            text("Anything else needs a new version.", "muted small")
            tab.save_button(dialog, self._save)

    async def _save(self, caller: Caller) -> None:
        name, labels, percent = (
            None if each.value == before else (each.value or "").strip()
            for each, before in zip(self._inputs, self._before.value, strict=True)
        )
        if name == "":
            raise Invalid("invalid_eval", "the name cannot be blank")
        sample = None if percent is None else share_in(percent or "100")
        if percent is not None and sample is None:
            raise Invalid("invalid_eval", SAMPLE_RULE)
        catalog, (version, revision) = self._tab.fleet.catalog, self._seen.value
        try:
            await catalog.update(
                caller,
                self._key,
                version,
                name=name,
                labels=None if labels is None else labels_in(labels),
                sample=sample,
                expected_revision=revision,
            )
        except Invalid as error:
            raise Invalid(error.reason, str(error).partition(": ")[2]) from None
        except WrongState as error:
            live = await catalog.get(caller, self._key)
            self._seen.value = live.eval.version, revision_of(live)
            await self._reload(caller)
            raise WrongState(error.reason, f"{error}. {_as_it_stands(live)}") from None
        await self._reload(caller)


def _as_it_stands(live: EvalVersion) -> str:
    eval_ = live.eval
    return (
        f"It is named “{eval_.name or eval_.key}”, has the labels “{', '.join(eval_.labels)}”, and"
        f" scores {percent_text(eval_.sample or 1)}% of sessions. Save again to change it."
    )
