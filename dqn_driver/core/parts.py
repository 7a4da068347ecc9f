"""What the five kinds of part share, and finding the ones that users write."""

import importlib
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.settings import suggestion


class Part:
    """It owns some settings, has defaults for any, and refuses what it cannot work with."""

    owns: tuple[type | str, ...] = ()

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    def defaults(self) -> dict[str, Any]:
        return {}

    def check(self) -> None:
        """Raises a UserError if the settings will not do."""


def is_users(name: str) -> bool:
    return ":" in name


def import_named(name: str, base: type = object) -> Any:
    """`module:Name` or `FILE.py:Name`. Only ever call it with a name that the local user gave."""
    source, _, member = name.rpartition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    with users_code(name):
        is_file = source.endswith(".py")
        found = runpy.run_path(source) if is_file else vars(importlib.import_module(source))
    refuse_if(member not in found, f"{source} defines no {member}{suggestion(member, found)}")
    fits = base is object or (isinstance(found[member], type) and issubclass(found[member], base))
    refuse_if(not fits, f"{name} must be a subclass of {base.__module__}.{base.__name__}")
    return found[member]


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """Turns whatever it raises into one line, with the place in the user's own file."""
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        stem = Path(name.rpartition(":")[0].removesuffix(".py").replace(".", "/")).name
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if Path(frame.filename).stem == stem]
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise UserError(f"{name}{''.join(lines[-1:])} raised {cause}") from error
