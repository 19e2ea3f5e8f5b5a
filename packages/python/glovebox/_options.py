"""Keyword arguments as the service's parameters and flags, and its messages in their terms."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from ._errors import UsageError
from ._types import OPTIONS, SETTINGS


def spell(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, (list, tuple, range)):
        return ",".join(map(spell, value))
    return str(value)


def given(options: Mapping[str, Any], known: frozenset[str], what: str) -> list[tuple[str, Any]]:
    for name in options:
        if name not in known:
            raise UsageError(f"no {what} is called {name!r}; there are {', '.join(sorted(known))}")
    return [(name.replace("_", "-"), value) for name, value in options.items() if value is not None]


def variant(name: str, options: Mapping[str, Any]) -> str:
    pairs = [(option, spell(value)) for option, value in given(options, OPTIONS["variant"], "option of a variant")]
    # These would be read as the start of another option.
    if ":" in name:
        raise UsageError(f"invalid name {name!r} for a variant")
    for option, value in pairs:
        if re.search(r",\s*[^\W\d]", value):
            raise UsageError(in_our_terms(f"invalid value {value!r} for `{option}`"))
    return f"{name}:" + ",".join(f"{option}={value}" for option, value in pairs)


def query(operation: str, options: Mapping[str, Any]) -> str:
    """Each parameter, behind an ampersand."""
    pairs: list[tuple[str, str]] = []
    for name, value in given(options, OPTIONS[operation], f"option of {operation}"):
        if name == "variants":
            pairs += [("variant", variant(*each)) for each in value.items()]
        elif name != "password":
            pairs.append((name, spell(value)))
    return "".join(f"&{name}={quote(value, errors='replace')}" for name, value in pairs)


def flags(settings: Mapping[str, Any]) -> list[str]:
    found = []
    for name, value in given(settings, SETTINGS, "setting"):
        if name == "watermarks":
            found += [f"--watermark={mark}={spell(file)}" for mark, file in value.items()]
        elif name == "font-dirs":
            found += [f"--font-dir={spell(folder)}" for folder in value] or ["--no-fonts"]
        else:
            found.append(f"--{name}={spell(value)}")
    return found


def in_our_terms(message: str) -> str:
    """What follows "value" is the user's own text."""
    return re.sub(r"(?<!value )`([a-z-]+)`", rename, message)


def rename(found: re.Match[str]) -> str:
    name = found[1].replace("-", "_")
    return f"`{name}`" if name in OPTIONS["convert"] or name in SETTINGS else found[0]
