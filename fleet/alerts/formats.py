"""Writes the HTTP request that each kind of destination expects."""

import base64
import html
import re
import secrets
import uuid
from importlib.metadata import version
from typing import Any

import httpx
from standardwebhooks import Webhook

from fleet.alerts.credentials import Credentials
from fleet.alerts.messages import Notice, Score
from fleet.alerts.wording import category_in_words
from fleet.core.clock import now
from fleet.records.alerts import StoredDestination, StoredMessage
from sandbox.runs.run import Result, Run
from sandbox.sessions.model import json_bytes, time_text

_AGENT = f"evalfleet/{version('evalfleet')}"
_SLACK_CHARACTERS = 3000
_LANGFUSE_ENVIRONMENT = re.compile(r"(?!langfuse)[a-z0-9_-]{1,40}")


def new_signing_secret() -> str:
    """Return a secret in the form that Standard Webhooks libraries take."""
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def request_for(
    destination: StoredDestination,
    credentials: Credentials,
    url: httpx.URL,
    message: StoredMessage,
    content: Notice | Score,
) -> httpx.Request:
    """Return the request that delivers a message. Phoenix and Langfuse get no notice but a test."""
    score = content if isinstance(content, Score) else None
    if destination.kind == "phoenix":
        return _phoenix(credentials.secret, url, score)
    if destination.kind == "langfuse":
        return _langfuse(destination.organisation, credentials, url, score)
    assert isinstance(content, Notice)
    if destination.kind == "slack":
        return _slack(url, content)
    return _webhook(credentials.secret, url, message, content)


def _request(method: str, url: httpx.URL, body: bytes | None, **headers: str) -> httpx.Request:
    headers |= {"user-agent": _AGENT} | ({"content-type": "application/json"} if body else {})
    return httpx.Request(method, url, content=body, headers=headers)


def _below(url: httpx.URL, path: str) -> httpx.URL:
    return url.copy_with(raw_path=url.raw_path.partition(b"?")[0].rstrip(b"/") + path.encode())


def _webhook(secret: str, url: httpx.URL, message: StoredMessage, notice: Notice) -> httpx.Request:
    data = notice.data | {"text": notice.text}
    body = json_bytes(
        {"type": message.type, "timestamp": time_text(message.created_at), "data": data}
    )
    sent_at = now()
    headers = {
        "webhook-id": message.message_id,
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": Webhook(secret).sign(message.message_id, sent_at, body),
    }
    return _request("POST", url, body, **headers)


def _slack(url: httpx.URL, notice: Notice) -> httpx.Request:
    # Slack reads a mention or a link only between angle brackets, and plain text has no markup.
    text = html.escape(notice.text, quote=False)
    if len(text) > _SLACK_CHARACTERS:
        text = re.sub(r"&\w*$", "", text[: _SLACK_CHARACTERS - 1]) + "…"
    sections: list[dict[str, Any]] = [{"type": "plain_text", "text": text, "emoji": False}]
    links = [(notice.link, "Open in evalfleet")]
    links += [(each.link, f"{each.eval_key}: {category_in_words(each)}") for each in notice.causes]
    for address, label in links:
        link = f"<{html.escape(address, quote=False)}|{html.escape(label, quote=False)}>"
        if address and len(link) <= _SLACK_CHARACTERS:
            sections.append({"type": "mrkdwn", "text": link, "verbatim": True})
    body = {
        "text": text,
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [{"type": "section", "text": each} for each in sections],
    }
    return _request("POST", url, json_bytes(body))


def _phoenix(api_key: str, url: httpx.URL, score: Score | None) -> httpx.Request:
    headers = {"authorization": f"Bearer {api_key}"} if api_key else {}
    if score is None:
        return _request("GET", _below(url, "/v1/projects?limit=1"), None, **headers)
    annotation: dict[str, Any] = {
        "session_id": score.session_id,
        "name": "evalfleet.note" if score.name == "note" else score.name,  # Phoenix drops `note`.
        "annotator_kind": "CODE",
        "identifier": "evalfleet",
        "result": {"label": "no score", "explanation": "The latest evaluation gave no such score."},
    }
    if score.source:
        run, result = score.source
        label = {True: "passed", False: "not passed", None: None}[result.bool_value]
        annotation["result"] = {
            "score": result.number,
            "label": label,
            "explanation": result.reasoning or run.summary,
        }
        annotation["metadata"] = _metadata(run, result)
    # Without `sync`, Phoenix says yes even for a session that it does not have.
    address = _below(url, "/v1/session_annotations?sync=true")
    return _request("POST", address, json_bytes({"data": [annotation]}), **headers)


def _langfuse(
    organisation: str, credentials: Credentials, url: httpx.URL, score: Score | None
) -> httpx.Request:
    pair = base64.b64encode(f"{credentials.public_key}:{credentials.secret}".encode()).decode()
    headers = {"authorization": f"Basic {pair}"}
    if score is None:
        return _request("GET", _below(url, "/api/public/projects"), None, **headers)
    identity = ascii((organisation, score.session_id, score.name))
    score_id = str(uuid.uuid5(uuid.NAMESPACE_OID, identity))
    if not score.source:
        return _request("DELETE", _below(url, f"/api/public/scores/{score_id}"), None, **headers)
    run, result = score.source
    body = {
        "id": score_id,
        "sessionId": score.session_id,
        "name": score.name,
        "value": result.number,
        "dataType": "BOOLEAN" if result.kind.is_pass_or_fail else "NUMERIC",
        # If it were left out, the comment of the score before would stay.
        "comment": result.reasoning or run.summary or "",
        "metadata": _metadata(run, result),
    }
    if _LANGFUSE_ENVIRONMENT.fullmatch(score.environment):
        body["environment"] = score.environment
    return _request("POST", _below(url, "/api/public/scores"), json_bytes(body), **headers)


def _metadata(run: Run, result: Result) -> dict[str, Any]:
    facts = {"eval_version": run.eval_version, "evaluation_id": run.evaluation_id}
    return {"source": "evalfleet", "unit": result.unit or ""} | facts
