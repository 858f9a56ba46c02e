"""Deploys a draft, and never over a version that its author has not seen."""

from functools import partial

from fleet.core.access import Caller
from fleet.core.errors import Invalid, NotFound
from fleet.core.paging import PageRequest
from fleet.evals.catalog import Catalog, revision_of
from fleet.records.evals import EvalVersion
from fleet.web import addresses
from fleet.web.authoring.browser_draft import BrowserDraft
from fleet.web.authoring.form import in_words
from fleet.web.authoring.merging import differences, next_version
from fleet.web.authoring.snapshot import Snapshot, texts_of
from fleet.web.tab import Tab
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.elements import text

_LATEST_VERSIONS = 200


async def live_version(catalog: Catalog, caller: Caller, key: str | None) -> EvalVersion | None:
    """Return the version of a key that was live last, or None if the key is free."""
    try:
        return await catalog.get(caller, key or "")
    except NotFound:
        return None


async def free_version(catalog: Catalog, caller: Caller, key: str, wanted: str = "") -> str:
    """Return the wanted version if the key has none such, and else the one after its newest."""
    page = await catalog.page(caller, PageRequest(_LATEST_VERSIONS), key=key)
    taken = [each.eval.version for each in page.items]
    return wanted if wanted and wanted not in taken else next_version(taken[0], taken)


async def refuse_if_faulty(catalog: Catalog, caller: Caller, now: Snapshot) -> None:
    """Raise Invalid with the draft's first error, in the words of the form."""
    for problem in (await catalog.check(caller, now.values)).problems:
        if problem.severity == "error":
            raise Invalid("invalid_eval", in_words(problem))


def surprise(now: Snapshot, live: EvalVersion | None) -> str:
    """Say what a deploy would replace that its author may not know of, or return nothing."""
    if live is None or (now.base and now.base.revision == revision_of(live)):
        return ""
    key, version = live.eval.key, live.eval.version
    if not now.base or now.base.key != key:
        return f"There is already an eval with the key {key}. Deploying replaces its {version}."
    if now.base.version != version:
        return (
            f"This draft was begun from {key}@{now.base.version}, but the current version is"
            f" {version}. Deploying replaces that one."
        )
    state = "enabled" if live.enabled else "disabled"
    return f"Someone has changed {key}@{version} since this draft was begun. It is now {state}."


async def deploy(tab: Tab, draft: BrowserDraft, caller: Caller, now: Snapshot) -> None:
    """Deploy what is on screen. If that holds a surprise, show it and ask first."""
    catalog, values = tab.fleet.catalog, now.values
    await refuse_if_faulty(catalog, caller, now)
    key, version = values["key"], values["version"]
    live = await live_version(catalog, caller, key)

    async def deploy_as(version: str, caller: Caller) -> None:
        # A sample that is left out would stay the key's, but the empty field says 100%.
        fields = values | {"version": version, "sample": values["sample"] or 1}
        deployed = await catalog.deploy(caller, fields, revision_of(live))
        if not deployed.created:
            raise Invalid("version_exists", f"{key}@{version} is deployed already")
        draft.leave(now, addresses.eval_address(key))

    free = await free_version(catalog, caller, key, version) if live else version
    warning = surprise(now, live)
    if live is None or (free == version and not warning):
        await deploy_as(version, caller)
        return
    with dialogs.dialog(f"Replace {key}@{live.eval.version}?") as dialog:
        if warning:
            text(warning, "amber prose")
        if free != version:
            text(f"Version {version} exists and never changes, so this would be {free}.", "prose")
        elements.diff(differences(texts_of(vars(live.eval)), now.texts | {"version": free}))
        tab.save_button(dialog, partial(deploy_as, free), f"Replace it with {free}")
