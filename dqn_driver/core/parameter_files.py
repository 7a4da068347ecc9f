"""Reading and writing ROS 2 parameter files."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import read_text

MAX_CONFIG_BYTES = 256 * 2**10
MAX_NESTING = 8
PARAMETERS_KEY = "ros__parameters"


class Entry(NamedTuple):
    line: int
    name: str
    value: Any  # as typed, so that each can be read as its own setting's type


def read_entries(path: Path) -> list[Entry]:
    """The parameters under every node name in the file: a run has one configuration."""
    text = read_text(path, "config", MAX_CONFIG_BYTES)
    try:
        _check_size(text)
        root = yaml.compose(text, yaml.BaseLoader)
        if not isinstance(root, yaml.MappingNode):
            raise UserError(f"expected `/**:`, with `{PARAMETERS_KEY}:` under it")
        return list(_entries(root, inside=False))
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


def _entries(mapping: yaml.MappingNode, inside: bool) -> Iterator[Entry]:
    for key, node in mapping.value:
        name, line = str(key.value), key.start_mark.line + 1
        if isinstance(node, yaml.MappingNode) and not inside:
            yield from _entries(node, inside=name == PARAMETERS_KEY)
        elif inside:
            is_list = isinstance(node, yaml.SequenceNode)
            yield Entry(line, name, [item.value for item in node.value] if is_list else node.value)
        elif name != PARAMETERS_KEY or node.value:
            raise UserError(f"line {line}: {name!r} must be under `/**:` and `{PARAMETERS_KEY}:`")


def parameter_file_text(values: Mapping[str, object]) -> str:
    # JSON's values are YAML too, and quote every string, as ROS needs for ones like "1e3" or "y".
    lines = [
        f"    {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in values.items()
    ]
    return "\n".join(["/**:", f"  {PARAMETERS_KEY}:", *lines, ""])
