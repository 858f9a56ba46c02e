from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest


@pytest.fixture
def visitor(sqlite_server):
    with httpx.Client(base_url=sqlite_server.started["http"], timeout=120, verify=False) as client:
        yield client


def test_every_page_leads_to_sign_in_first(visitor):
    for path in (
        "/",
        "/evals",
        "/evals/new",
        "/sessions/a",
        "/dashboards",
        "/download/a",
        "/_nicegui_ws/",
    ):
        assert visitor.get(path).headers["location"].startswith("/sign-in")
    assert visitor.get("/v1/nothing").json()["reason"] == "no_route"


def test_signing_in_and_out(visitor, sqlite_tenant):
    assert "unknown" in visitor.post("/sign-in", data={"key": "wrong"}).text
    form = {"key": f" {sqlite_tenant.key}\n"}
    assert (
        visitor.post("/sign-in", data=form, headers={"origin": "http://other"}).status_code == 403
    )
    for wanted, gets in ("//other/evals", "/evals"), ("/sessions?agent=a", "/sessions?agent=a"):
        answer = visitor.post("/sign-in", params={"next": wanted}, data=form)
        assert answer.headers["location"] == gets
    assert {"HttpOnly", "SameSite=lax"} <= set(answer.headers["set-cookie"].split("; "))
    assert visitor.get("/").headers["location"] == "/evals"
    assert visitor.get("/v1/evaluations").status_code == 401  # the cookie opens no API route
    cookies = dict(visitor.cookies)
    assert sqlite_tenant.key not in str(cookies)
    too_large = {"content-length": str(2**30)}
    with closing(HTTPConnection(visitor.base_url.netloc.decode())) as connection:
        connection.request("POST", "/_nicegui/client/a/upload/1", headers=too_large)
        assert connection.getresponse().status == 413
    visitor.post("/sign-out")
    visitor.cookies.update(cookies)  # A copy of the cookie is worth nothing now.
    assert visitor.get("/").headers["location"] == "/sign-in"


def test_a_tab_that_asks_for_a_connection_which_has_gone_is_no_error(visitor, sqlite_tenant):
    visitor.post("/sign-in", data={"key": sqlite_tenant.key})
    query = {"EIO": 4, "transport": "polling", "sid": "long-gone"}
    answer = visitor.get("/_nicegui_ws/socket.io/", params=query)
    assert (answer.status_code, "long-gone" in answer.text) == (400, True)
    assert "long-gone" not in sqlite_tenant.server.log_path.read_text()
