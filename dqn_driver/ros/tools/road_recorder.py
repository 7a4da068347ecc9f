"""Writing a centre line from odometry, while someone drives along it."""

import contextlib
import math
from pathlib import Path

from nav_msgs.msg import Odometry

from dqn_driver.core.errors import UserError, say
from dqn_driver.core.files import refuse_existing
from dqn_driver.ros import topics
from dqn_driver.ros.launching.process import StopSignal
from dqn_driver.ros.messages import fix_from
from dqn_driver.ros.tool_node import tool_node
from dqn_driver.training.config import vehicle_of
from dqn_driver.training.request import Request

SPACING = 0.5
LONGEST_STEP = 10.0
SHORTEST_LAP = 30.0


def record_road(path: Path, request: Request) -> None:
    refuse_existing(path)
    points: list[complex] = []
    endings: list[str] = []
    with tool_node() as node:
        request.suggest({"vehicle": "twist" if "odom_topic" in request.values() else "airsim"})
        # Only odometry matters, and the user may well have left API control off in order to drive.
        given = request.values() | {"image_topic": "", "command_topic": ""}
        request.inherited |= vehicle_of(request.config()).probe(
            given, lambda: contextlib.nullcontext(node)
        )
        config, stop = request.config(), StopSignal()

        def on_odom(message: Odometry) -> None:
            x, y, _ = fix_from(message, config.odom_axes).pose
            step = abs(complex(x, y) - points[-1]) if points else SPACING
            if step > LONGEST_STEP:
                endings.append("the car jumped, as in a reset")
            elif step >= SPACING and math.isfinite(x + y) and not endings:
                points.append(complex(x, y))
                file.write(f"{x:.3f},{y:.3f}\n")
                if (
                    len(points) * SPACING > SHORTEST_LAP
                    and abs(points[-1] - points[0]) < 2.5 * SPACING
                ):
                    endings.append("the lap is closed")

        try:
            with path.open("x", buffering=1) as file:
                file.write("x_m,y_m\n")
                node.create_subscription(
                    Odometry, config.odom_topic, on_odom, topics.best_effort(100)
                )
                say(
                    f"Recording {config.odom_topic}. Drive one lap along the centre, or "
                    "press Ctrl-C."
                )
                node.spin_until(lambda: stop.received or endings, math.inf)
        except OSError as error:
            raise UserError(f"cannot write {path}: {error.strerror}") from error
    if len(points) < 2:
        path.unlink()
        raise UserError(f"{config.odom_topic} showed no movement, so there is no road to write")
    say(f"Wrote {len(points)} points to {path}" + (f": {endings[0]}" if endings else ""))
