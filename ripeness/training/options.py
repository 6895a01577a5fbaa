"""The options that every task has. No torch here: pages and --help read them."""

import contextlib
import json
from collections.abc import Iterable
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ripeness.errors import InputError


class BaseOptions(BaseModel):
    """What --set changes. A study has its own; a task has these and more."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    retired: ClassVar[tuple[str, ...]] = ()  # options that stored runs still name, and that now do nothing

    @model_validator(mode="before")
    @classmethod
    def _without_retired(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name not in cls.retired}


class Options(BaseOptions):
    """The training loop's options. Each task adds its own."""

    batch_size: int = Field(default=16, ge=1, description="Images a step, in each process")
    learning_rate: float = Field(default=1e-3, gt=0, description="Peak learning rate")
    final_rate: float = Field(default=0.02, ge=0, le=1, description="Share of the peak rate left at the end")
    warmup_steps: int = Field(default=30, ge=0, description="Steps over which the rate rises to its peak")
    ema_decay: float = Field(default=0.995, ge=0, lt=1, description="Decay of the shipped running average")
    clip_norm: float = Field(default=10.0, gt=0, description="Largest gradient norm")
    seed: int = Field(default=0, ge=0, description="Seed of every random draw")
    save_seconds: float = Field(default=50, gt=0, description="Seconds between whole saves")
    validate_seconds: float = Field(default=60, gt=0, description="Seconds between scores and sample grids")
    clock: Literal["wall", "cpu"] = Field(
        default="wall", description="cpu: a budget counts only the processor time that the steps get"
    )
    snapshots: list[float] = Field(default=[], description="Shares of the budget at which weights are kept")
    precision: Literal["auto", "fp32"] = Field(default="auto", description="auto: bf16 where it is faster")
    compile: Literal["auto", "off", "on", "graphs"] = Field(
        default="auto", description="torch.compile, or that with CUDA graphs. auto: on for long GPU runs"
    )


def parse_changes(changes: Iterable[str]) -> dict[str, Any]:
    """Read NAME=VALUE settings. A value is JSON, or else text."""
    options = {}
    for change in changes:
        name, equals, text = change.partition("=")
        if not equals:
            raise InputError(f"An option is set as NAME=VALUE, not '{change}'.")
        options[name] = text
        with contextlib.suppress(ValueError):
            options[name] = json.loads(text)
    return options


def as_text(value: Any) -> str:
    """An option's value as `parse_changes` reads it."""
    return value if isinstance(value, str) else json.dumps(value)


def parse_stages(text: str | None) -> list[str] | None:
    return [name.strip() for name in (text or "").split(",") if name.strip()] or None
