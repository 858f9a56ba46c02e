"""Asks an OpenAI-compatible endpoint for one JSON object."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import AfterValidator, AnyHttpUrl, Field, SecretStr, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from authoring.model.dialect import Dialect
from authoring.model.failures import ModelUnavailable, ProviderError, reported
from authoring.model.replies import Reply
from sandbox.guest.results import clean_text

if TYPE_CHECKING:
    from openai import AsyncOpenAI

__all__ = ["BadReply", "HeaderKey", "Messages", "Model", "ModelSettings", "ModelUnavailable"]

type Messages = list[dict[str, str]]

_FIRST_TOKENS = 2000


def _fits_a_header(key: SecretStr | None) -> SecretStr | None:
    text = key.get_secret_value().strip() if key else ""
    if not (text.isascii() and text.isprintable()):
        raise ValueError("it may hold only printable ASCII characters")
    return SecretStr(text) if text else None


HeaderKey = Annotated[SecretStr | None, AfterValidator(_fits_a_header)]


class ModelSettings(BaseSettings):
    """Names the model that drafts and repairs, and says how to reach it."""

    model_config = SettingsConfigDict(env_prefix="EVALFLEET_MODEL_", env_ignore_empty=True)

    url: AnyHttpUrl | None = None
    name: str = ""
    key: HeaderKey = None
    timeout_seconds: Annotated[float, Field(gt=0, le=3600)] = 90
    send_error_text: bool = False

    @model_validator(mode="after")
    def _has_a_name(self) -> Self:
        if self.url and not self.name:
            raise ValueError("EVALFLEET_MODEL_URL needs EVALFLEET_MODEL_NAME")
        return self

    def secrets(self) -> list[str]:
        """Return the key, and the parts of the URL that could be one."""
        url = urlsplit(str(self.url))
        return [
            self.key.get_secret_value() if self.key else "",
            unquote(url.password or ""),
            *(value for name, value in parse_qsl(url.query) if name != "api-version"),
        ]


class BadReply(Exception):
    """The model answered, but not with what was asked for."""


@dataclass
class _Learnt:
    """Holds the dialect that last worked. The copies of a Model share it."""

    dialect: Dialect = field(default_factory=Dialect)


@dataclass
class Model:
    """Puts questions to the model. `before_asking` may raise, to keep one from being put."""

    settings: ModelSettings
    before_asking: Callable[[], None] = lambda: None
    _learnt: _Learnt = field(default_factory=_Learnt)

    @classmethod
    def configured(cls, settings: ModelSettings) -> "Model | None":
        """Return the model that the settings name, or None if they name none."""
        return cls(settings) if settings.url else None

    async def ask(self, messages: Messages, needed: str) -> dict[str, Any]:
        """Return the last object with the key `needed`, from a reply that the model finished."""
        for tokens in _FIRST_TOKENS, 4 * _FIRST_TOKENS:
            self.before_asking()
            reply = await self._complete(messages, tokens)
            if reply.cut_off:
                continue
            if answer := reply.answer(needed):
                return answer
            raise BadReply(f'the reply held no JSON object with "{needed}"')
        raise BadReply("the reply was cut off twice, being too long for the cap or the context")

    async def ask_and_read[R](
        self,
        messages: Messages,
        needed: str,
        read: Callable[[dict[str, Any]], R],
        say: Callable[[str], None],
    ) -> R:
        """Return what `read` makes of the answer. After a BadReply, say why and ask once more."""
        try:
            return read(await self.ask(messages, needed))
        except BadReply as error:
            say("Asking again")
            reason = clean_text(str(error), 1000)
            *earlier, last = messages
            again = f"{last['content']}\n\nYour last answer was unusable: {reason}."
            return read(await self.ask([*earlier, last | {"content": again}], needed))

    async def _complete(self, messages: Messages, tokens: int) -> Reply:
        openai = await asyncio.to_thread(__import__, "openai")  # It takes a second to load.
        seconds, body = self.settings.timeout_seconds, b""
        try:
            # The client retries 429s, 5xxs and lost connections, and heeds Retry-After. Its own
            # timeout is for each read, so the whole gets a deadline here.
            async with asyncio.timeout(seconds), self._client() as client:
                body = await self._post(client, messages, tokens)
            return Reply.read(body)
        except TimeoutError:
            summary, said = f"it gave no answer in {seconds:g} s", ""
        except ProviderError as refusal:
            if refusal.is_cut_off:
                return Reply("", cut_off=True)
            summary, said = refusal.summary, refusal.said
        except openai.OpenAIError as error:
            summary, said = "it cannot be reached", str(error.__cause__ or error)
        except ValueError:
            summary, said = "its answer is not a chat completion", body.decode(errors="replace")
        raise reported(summary, said, self.settings.secrets())

    async def _post(self, client: "AsyncOpenAI", messages: Any, tokens: int) -> bytes:
        """Send the question, and again without each option that the provider refuses."""
        from openai import APIStatusError

        dialect = self._learnt.dialect
        while True:
            try:
                response = await client.chat.completions.with_raw_response.create(
                    model=self.settings.name, messages=messages, **dialect.options(tokens)
                )
            except APIStatusError as error:
                refusal = ProviderError(error.status_code, error.body)
                if not (simpler := dialect.after(refusal)):
                    raise refusal from None
                dialect = simpler
            else:
                if dialect.lasting:
                    self._learnt.dialect = dialect
                return bytes(response.content)

    def _client(self) -> "AsyncOpenAI":
        from openai import AsyncOpenAI, DefaultAsyncHttpxClient

        url = urlsplit(str(self.settings.url))
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        key = self.settings.key.get_secret_value() if self.settings.key else "none"
        # Azure reads the key from a header of its own, which a redirect would carry elsewhere.
        azure = {"api-key": key} if self.settings.key and "api-version" in query else {}
        os.environ.pop("OPENAI_CUSTOM_HEADERS", None)  # No argument keeps the client from them.
        return AsyncOpenAI(
            base_url=url._replace(path=path, query="", fragment="").geturl(),
            default_query=query,
            default_headers=azure,
            http_client=DefaultAsyncHttpxClient(follow_redirects=not azure),
            api_key=key,
            organization="",  # Otherwise it would send along the OPENAI_* variables.
            project="",
            max_retries=3,
            timeout=None,
        )
