"""Writing a centre line from odometry, while someone drives along it."""

import contextlib
import math
from collections.abc import Iterable
from pathlib import Path

from nav_msgs.msg import Odometry

from dqn_driver.core.errors import UserError, say
from dqn_driver.core.files import refuse_existing, write_atomically
from dqn_driver.ros import topics
from dqn_driver.ros.launching.process import StopSignal
from dqn_driver.ros.messages import fix_from
from dqn_driver.ros.tool_node import tool_node
from dqn_driver.task.laps import Lap
from dqn_driver.training.config import vehicle_of
from dqn_driver.training.request import Request

HEADER = "x_m,y_m,z_m\n"


def record_road(path: Path, request: Request) -> None:
    refuse_existing(path)
    with tool_node() as node:
        request.suggest({"vehicle": "twist" if "odom_topic" in request.values() else "airsim"})
        # Only odometry matters, and the user may well have left API control off in order to drive.
        given = request.values() | {"image_topic": "", "command_topic": ""}
        request.inherited |= vehicle_of(request.config()).probe(
            given, lambda: contextlib.nullcontext(node)
        )
        config, stop = request.config(), StopSignal()
        lap = Lap(config.scale)

        def on_odom(message: Odometry) -> None:
            fix = fix_from(message, config.odom_axes)
            row = (fix.pose.x, fix.pose.y, fix.height)
            if math.isfinite(sum(row)) and lap.add(*row):
                file.write(_line(row))  # at once, so that a kill loses nothing

        try:
            with path.open("x", buffering=1) as file, vehicle_of(config).driven_by_hand():
                file.write(HEADER)
                node.create_subscription(
                    Odometry, config.odom_topic, on_odom, topics.best_effort(100)
                )
                say(
                    f"Recording {config.odom_topic}. Drive one lap along the centre, or "
                    "press Ctrl-C."
                )
                node.spin_until(lambda: stop.received or lap.ending, math.inf)
        except OSError as error:
            raise UserError(f"cannot write {path}: {error.strerror}") from error
    if len(lap) < 2:
        path.unlink()
        raise UserError(f"{config.odom_topic} showed no movement, so there is no road to write")
    write_atomically(path, HEADER + "".join(map(_line, lap.rows)))
    say(f"Wrote {len(lap)} points to {path}" + (f": {lap.ending}" if lap.ending else ""))


def _line(row: Iterable[float]) -> str:
    return ",".join(f"{value:.3f}" for value in row) + "\n"
