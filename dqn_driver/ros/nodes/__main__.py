"""Starts any node: `ros2 run dqn_driver NAME`, or `python -m dqn_driver.ros.nodes NAME`."""

import importlib
import signal
import sys
from pathlib import Path

from dqn_driver.core.errors import UserError
from dqn_driver.ros.launching.process import REFUSED, StopSignal, tune_process
from dqn_driver.ros.launching.session import Session


def main() -> int:
    # Before the slow imports, so that an early Ctrl-C is as quiet as a late one.
    stop = StopSignal()
    tune_process()
    executable = Path(sys.argv[0]).name
    role, session = executable.removesuffix("_node"), Session.inherited()
    try:
        importlib.import_module(f"dqn_driver.ros.nodes.{executable}").NODE.run(role, stop, session)
    except (UserError, OSError) as error:
        if not (session and session.leave_note(role, str(error))):
            print(f"error: {error}", file=sys.stderr)
        return REFUSED if isinstance(error, UserError) else 1
    except Exception as error:
        if session:
            session.leave_note(role, f"{type(error).__name__}: {error}")
        raise
    if session and stop.received:
        session.leave_note(role, f"it was sent {signal.Signals(stop.received).name}")
    return 0


if __name__ == "__main__":
    del sys.argv[0]
    sys.exit(main())
