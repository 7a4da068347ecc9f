"""Telling the user what is going on, and the one error that they are meant to see."""

import contextlib
import sys
from importlib.util import find_spec


class UserError(Exception):
    """A problem that the user can mend. It is shown as one line, without a traceback."""


def refuse_if(condition: object, message: str) -> None:
    if condition:
        raise UserError(message)


def require(user: str, *modules: str) -> None:
    missing = [name.replace("sklearn", "scikit-learn") for name in modules if not find_spec(name)]
    refuse_if(missing, f"{user} needs more packages: pip install {' '.join(missing)}")


def say(text: str) -> None:
    # A closed pipe or terminal must not cost the run its checkpoint.
    with contextlib.suppress(OSError):
        print(text, file=sys.stderr, flush=True)
