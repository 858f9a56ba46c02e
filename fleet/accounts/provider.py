"""Asks an OpenID provider who someone is. This module, and Authlib, load only if one is set up.

A sign-in that is under way is stored nowhere. The browser that began it holds a random secret,
from which its state, its nonce and its PKCE verifier are derived. So any server can finish it,
and no other browser can.
"""

import hmac
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from joserfc.errors import JoseError

from fleet.accounts.keys import hash_of
from fleet.accounts.members import address_of, is_name
from fleet.core import logs
from fleet.core.errors import Forbidden, Unauthenticated, Unavailable, quoted
from fleet.records.accounts import Identity

_TIMEOUT_SECONDS = 10


class Provider:
    """Nothing is fetched before someone signs in, so a provider that is down stops nobody else."""

    def __init__(
        self, issuer: str, client_id: str, client_secret: str, scopes: str, groups_claim: str
    ) -> None:
        self._issuer = issuer.rstrip("/")
        self._credentials: dict[str, Any] = {"client_id": client_id, "client_secret": client_secret}
        self._scope = " ".join(dict.fromkeys(["openid", *scopes.replace(",", " ").split()]))
        self._groups_claim = groups_claim
        # Anyone can begin a sign-in, so this client keeps the provider's description.
        self._beginning = self._new_client()

    def state_of(self, secret: str) -> str:
        """Return the state with which the provider sends back the browser that has this secret."""
        return hash_of(f"state {secret}")

    async def address(self, secret: str, redirect_uri: str) -> str:
        """Return where to send a browser to sign in."""
        with _translating():
            found = await self._beginning.create_authorization_url(
                redirect_uri,
                state=self.state_of(secret),
                nonce=hash_of(f"nonce {secret}"),
                code_verifier=hash_of(f"verifier {secret}"),
            )
        return str(found["url"])

    async def identify(self, secret: str, redirect_uri: str, answer: Mapping[str, str]) -> Identity:
        """Return who has signed in, given the query with which their browser came back."""
        state = answer.get("state", "").encode(errors="replace")
        if not (secret and hmac.compare_digest(state, self.state_of(secret).encode())):
            message = "this sign-in was not begun in this browser, or took too long; try again"
            raise Unauthenticated("wrong_state", message)
        if "error" in answer or not answer.get("code"):
            said = quoted(answer.get("error", "no code"))
            raise Unauthenticated("provider_refused", f"the provider did not sign you in ({said})")
        with _translating():
            claims = await self._claims(secret, redirect_uri, answer["code"])
        return self._identity(claims)

    async def _claims(self, secret: str, redirect_uri: str, code: str) -> dict[str, Any]:
        client = self._new_client()  # It reads the provider's signing keys as they are now.
        metadata = await client.load_server_metadata()
        methods = metadata.get("token_endpoint_auth_methods_supported") or []
        if "client_secret_post" in methods and "client_secret_basic" not in methods:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        token = await client.fetch_access_token(
            redirect_uri, code=code, code_verifier=hash_of(f"verifier {secret}")
        )
        claims = await client.parse_id_token(token, nonce=hash_of(f"nonce {secret}"))
        if not claims:
            raise Unauthenticated("provider_refused", "the provider sent no ID token")
        has_address = {"email", "email_verified"} <= claims.keys()
        if (has_address and self._groups_claim in claims) or "userinfo_endpoint" not in metadata:
            return dict(claims)
        token["userinfo"] = claims  # Authlib then checks that both speak of the same subject.
        more = await client.userinfo(token=token)
        # One source's word that an address is verified says nothing of the other's address.
        source = claims if has_address else more
        return {
            **more,
            **claims,
            **{name: source.get(name) for name in ("email", "email_verified")},
        }

    def _identity(self, claims: Mapping[str, Any]) -> Identity:
        given = claims.get("email")
        if not (email := isinstance(given, str) and address_of(given)):
            raise Forbidden("no_address", "the provider did not give your e-mail address")
        verified = claims.get("email_verified")
        if verified is not True and verified != "true":  # Some providers send it as text.
            message = f"the provider does not say that the address {email} is verified"
            raise Forbidden("unverified_address", message)
        claimed = claims.get(self._groups_claim)
        listed = claimed if isinstance(claimed, list) else [claimed]
        groups = sorted({each for each in listed if isinstance(each, str) and is_name(each)})
        return Identity(hash_of(f"{self._issuer} {claims['sub']}"), email, groups)

    def _new_client(self) -> Any:
        options = {"code_challenge_method": "S256", "timeout": _TIMEOUT_SECONDS}
        return OAuth().register(
            "provider",
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs=options | {"scope": self._scope},
            **self._credentials,
        )


@contextmanager
def _translating() -> Iterator[None]:
    """Turn what goes wrong with the provider into a refusal, and log the cause for the operator."""
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        # A provider's own description of an error may quote the code or the client's secret.
        about = error.description if isinstance(error.__cause__, JoseError) else None
        logs.warning("a sign-in was refused", cause=str(error.error)[:80], about=about)
        message = f"the provider's answer was not accepted ({quoted(str(error.error))}); try again"
        raise Unauthenticated("provider_refused", message) from None
    except (httpx2.HTTPError, ValueError, RuntimeError) as error:
        status = error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else None
        logs.warning("the OpenID provider failed", cause=type(error).__name__, status=status)
        message = "the provider does not answer as it should; try again, or sign in with a key"
        raise Unavailable("provider_unavailable", message) from None
