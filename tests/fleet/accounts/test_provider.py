"""Single sign-on over HTTP, between a real provider and the pages' gate in this process."""

import base64
import hashlib
import socket
import subprocess
import sys
import uuid

import httpx
import pytest

from fleet.app.settings import Settings, load
from fleet.core.errors import CannotStart
from fleet.web.sign_in import SignInGuard
from fleet.web.sign_in_routes import COOKIE
from tests.support.provider import query_of

SITE = "https://fleet.example.com"


class Visitor:
    """Keeps cookies as a browser does. A proxy hands each request to a server that is new."""

    def __init__(self, local, provider):
        self.local, self.provider = local, provider
        transport = httpx.ASGITransport(self._proxy)
        self.http = httpx.AsyncClient(transport=transport, base_url=SITE)

    async def _proxy(self, scope, receive, send):
        self.local.restart()
        headers = [(n, b"inner:8080" if n == b"host" else v) for n, v in scope["headers"]]
        await SignInGuard(self.local.services)(
            scope | {"headers": headers, "scheme": "http"}, receive, send
        )

    def get(self, address):
        return self.local.call(self.http.get(address))

    def post(self, address, **form):
        return self.local.call(self.http.post(address, data=form, headers={"origin": SITE}))

    def begin(self, query=""):
        return self.get(f"/sign-in/provider{query}").headers["location"]

    def sign_in(self, subject, query=""):
        return self.get(self.provider.authorise(self.begin(query), subject))

    @property
    def caller(self):
        token = self.http.cookies.get(COOKIE)
        return token and self.local.call(self.local.services.sign_ins.caller(token))


@pytest.fixture
def visitor(local, provider):
    local.restart(**provider.settings, public_url=SITE)
    return Visitor(local, provider)


@pytest.fixture
def email(local):
    address = f"kim.{uuid.uuid4().hex}@example.com"
    local.do(local.services.members.add, "author", email=address)
    return address


def test_a_member_signs_in_across_servers_behind_a_proxy(visitor, provider, email):
    assert (
        f'href="{SITE}/sign-in/provider?next=%2Falerts"'
        in visitor.get("/sign-in?next=/alerts").text
    )
    answer = visitor.sign_in(provider.account(email.upper()), "?next=/sessions%3Fagent%3Da")
    assert answer.headers["location"] == "/sessions?agent=a"
    cookie = answer.headers.get_list("set-cookie")[0].split("; ")
    assert {"HttpOnly", "Secure", "Max-Age=43200"} <= set(cookie)
    assert (visitor.caller.name, visitor.caller.role) == (email, "author")
    elsewhere = visitor.sign_in(provider.account(email), "?next=//other/evals")
    assert elsewhere.headers["location"] == "/evals"


def test_the_code_is_redeemed_with_the_verifier_of_its_challenge(visitor, provider, email):
    address = visitor.begin()
    visitor.get(provider.authorise(address, provider.account(email)))
    verifier, asked = provider.token_requests[-1]["code_verifier"], query_of(address)
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")
    assert (asked["code_challenge_method"], asked["code_challenge"]) == ("S256", challenge.decode())
    assert verifier not in address


def test_only_the_browser_that_began_can_finish_and_only_once(visitor, local, provider, email):
    back = provider.authorise(visitor.begin(), provider.account(email))
    visitor.begin()  # in another tab
    stranger = Visitor(local, provider)
    stranger.begin()
    assert "not begun in this browser" in stranger.get(back).text
    stranger.http.cookies.update(visitor.http.cookies)
    assert visitor.get(back).status_code == 303
    assert "invalid_grant" in stranger.get(back).text
    assert visitor.caller and not stranger.caller


def test_a_token_with_another_nonce_is_refused(visitor, provider, email):
    address = visitor.begin()
    changed = address.replace(query_of(address)["nonce"], uuid.uuid4().hex)
    assert visitor.get(provider.authorise(changed, provider.account(email))).status_code == 401
    assert not visitor.caller


def test_a_token_or_address_that_cannot_be_trusted_is_refused(visitor, provider, email):
    for claims, says in (
        ({"in_token": {"aud": "another"}}, "not accepted"),
        ({"in_token": {"iss": "https://another.example.com"}}, "not accepted"),
        ({"in_token": {"exp": 1}}, "not accepted"),
        ({"in_token": {"sub": "another", "email": None}}, "not accepted"),
        ({"email_verified": False}, "is verified"),
        ({"email_verified": "false"}, "is verified"),
        ({"email_verified": None}, "is verified"),
        ({"email": None}, "did not give your e-mail address"),
        ({"email": email.replace("k", "\N{KELVIN SIGN}")}, "is not a member"),
    ):
        assert says in visitor.sign_in(provider.account(**{"email": email} | claims)).text, claims
        assert not visitor.caller


def test_what_a_token_lacks_is_asked_for_but_never_mixed(visitor, provider, email):
    thin = {"email": email, "email_verified": None}
    assert visitor.sign_in(provider.account("other@example.com", thin)).status_code == 403
    visitor.sign_in(provider.account(email, {"email": None, "email_verified": None}))
    assert visitor.caller.name == email


def test_groups_come_from_the_claim_that_the_setting_names(visitor, local, provider):
    group = uuid.uuid4().hex
    local.do(local.services.members.add, "reviewer", group=group)
    local.restart(oidc_groups_claim="teams")
    for claims in {"groups": [group]}, {"teams": f"{group}s"}, {"teams": [{}, "\0"]}:
        assert visitor.sign_in(provider.account("g@example.com", **claims)).status_code == 403
    for teams in ["other", group], group:
        assert visitor.sign_in(provider.account("g@example.com", teams=teams)).status_code == 303
    assert visitor.caller.role == "reviewer"


def test_a_person_in_two_organisations_chooses(visitor, local, new_local, provider, email):
    other = new_local()
    other.do(other.services.members.add, "admin", email=email)
    choosing = visitor.sign_in(provider.account(email), "?next=/alerts").headers["location"]
    assert not visitor.caller
    assert visitor.get(choosing).text.count('name="organisation"') == 2
    assert visitor.post(choosing, organisation="default").status_code == 403
    chosen = visitor.post(choosing, organisation=local.caller.organisation)
    assert chosen.headers["location"] == "/alerts"
    assert (visitor.caller.organisation, visitor.caller.role) == (
        local.caller.organisation,
        "author",
    )


def test_keys_work_while_the_provider_is_down(visitor, local):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        local.restart(oidc_issuer=f"http://127.0.0.1:{closed.getsockname()[1]}")
        answer = visitor.get("/sign-in/provider")
        assert answer.status_code == 503 and "sign in with a key" in answer.text
        visitor.post(
            "/sign-in", key=local.do(local.services.keys.create, "k", ["events:read"]).secret
        )
    assert visitor.caller.name == "k"


def test_without_a_provider_none_is_offered(local):
    visitor = Visitor(local, None)
    assert "single sign-on" not in visitor.get("/sign-in").text
    assert visitor.get("/sign-in/callback?state=a&code=b").status_code == 404


def test_authlib_is_not_loaded_without_a_provider():
    code = "import sys, fleet.web.sign_in; sys.exit('authlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_provider_needs_all_three_settings_and_tls():
    with pytest.raises(CannotStart, match="go together"):
        load(Settings, oidc_issuer="https://id.example.com")
    with pytest.raises(CannotStart, match="must be an https"):
        load(Settings, oidc_issuer="http://localhost.example.com")
