"""A real OpenID provider on loopback, and what a browser does there."""

import json
import threading
import uuid
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import httpx
import oidc_provider_mock
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from flask import g, request
from joserfc import jwt
from werkzeug.serving import make_server

# oidc-provider-mock 0.4.8 reads two attributes that Authlib 1.10 has moved. Only a provider uses
# this class, so nothing changes for the code under test.
FlaskOAuth2Request.redirect_uri = property(lambda self: self.payload.redirect_uri)
FlaskOAuth2Request.data = property(lambda self: self.payload.data)


class OpenIdProvider:
    def __init__(self, issuer):
        self.issuer, self.token_requests, self.token_changes = issuer, [], {}
        self.http = httpx.Client(base_url=issuer, verify=False, timeout=120)
        self.settings = {
            "oidc_issuer": issuer,
            "oidc_client_id": "evalfleet",
            "oidc_client_secret": "a secret of the client",
        }
        self.env = {f"EVALFLEET_{name.upper()}": value for name, value in self.settings.items()}

    def account(self, email, in_token=None, **claims):
        """Makes an account, and returns its subject. A claim of None is left out.

        `in_token` replaces claims in its ID tokens alone, which the provider still signs.
        """
        subject = uuid.uuid4().hex
        self.token_changes[subject] = in_token or {}
        claims = {"email": email, "email_verified": True} | claims
        self.http.put(f"/users/{subject}", json=_given(claims)).raise_for_status()
        return subject

    def authorise(self, address, subject):
        """Signs in at an authorisation address, and returns where the browser is sent back to."""
        return self.http.post(address, data={"sub": subject}).headers["location"]


def _given(claims):
    return {name: value for name, value in claims.items() if value is not None}


def _with_changed_token(answer, changes):
    key = g.oidc_provider_mock_storage.jwk
    token = jwt.decode(answer["id_token"], key)
    claims = _given(token.claims | changes[token.claims["sub"]])
    return json.dumps(answer | {"id_token": jwt.encode(token.header, claims, key)})


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query))


@contextmanager
def running_provider():
    app = oidc_provider_mock.app(require_nonce=True)

    @app.after_request
    def note(response):
        if request.path == "/oauth2/token":
            provider.token_requests.append(request.form.to_dict())
            if response.status_code == 200:
                response.data = _with_changed_token(response.json, provider.token_changes)
        # Its pages link to a stylesheet on another host, which no test may fetch.
        response.headers["content-security-policy"] = "default-src 'self' 'unsafe-inline'"
        return response

    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    provider = OpenIdProvider(f"http://127.0.0.1:{server.server_port}")
    try:
        yield provider
    finally:
        provider.http.close()
        server.shutdown()
        server.server_close()
