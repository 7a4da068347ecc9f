"""Reading and writing ROS 2 parameter files."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.files import read_text

MAX_CONFIG_BYTES = 256 * 2**10
MAX_NESTING = 8
PARAMETERS_KEY = "ros__parameters"


class Entry(NamedTuple):
    line: int
    name: str
    value: Any  # as typed, so that each can be read as its own setting's type
    section: str  # the name of a node, in full or with wildcards

    def reaches(self, node: str) -> bool:
        """As in ROS 2, `*` stands for one part of a name, and `**` for any number."""
        wildcards = {"*": r"/\w+", "**": r"(/\w+)*"}
        parts = re.sub(r"(/\*\*)+", "/**", self.section).split("/")[1:]
        return bool(
            re.fullmatch("".join(wildcards.get(p) or f"/{re.escape(p)}" for p in parts), node)
        )

    @property
    def precedence(self) -> int:
        """The more of a name that a section spells out, the more it counts."""
        return sum("*" not in part for part in self.section.split("/")) + ("*" not in self.section)


def read_entries(path: Path) -> list[Entry]:
    text = read_text(path, "config", MAX_CONFIG_BYTES)
    try:
        _check_size(text)
        root = yaml.compose(text, yaml.BaseLoader)
        if not isinstance(root, yaml.MappingNode):
            raise UserError(f"expected `/**:`, with `{PARAMETERS_KEY}:` under it")
        return list(_entries(root, ""))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise UserError(f"config {path}, line {line}: {error.problem}") from error
    except (UserError, yaml.YAMLError) as error:
        raise UserError(f"config {path}: {str(error).splitlines()[0]}") from error


def _check_size(text: str) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise UserError(f"it is nested deeper than the limit of {MAX_NESTING}")
        if isinstance(event, yaml.AliasEvent):
            raise UserError("ROS 2 parameter files cannot use aliases")


def _entries(mapping: yaml.MappingNode, section: str) -> Iterator[Entry]:
    for key, node in mapping.value:
        name, line = str(key.value), key.start_mark.line + 1
        if not isinstance(node, yaml.MappingNode):
            if name != PARAMETERS_KEY or node.value:
                raise UserError(
                    f"line {line}: {name!r} must be under `/**:` and `{PARAMETERS_KEY}:`"
                )
        elif name != PARAMETERS_KEY:
            yield from _entries(node, f"{section}/{name.strip('/')}".rstrip("/"))
        else:
            refuse_if(not section, f"line {line}: `{PARAMETERS_KEY}:` must be under `/**:`")
            for key, value in node.value:
                is_list = isinstance(value, yaml.SequenceNode)
                typed = [item.value for item in value.value] if is_list else value.value
                yield Entry(key.start_mark.line + 1, str(key.value), typed, section)


def parameter_file_text(values: Mapping[str, object]) -> str:
    # JSON's values are YAML too, and quote every string, as ROS needs for ones like "1e3" or "y".
    lines = [
        f"    {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in values.items()
    ]
    return "\n".join(["/**:", f"  {PARAMETERS_KEY}:", *lines, ""])
