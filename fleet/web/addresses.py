"""Addresses of the pages. Those that show sessions are in `fleet.results.links`."""

from urllib.parse import quote, urlencode


def address(*path: str, **query: object) -> str:
    """Return a path of these parts, with the parts of the query that are not empty."""
    given = urlencode({name: value for name, value in query.items() if value})
    return "".join(f"/{quote(part, safe='')}" for part in path) + f"?{given}".removesuffix("?")


def eval_address(key: str, **query: object) -> str:
    """Return the path of an eval's page."""
    return address("evals", key, *(["versions"] if key == "new" else []), **query)
