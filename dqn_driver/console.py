"""Telling the user what is going on."""

import contextlib
import sys


def say(text: str) -> None:
    # A closed pipe or terminal must not cost the run its checkpoint.
    with contextlib.suppress(OSError):
        print(text, file=sys.stderr, flush=True)
