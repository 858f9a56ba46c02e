"""A real OpenID provider on loopback, and what a browser does there."""

import threading
import uuid
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import httpx
import oidc_provider_mock
from flask import request
from werkzeug.serving import make_server


class OpenIdProvider:
    def __init__(self, issuer, token_requests):
        self.issuer, self.token_requests = issuer, token_requests
        self.http = httpx.Client(base_url=issuer, verify=False, timeout=120)
        self.settings = {
            "oidc_issuer": issuer,
            "oidc_client_id": "evalfleet",
            "oidc_client_secret": "a secret of the client",
        }
        self.env = {f"EVALFLEET_{name.upper()}": value for name, value in self.settings.items()}

    def account(self, email, subject=None, **claims):
        """Makes or replaces an account, and returns its subject. A claim of None is left out."""
        subject = subject or uuid.uuid4().hex
        claims = {"email": email, "email_verified": True} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        self.http.put(f"/users/{subject}", json=given).raise_for_status()
        return subject

    def authorise(self, address, subject):
        """Signs in at an authorisation address, and returns where the browser is sent back to."""
        return self.http.post(address, data={"sub": subject}).headers["location"]


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query))


@contextmanager
def running_provider():
    app, token_requests = oidc_provider_mock.app(require_nonce=True), []

    @app.after_request
    def note(response):
        if request.path == "/oauth2/token":
            token_requests.append(request.form.to_dict())
        # Its pages link to a stylesheet on another host, which no test may fetch.
        response.headers["content-security-policy"] = "default-src 'self' 'unsafe-inline'"
        return response

    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    provider = OpenIdProvider(f"http://127.0.0.1:{server.server_port}", token_requests)
    try:
        yield provider
    finally:
        provider.http.close()
        server.shutdown()
        server.server_close()
