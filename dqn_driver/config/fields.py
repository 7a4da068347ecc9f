"""Declaring a setting, and turning what a user typed into its value."""

import dataclasses
import difflib
import math
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, get_args, get_origin

from dqn_driver.errors import UserError

T = TypeVar("T")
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
) -> T:
    metadata = {"description": description, "low": low, "high": high, "choices": tuple(choices)}
    return dataclasses.field(default=default, metadata=metadata)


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


def as_json(settings: object) -> dict[str, Any]:
    """A dataclass's values as they come back from JSON, so that the two can be compared."""
    values = dataclasses.asdict(settings)  # type: ignore[call-overload]
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def parse_values(section: type, raw: Mapping[str, object]) -> dict[str, Any]:
    """Checks names, types and ranges against the dataclass `section`."""
    fields = {field.name: field for field in dataclasses.fields(section)}
    for name in raw:
        if name not in fields:
            raise UserError(f"unknown parameter {name!r}{suggestion(name, fields)}")
    return {name: _parse(fields[name], value) for name, value in raw.items()}


def build(section: type[T], raw: Mapping[str, object]) -> T:
    return section(**parse_values(section, raw))


def extract(section: type[T], settings: object) -> T:
    """The part of `settings` that `section` declares."""
    names = [field.name for field in dataclasses.fields(section)]  # type: ignore[arg-type]
    return section(**{name: getattr(settings, name) for name in names})


def _parse(field: dataclasses.Field[Any], value: object) -> object:
    if get_origin(field.type) is not tuple:
        return _parse_scalar(field, field.type, value)
    items = value.strip("[] ").replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not 1 <= len(items) <= MAX_LIST_LENGTH:
        raise _refusal(field, value, f"a list of 1 to {MAX_LIST_LENGTH} numbers")
    return tuple(_parse_scalar(field, get_args(field.type)[0], item) for item in items)


def _parse_scalar(field: dataclasses.Field[Any], kind: object, value: object) -> object:
    if not isinstance(value, str | int | float):
        raise _refusal(field, value, "a single value")
    text = as_text(value)
    if kind is bool:
        if text.lower() not in _BOOLEANS:
            raise _refusal(field, value, "true or false")
        return _BOOLEANS[text.lower()]
    if kind is str:
        choices = field.metadata["choices"]
        if choices and text.lower() not in choices:
            raise _refusal(field, value, f"one of {allowed_values(field)}", choices)
        return text.lower() if choices else text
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
