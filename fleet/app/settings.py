"""What an operator can set. A flag wins over its EVALFLEET_* variable."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    FilePath,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from fleet.core.errors import CannotStart


def _address(text: str) -> str:
    host, _, port = text.rpartition(":")
    if not (host and port.isascii() and port.isdigit() and int(port) < 65536):
        raise ValueError("must be HOST:PORT, such as 127.0.0.1:50051")
    return text


def _host(text: str) -> tuple[str, int | None]:
    parts = re.fullmatch(r"(?:([\w.-]+)|\[([0-9a-f:.]+)\])(?::([0-9]{1,5}))?", text.lower())
    if not parts or int(parts[3] or 1) not in range(1, 65536):
        raise ValueError(
            "must list HOST or HOST:PORT, such as hooks.slack.com, with no scheme or *"
        )
    return (parts[1] or parts[2]).encode("idna").decode(), int(parts[3]) if parts[3] else None


def _site(text: str) -> str:
    if text and not re.fullmatch(r"https?://[^\s/?#<>|@]+/?", text):
        raise ValueError("must be the address of the pages, such as https://evalfleet.example.com")
    return text.rstrip("/")


def _issuer(text: str) -> str:
    on_loopback = r"http://(?:localhost|127\.0\.0\.1|\[::1\])(?::[0-9]+)?"
    if text and not re.fullmatch(rf"(?:https://[^\s/?#@]+|{on_loopback})(?:/[^\s?#]*)?", text):
        raise ValueError("must be an https:// address, such as https://accounts.example.com")
    return text.removesuffix("/.well-known/openid-configuration")


Address = Annotated[str, AfterValidator(_address)]
Seconds = Annotated[float, Field(gt=0, le=1e7)]
Days = Annotated[float, Field(gt=0, le=36_500)]


class Settings(BaseSettings):
    """docs/operations.md explains each of these."""

    model_config = SettingsConfigDict(env_prefix="EVALFLEET_", env_ignore_empty=True)

    data: Path = Path("evalfleet-data")
    database_url: SecretStr | None = None
    admin_key: SecretStr | None = None
    secret_key: SecretStr | None = None
    grpc: Address = "127.0.0.1:50051"
    http: Address = "127.0.0.1:8080"
    metrics: Address | None = None
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    isolation: Literal["run", "session"] = "run"
    function_evals: bool = True
    jails: Annotated[int, Field(ge=1, le=1024)] | None = None
    max_backlog: Annotated[int, Field(ge=1)] = 100_000
    retention_days: Days | None = None
    result_retention_days: Days | None = None
    requests_per_second: Annotated[int, Field(ge=1)] = 2000
    open_calls: Annotated[int, Field(ge=1)] = 2000
    questions_per_hour: Annotated[int, Field(ge=1)] = 1000
    inactivity_seconds: Seconds | None = None
    settle_seconds: Annotated[float, Field(ge=0, le=3600)] = 5
    open_turn_seconds: Seconds = 3600
    max_wait_seconds: Seconds = 60
    lease_seconds: Annotated[int, Field(ge=2, le=3600)] = 120
    drain_seconds: Seconds = 25
    takeover_seconds: Seconds = 30
    retry_seconds: Seconds = 1
    alert_seconds: Seconds = 60
    destination_hosts: Annotated[frozenset[tuple[str, int | None]], NoDecode] = frozenset()
    public_url: Annotated[str, AfterValidator(_site)] = ""
    oidc_issuer: Annotated[str, AfterValidator(_issuer)] = ""
    oidc_client_id: str = ""
    oidc_client_secret: SecretStr = SecretStr("")
    oidc_scopes: str = "openid email profile"
    oidc_groups_claim: str = "groups"

    @field_validator("destination_hosts", mode="before")
    @classmethod
    def _are_hosts(cls, listed: Any) -> Any:
        return map(_host, listed.replace(",", " ").split()) if isinstance(listed, str) else listed

    @field_validator("database_url")
    @classmethod
    def _is_postgresql(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("postgresql://", "postgres://")):
            raise ValueError("must start with postgresql:// (for SQLite, leave it out)")
        return url

    @model_validator(mode="after")
    def _tls_is_whole(self) -> Self:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("--tls-cert and --tls-key go together")
        return self

    @model_validator(mode="after")
    def _provider_is_whole(self) -> Self:
        parts = self.oidc_issuer, self.oidc_client_id, self.oidc_client_secret.get_secret_value()
        if any(parts) and not all(parts):
            raise ValueError("EVALFLEET_OIDC_ISSUER, _CLIENT_ID and _CLIENT_SECRET go together")
        return self


def load[S: BaseSettings](kind: type[S], **flags: Any) -> S:
    """Read settings from these flags and the environment, or raise CannotStart."""
    try:
        return kind(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        prefix = kind.model_config.get("env_prefix")
        faults = [
            "".join(f"{prefix}{str(name).upper()} (or its flag): " for name in fault["loc"][:1])
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        ]
        raise CannotStart("; ".join(faults)) from None
