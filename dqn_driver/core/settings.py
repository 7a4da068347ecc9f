"""Declaring a setting, and turning what a user typed into its value.

Pydantic would add 10 MB to each process on a car, and neither it nor msgspec reads all of what
people type, such as `1e4`, `.5` and `yes`.
"""

import copy
import dataclasses
import difflib
import inspect
import math
import os
import reprlib
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeVar, get_args, get_origin

from typing_extensions import dataclass_transform

from dqn_driver.core.errors import UserError

T = TypeVar("T")
# Among a setting's choices, this allows a class of the user's own.
OWN_CLASS = "module:Class"
MAX_LIST_LENGTH = 256
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True}
_BOOLEANS |= {"false": False, "no": False, "off": False, "0": False}


def setting(
    default: T,
    description: str,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    choices: Iterable[str] = (),
    needs: str = "",
) -> T:
    """It acts only while the setting `needs` is on. With no description it is internal."""
    limits = {"low": low, "high": high, "choices": tuple(choices), "needs": needs}
    return dataclasses.field(default=default, metadata={"description": description, **limits})


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Settings:
    """A frozen group of settings, which is valid from the moment that it is built."""

    def __init_subclass__(cls) -> None:
        # Generating these methods for every group would slow each node's start.
        dataclasses.dataclass(init=False, repr=False, eq=False, frozen=True)(cls)

    def __init__(self, **values: object) -> None:
        vars(self).update(values_in(type(self), self) | parse_values(type(self), values))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def but(self: T, **changes: object) -> T:
        """A copy with changes that are known to be sound."""
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed


def names(*groups: type | str) -> set[str]:
    """The settings that each class itself declares, and those that each string lists."""
    listed = (g.split() if isinstance(g, str) else inspect.get_annotations(g) for g in groups)
    return set().union(*listed)


def suggestion(word: str, valid: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(word.lower(), list(valid), n=1, cutoff=0.5)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def allowed_values(field: dataclasses.Field[Any]) -> str:
    """The field's choices or range in words; empty when anything of its type will do."""
    low, high = field.metadata["low"], field.metadata["high"]
    if math.isfinite(high):
        return f"{low:.10g} to {high:.10g}"
    return f"at least {low:.10g}" if math.isfinite(low) else ", ".join(field.metadata["choices"])


def as_text(value: object) -> str:
    """A value as it is typed after `name:=`."""
    if isinstance(value, tuple):
        return "[" + ", ".join(map(as_text, value)) + "]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def values_in(section: type, settings: object) -> dict[str, Any]:
    """The part of `settings` that `section` and its bases declare."""
    return {field.name: getattr(settings, field.name) for field in dataclasses.fields(section)}


def parse_values(section: type, raw: Mapping[str, object]) -> dict[str, Any]:
    """Checks names, types and ranges against the dataclass `section`."""
    fields = {field.name: field for field in dataclasses.fields(section)}
    for name in raw:
        if name not in fields:
            raise UserError(f"unknown parameter {name!r}{suggestion(name, fields)}")
    return {name: _parse(fields[name], value) for name, value in raw.items()}


def _parse(field: dataclasses.Field[Any], value: object) -> object:
    if get_origin(field.type) is not tuple:
        return _parse_scalar(field, field.type, value)
    items = value.strip("[] ").replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not 1 <= len(items) <= MAX_LIST_LENGTH:
        raise _refusal(field, value, f"a list of 1 to {MAX_LIST_LENGTH} numbers")
    return tuple(_parse_scalar(field, get_args(field.type)[0], item) for item in items)


def _parse_scalar(field: dataclasses.Field[Any], kind: object, value: object) -> object:
    if not isinstance(value, str | Real | os.PathLike):
        raise _refusal(field, value, "a single value")
    text = as_text(value)
    if kind is bool:
        if text.lower() not in _BOOLEANS:
            raise _refusal(field, value, "true or false")
        return _BOOLEANS[text.lower()]
    if kind is str:
        choices = field.metadata["choices"]
        if not choices or (OWN_CLASS in choices and ":" in text):
            return text
        if text.lower() not in choices:
            raise _refusal(field, value, f"one of {allowed_values(field)}", choices)
        return text.lower()
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or (kind is int and not number.is_integer()):
        raise _refusal(field, value, "a whole number" if kind is int else "a number")
    if not field.metadata["low"] <= number <= field.metadata["high"]:
        raise _refusal(field, value, allowed_values(field))
    return int(number) if kind is int else number


def _refusal(
    field: dataclasses.Field[Any], value: object, wanted: str, choices: Iterable[str] = ()
) -> UserError:
    shown = reprlib.repr(value)
    return UserError(f"{field.name} must be {wanted}, not {shown}{suggestion(shown, choices)}")
