"""Reads an organisation's audit trail. Each change writes its own entry, through the store."""

from dataclasses import dataclass, replace

from fleet.accounts.granting import acting_in, no_organisation
from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.encryption import HOW_TO_SET, WRONG_KEY
from fleet.core.errors import Invalid, quoted
from fleet.core.paging import Page, PageRequest
from fleet.records.audit import ACTIONS, Entry, EntryFilter, Hasher
from fleet.store.accounts import audit, keys, own_keys
from fleet.store.database import Connection, Database
from sandbox.language.problems import did_you_mean

# A filter may name an action, or the kind of thing that several actions are done to.
ACTION_NAMES = sorted({*ACTIONS, *(action.partition(".")[0] for action in ACTIONS)})
_KEY_IS_WRONG = f"deleted sessions cannot be looked up, since their key is unreadable: {WRONG_KEY}"
_SOME_LACK_A_HASH = (
    "entries that were made while the server lacked the right secret key have no hash, so a deleted"
    f" session cannot be found among them; the operator should {HOW_TO_SET}"
)


@dataclass
class AuditTrail:
    """It can only be read, and that needs audit:read."""

    database: Database

    async def page(
        self, caller: Caller, wanted: EntryFilter, request: PageRequest, organisation: str = ""
    ) -> Page[Entry]:
        """List entries, the newest first. Only the operator may name another organisation."""
        organisation = acting_in(caller, "audit:read", organisation)
        _check(wanted)
        page = await self.database.search(self._page, organisation, wanted, request)
        if caller.permissions.isdisjoint({"events:read", "evaluations:read"}):
            return replace(page, items=[replace(each, session_id="") for each in page.items])
        return page

    def _page(
        self, conn: Connection, organisation: str, wanted: EntryFilter, request: PageRequest
    ) -> Page[Entry]:
        if not keys.has_organisation(conn, organisation):
            raise no_organisation(organisation)
        key = own_keys.find(conn, self.database.secret_keys, organisation, "audit")
        page = audit.page(conn, organisation, wanted, Hasher(key), request)
        if request.before is None and (wanted.session_id or wanted.attributes):
            if key is None and own_keys.exists(conn, organisation):
                return replace(page, warnings=[_KEY_IS_WRONG])
            if audit.has_unhashed(conn, organisation):
                return replace(page, warnings=[_SOME_LACK_A_HASH])
        return page


def _check(wanted: EntryFilter) -> None:
    if wanted.action and wanted.action not in ACTION_NAMES:
        advice = did_you_mean(wanted.action, ACTION_NAMES, f"they are {', '.join(ACTIONS)}")
        raise Invalid("invalid_filter", f"there is no action {quoted(wanted.action)}; {advice}")
    if len(wanted.attributes) > limits.INDEXED_ATTRIBUTES:
        raise Invalid("invalid_filter", f"give at most {limits.INDEXED_ATTRIBUTES} attributes")
