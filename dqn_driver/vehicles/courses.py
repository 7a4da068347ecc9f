"""What obstacles, a lane and turns bring to any vehicle's settings, and what they rule out."""

from typing import Any

from dqn_driver.core.errors import refuse_if
from dqn_driver.task.actions import ActionSettings
from dqn_driver.task.cars import CARS

# A cone, a painted line or a side street must show from further off than a corner.
VIEW = {"frame_width": 64, "frame_height": 24, "stack_depth": 1, "command_history": 3}
BLOCKED_SHARE = 0.5
# Half lock is too coarse to pass within a metre of something, so there is also this share of it.
NUDGE = 0.2


def course_defaults(settings: Any, knows_obstacles: bool) -> dict[str, Any]:
    if not settings.has_course:
        return {}
    steering = CARS[settings.car].get("steering_values", ActionSettings.steering_values)
    nudge = round(NUDGE * max(steering), 2)
    defaults: dict[str, Any] = VIEW | {"steering_values": sorted([*steering, -nudge, nudge])}
    if settings.obstacles:
        can_stop = settings.brake and not settings.unmapped
        defaults |= {"brake": True, "blocked": BLOCKED_SHARE * can_stop}
    return defaults | ({} if knows_obstacles else {"unmapped": settings.brake})


def check_course(settings: Any) -> None:
    from dqn_driver.task.maps import check_lane, load_map  # a car need not load Shapely
    from dqn_driver.task.obstacles import Obstacles

    refuse_if(settings.vector_size, "obstacles, lanes and turns need observation:=camera")
    refuse_if(
        settings.teacher == "scripted", "the scripted teacher knows no obstacles, lanes or turns"
    )
    refuse_if(settings.blocked and not settings.brake, "blocked roads need a policy with a brake")
    if settings.lane_side:
        check_lane(settings, load_map(settings))
    if settings.obstacles:
        Obstacles(settings, load_map(settings)).check()
