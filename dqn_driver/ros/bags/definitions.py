"""A message type's definition as text, which a bag carries for readers that lack the type."""

import re

from dqn_driver.ros.commands import interface

_FROM_IDL = {"double": "float64", "float": "float32", "boolean": "bool", "octet": "byte"}
_FIELD = re.compile(r"(?P<sequence>sequence<)?(?P<base>[\w/]+)[^\[]*(?P<size>\[\d+\])?")


def definition_of(kind: str) -> str:
    texts: dict[str, str] = {}
    _collect(kind.replace("/msg/", "/"), texts)
    own, *nested = texts
    return "".join([texts[own], *(f"{'=' * 80}\nMSG: {name}\n{texts[name]}" for name in nested)])


def _collect(name: str, texts: dict[str, str]) -> None:
    texts[name] = ""
    for field, idl in interface(name.replace("/", "/msg/")).get_fields_and_field_types().items():
        parts = _FIELD.fullmatch(idl)
        assert parts, idl
        base, suffix = parts["base"], "[]" if parts["sequence"] else parts["size"] or ""
        texts[name] += f"{_FROM_IDL.get(base, base)}{suffix} {field}\n"
        if "/" in base and base not in texts:
            _collect(base, texts)
