"""Diagnostics as exceptions and warnings. The extension module calls these functions by name."""

import inspect
import json
import logging
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

logger = logging.getLogger("claimc")


@dataclass(frozen=True)
class Diagnostic:
    """One problem. `text` is all of it, as the command would print it."""

    severity: Literal["error", "warning", "note"]
    code: str
    message: str
    labels: list[dict[str, Any]] = field(repr=False)
    notes: list[str] = field(repr=False)
    help: str | None = field(repr=False)
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


class ClaimError(Exception):
    """A fault in the contracts, the study or the data. It reads as the command would print it."""

    __module__ = "claimc"

    def __init__(self, text: str, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = tuple(diagnostics)


class ClaimWarning(UserWarning):
    """A doubt that stops nothing, such as an invalid sample or too few calibration groups."""

    __module__ = "claimc"

    def __init__(self, text: str, diagnostic: Diagnostic | None = None) -> None:
        super().__init__(text)
        self.diagnostic = diagnostic


def parse(diagnostics: str) -> list[Diagnostic]:
    return [Diagnostic(**parts) for parts in json.loads(diagnostics)]


def error(text: str, diagnostics: str) -> ClaimError:
    return ClaimError(text.rstrip(), parse(diagnostics))


def fault(code: str, message: str, help: str) -> ClaimError:
    """An error that the Python side finds, in the form of all others."""
    text = f"error: {message}\n  help: {help}"
    return ClaimError(text, [Diagnostic("error", code, message, [], [], help, text)])


def warn(diagnostics: str) -> None:
    warn_of(parse(diagnostics))


def warn_of(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        text = diagnostic.text.removeprefix("warning: ")
        warnings.warn(ClaimWarning(text, diagnostic), stacklevel=_depth_of_caller())


def _depth_of_caller() -> int:
    """A warning should point at the user's line, however deep in the package it arose."""
    frame, depth = inspect.currentframe(), 0
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, depth = frame.f_back, depth + 1
    return depth


def log(text: str) -> None:
    logger.info(text)
