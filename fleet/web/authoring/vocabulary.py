"""What the editors complete: the languages' own names, and those that the sessions hold.

A rule's `after` is a regular expression for the code before the cursor, in which the editor has
written an item of a view as `<view>`. The first rule that matches gives the options.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from authoring.profiles.profile import SESSION, Profile
from fleet.web.recipes.suggestions import suggested
from sandbox.guest.results import clean_text
from sandbox.language import function_vocabulary, vocabulary
from sandbox.language.vocabulary import EVENT_FIELDS, SESSION_FIELDS, SESSION_METHODS
from sandbox.sessions.views.items import SEQUENCES

type Option = dict[str, Any]

_OPTIONS = 200
_KEYWORDS = "and or not in is if else for lambda True False None"
_STATEMENTS = "def return import from elif while break continue try except raise pass"
# These stand between a value and a text that it is compared with, or a key that is read from it.
_EQUALS = r"""\s*(?:[=!]=|(?:not\s+)?in\s*[(\[{](?:\s*["'][^"']*["']\s*,)*)\s*$"""
_KEY_OF = r"(?:\s+or\s+\{\}\))?(?:\.get\(|\[)\s*$"


def editor_vocabulary(profile: Profile) -> dict[str, Any]:
    """Return the names and members of each language, and the texts that quotes may hold."""
    expression = _options(vocabulary.GLOBAL_NAMES, "function") + _words(_KEYWORDS)
    function = _options({"session", *function_vocabulary.GLOBAL_NAMES}, "function")
    libraries = function_vocabulary.LIBRARY_NAMES
    of_libraries = [
        _rule(rf"(?:\b{library}\.|^from {library} import .*)$", _options(names, "function"))
        for library, names in libraries.items()
    ]
    of_libraries.append(_rule(r"^\s*(?:import|from) $", _options(libraries, "namespace")))
    return {
        "names": {
            "expression": expression,
            "function": function + _words(f"{_KEYWORDS} {_STATEMENTS}"),
        },
        "members": {
            "expression": _members(profile, vocabulary.METHODS),
            "function": of_libraries + _members(profile, function_vocabulary.METHODS),
        },
        "texts": _texts(profile),
    }


def _members(profile: Profile, methods: Iterable[str]) -> list[dict[str, Any]]:
    def fields(view: str, names: Iterable[str]) -> list[Option]:
        keys = profile.views[view].keys
        types = {name: "/".join(keys[name,].types) for name in names if (name,) in keys}
        return _options(names, "property", types)

    of_session = fields(SESSION, SESSION_FIELDS) + _options(SESSION_METHODS, "method")
    any_field = _options(vocabulary.FIELDS - set(SESSION_FIELDS) | {"agent_id"}, "property")
    return [
        _rule(r"\bsession\.$", of_session),
        *(_rule(rf"<{view}>\.$", fields(view, kind._fields)) for view, kind in SEQUENCES.items()),
        _rule(r"<steps>\.$", _options(vocabulary.ITEM_FIELDS["a step"], "property")),
        _rule(r"<events>\.$", _options(EVENT_FIELDS, "property")),
        _rule(r"(?:[A-Za-z_]\w*|[)\]\"'])\.$", any_field + _options(methods, "method")),
    ]


def _texts(profile: Profile) -> list[dict[str, Any]]:
    payload_keys = {
        str(path[0]): event_type
        for event_type, found in profile.event_types.items()
        for path in found.keys
    }
    calls = {name: f"{tool.calls:,} calls" for name, tool in profile.tools.items()}
    roles = profile.views["messages"].common_values(("role",))
    lists = {
        r"\.recorded\(\s*$": [*SEQUENCES, "steps"],
        rf"\.kind{_EQUALS}": ["user", "model", "tool"],
        rf"\.name{_EQUALS}": suggested(profile, "tools"),
        rf"\.model{_EQUALS}": suggested(profile, "models"),
        rf"\.role{_EQUALS}": roles,
        rf"\.outcome{_EQUALS}": suggested(profile, "outcomes"),
        rf"\.agent_id{_EQUALS}": suggested(profile, "agent_ids"),
        rf"\.environment{_EQUALS}": suggested(profile, "environments"),
        rf"\.event_type{_EQUALS}|(?:events_of_type|session\.count)\(\s*$": profile.event_types,
        rf"\.arguments{_KEY_OF}": suggested(profile, "argument_keys"),
        rf"\.attributes{_KEY_OF}": suggested(profile, "attributes"),
    }
    return [
        _rule(rf"\.payload{_KEY_OF}", _options(payload_keys, "text", payload_keys)),
        *(_rule(after, _options(names, "text")) for after, names in lists.items()),
        # A list of tools is often written apart from its use, so any other text may be a tool.
        _rule(r"[=(\[{,]\s*$", _options(suggested(profile, "tools"), "text", calls)),
    ]


def _rule(after: str, options: list[Option]) -> dict[str, Any]:
    return {"after": after, "options": options}


def _words(keywords: str) -> list[Option]:
    return _options(keywords.split(), "keyword")


def _options(
    names: Iterable[str], kind: str, details: Mapping[str, str] | None = None
) -> list[Option]:
    sound = [name for name in names if name and clean_text(name, 1000) == name]
    return [
        {"label": name, "type": kind, "detail": clean_text((details or {}).get(name, ""), 100)}
        for name in sound[:_OPTIONS]
    ]
