"""Reading and writing ROS 2 parameter files, and layering them into a configuration."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import yaml

from dqn_driver.config import Config
from dqn_driver.config.fields import parse_values
from dqn_driver.config.run import SafetySettings
from dqn_driver.errors import UserError
from dqn_driver.files import read_text

MAX_CONFIG_BYTES = 256 * 2**10
MAX_NESTING = 8
PARAMETERS_KEY = "ros__parameters"


def read_parameter_file(path: Path) -> dict[str, Any]:
    """The parameters under every node name in the file: a run has one configuration."""
    text = read_text(path, "config", MAX_CONFIG_BYTES)
    try:
        _check_size(text)
        # Composing keeps values as typed, so that each is read as its own setting's type.
        root = yaml.compose(text, yaml.BaseLoader)
        if not isinstance(root, yaml.MappingNode):
            raise UserError(f"expected `/**:`, with `{PARAMETERS_KEY}:` under it")
        values: dict[str, Any] = {}
        _collect(root, values, inside=False)
        return values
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


def _collect(mapping: yaml.MappingNode, values: dict[str, Any], inside: bool) -> None:
    for key, node in mapping.value:
        name, line = str(key.value), key.start_mark.line + 1
        if isinstance(node, yaml.MappingNode) and not inside:
            _collect(node, values, inside=name == PARAMETERS_KEY)
            continue
        if name == PARAMETERS_KEY and not node.value:
            continue
        try:
            if not inside:
                raise UserError(f"{name!r} must be under `/**:` and `{PARAMETERS_KEY}:`")
            is_list = isinstance(node, yaml.SequenceNode)
            raw = [item.value for item in node.value] if is_list else node.value
            value = parse_values(Config, {name: raw})[name]
            if values.setdefault(name, value) != value:
                raise UserError(f"{name} is set twice, to different values")
        except UserError as error:
            raise UserError(f"line {line}: {error}") from error


def parameter_file_text(values: Mapping[str, object]) -> str:
    # JSON's values are YAML too, and quote every string, as ROS needs for ones like "1e3" or "y".
    lines = [
        f"    {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in values.items()
    ]
    return "\n".join(["/**:", f"  {PARAMETERS_KEY}:", *lines, ""])


def config_text(config: Config) -> str:
    return parameter_file_text(asdict(config))


def read_arguments(arguments: Mapping[str, str]) -> dict[str, Any]:
    """The values that `name:=value` arguments give, over those of the file named by `config`."""
    typed = parse_values(Config, arguments)
    path = typed.pop("config", "")
    filed = read_parameter_file(Path(path).expanduser()) if path else {}
    if "vehicle" in filed and typed.get("vehicle", filed["vehicle"]) != filed["vehicle"]:
        # A simulator's config.yaml says armed and uncapped, which must not reach a real car.
        for field in fields(SafetySettings):
            filed.pop(field.name, None)
    return filed | typed
