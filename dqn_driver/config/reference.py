"""The parameters in words, for `--help` and the docs. Run it to print docs/parameters.md."""

from dataclasses import Field, fields
from typing import Any

from dqn_driver.config import Config
from dqn_driver.config.fields import allowed_values, as_text

INTRODUCTION = """# Parameters

Give any of these as `name:=value`, or in a ROS 2 parameter file named by `config:=`; arguments
override the file. A run has one configuration, so node names in the file make no difference.
If `vehicle:=` differs from the file's own, the file's safety settings are left out.
An unknown name or a value out of range is refused before anything starts.

```yaml
/**:
  ros__parameters:
    gamma: 0.8
    map: neighborhood:3
```

`make docs` writes this page from `dqn_driver/config/`.
"""


def describe(field: Field[Any]) -> str:
    allowed = allowed_values(field)
    limits = f"{allowed}; " if allowed else ""
    return f"{field.metadata['description']} ({limits}default: {as_text(field.default) or 'none'})"


def sections() -> dict[str, tuple[Field[Any], ...]]:
    leaves = [section for section in reversed(Config.__mro__) if section.__bases__ == (object,)]
    return {str(section.__doc__): fields(section) for section in leaves}


def help_text() -> str:
    return "\n\n".join(
        "\n".join([f"{title}:", *(f"  {field.name}:= {describe(field)}" for field in members)])
        for title, members in sections().items()
    )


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
