"""Reads the settings of an outside evaluator from the environment."""

from typing import Annotated

from pydantic import AnyHttpUrl, Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from authoring.model.client import HeaderKey

_Seconds = Annotated[float, Field(gt=0, le=1e7)]


class EvaluatorSettings(BaseSettings):
    """Says how to call an outside evaluator, under the names of its published contract."""

    model_config = SettingsConfigDict(env_prefix="EVALUATOR_", env_ignore_empty=True)

    endpoint: AnyHttpUrl | None = None
    token: HeaderKey = None
    organisation: str = "default"
    workers: Annotated[int, Field(ge=1, le=100)] = 2
    claim_batch: Annotated[int, Field(ge=1, le=100)] = 4
    request_timeout_ms: Annotated[int, Field(ge=1, le=3_600_000)] = 30_000
    max_attempts: Annotated[int, Field(ge=1)] = 5
    polling_interval_secs: Annotated[float, Field(ge=0, le=1e7)] = 10
    max_poll_duration_secs: _Seconds = 3600
    config_refresh_secs: _Seconds = 300
    poll_idle_secs: _Seconds = 2
