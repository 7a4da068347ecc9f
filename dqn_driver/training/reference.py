"""The parameters in words, for `--help` and the docs. Run it to print docs/parameters.md."""

import textwrap
from collections.abc import Collection
from dataclasses import Field
from typing import Any

from dqn_driver.core.settings import allowed_values, as_text, names
from dqn_driver.training.commands import USAGES
from dqn_driver.training.config import FIELDS, INTERNAL, Config

INTRODUCTION = """# Parameters

Give any of these as `name:=value`, or in a ROS 2 parameter file named by `config:=`; arguments
override the file.

```yaml
/**:
  ros__parameters:
    gamma: 0.8
    map: neighborhood:3
```

Sections are matched to nodes as in ROS 2, by full name, with `*` for one part of a name and `**`
for any number. A more exact section overrides a wider one. A run has one value for each setting, so
a section for any of its nodes, such as `dqn_trainer`, sets it for all. The safety settings are
taken only from one that reaches `dqn_safety`. What is for other nodes is left out, and listed.

An unknown name or a value out of range is refused before anything starts. So is a setting that
would do nothing, such as `n_steps` with `ppo`, or `gamma` in `drive`. A file may hold settings for
other commands, and a run's own `config.yaml` may hold any.

The defaults below are those of `dqn` with the sedan in the built-in simulator. Each vehicle, car,
reward and learner brings its own, which a run's `config.yaml` shows. `make docs` writes this page.
"""


def describe(field: Field[Any]) -> str:
    allowed = allowed_values(field)
    limits = f"{allowed}; " if allowed else ""
    return f"{field.metadata['description']} ({limits}default: {as_text(field.default) or 'none'})"


def sections(wanted: Collection[str] = FIELDS) -> dict[str, list[Field[Any]]]:
    public = {name: f for name, f in FIELDS.items() if name in wanted and name not in INTERNAL}
    groups = {
        str(g.__doc__): [f for n, f in public.items() if n in names(g)] for g in Config.__mro__
    }
    return {title: members for title, members in reversed(groups.items()) if members}


def help_text(command: str, everything: bool) -> str:
    usage = USAGES[command]
    groups = {
        "Everyday parameters; --help-all lists the rest": [
            FIELDS[n] for n in usage.everyday.split()
        ]
    }
    lines = ["Examples:", *(f"  dqn-driver {command} {example}" for example in usage.examples)]
    for title, members in (
        sections(FIELDS.keys() - usage.ignores) if everything else groups
    ).items():
        lines += ["", f"{title}:"]
        for field in members:
            start, indent = f"  {field.name}:=".ljust(19) + " ", " " * 20
            lines.append(textwrap.fill(start + describe(field), 100, subsequent_indent=indent))
    return "\n".join(lines)


def markdown() -> str:
    lines = [INTRODUCTION]
    for title, members in sections().items():
        lines += [f"## {title}", "", "| Name | Default | Allowed | Meaning |", "|---|---|---|---|"]
        for field in members:
            cells = [f"`{field.name}`", as_text(field.default), allowed_values(field)]
            lines.append("| " + " | ".join([*cells, field.metadata["description"]]) + " |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(markdown(), end="")
