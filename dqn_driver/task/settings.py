"""The settings of the driving task."""

from functools import partial

from dqn_driver.core.run_settings import RunSettings
from dqn_driver.core.settings import Settings, setting
from dqn_driver.task.actions import ActionSettings
from dqn_driver.task.cars import CarSettings

NIMBLE_RADIANS = 0.35


class MapSettings(Settings):
    """Map"""

    map: str = setting(
        "neighborhood",
        "A road file or `.npy` route; or a built-in map, such as circuit, with any `:SEED`.",
    )
    map_format: str = setting(
        "auto", "A road file's layout.", choices=("auto", "segments", "centre_line")
    )
    map_units: str = setting("m", "A road file's units.", choices=("m", "cm"))
    map_offset: tuple[float, ...] = setting(
        (0.0, 0.0), "Subtracted from the file's x and y, in its units.", -1e9, 1e9
    )
    map_scale: float = setting(1.0, "Enlarges the map, and a road file's widths.", 1e-3, 1e3)
    map_axes: str = setting(
        "auto",
        "Whether y is right of x (ned: segments) or left (ros: centre lines).",
        choices=("auto", "ned", "ros"),
    )
    road_width: float = setting(8.0, "Width of roads whose map gives none, in metres.", 0.2, 50)


class TaskSettings(Settings):
    """Task"""

    reward: str = setting(
        "",
        "Your own reward: FILE.py with a `reward_function`, or module:function. A ROS vehicle "
        "with no map has `takeovers`.",
    )
    reward_decay: float = setting(1.3, "Reward is exp(-reward_decay * metres off centre).", 0, 100)
    reward_distance: float = setting(1.5, "Metres off centre beyond which reward is 0.", 0.01, 100)
    off_road_distance: float = setting(3.5, "Metres off centre that end an episode.", 0.01, 100)
    stall_speed: float = setting(1.0, "Speed under which an episode ends, in m/s.", 0, 60)
    stall_grace: float = setting(2.0, "Seconds before the stall rule applies.", 0, 600)
    episode_seconds: float = setting(30.0, "Seconds after which an episode is cut off.", 0.1, 3600)
    start_span: float = setting(0.4, "Middle share of a road in which episodes start.", 0, 1)
    start_facing: str = setting(
        "either", "Which way episodes start along a road.", choices=("either", "forwards")
    )
    lane: str = setting(
        "centre", "Where on the road to drive.", choices=("centre", "right", "left")
    )


class ObstacleSettings(Settings):
    """Obstacles"""

    obstacles: float = setting(0.0, "Things in the way, in each 100 m of road.", 0, 1000)
    blocked: float = setting(
        0.0, "Share of episodes with blocked roads; 0.5 with `brake`.", 0, 1, needs="obstacles"
    )
    unmapped: bool = setting(
        False, "Hide them from the guide and the referee, as in AirSim.", needs="obstacles"
    )


class RewardSettings(Settings):
    """The learner's reward"""

    task_weight: float = setting(0.0, "Weight of the task's reward; 1 with no guide.", 0, 1000)
    crash_penalty: float = setting(2.0, "Subtracted at any ending but the time limit.", 0, 1000)
    normalise_rewards: bool = setting(
        False, "Learn from rewards as if they ran from 0 to 1, and from a crash's as if it were 0."
    )
    reward_clip: float = setting(0.0, "If not 0, rewards are clipped to this, either way.", 0, 1e9)


_guide = partial(setting, needs="guide_weight")


class GuideSettings(Settings):
    """The guide (a planner's reward)"""

    guide_weight: float = setting(1.0, "Weight of aiming at the driving line.", 0, 1000)
    guide_steps: int = _guide(0, "If not 0, the step by which its labels have faded.", 0, 10**9)
    guide_seconds: float = _guide(0.79, "How far ahead that aim is taken.", 0.01, 10)
    guide_delay: float = _guide(0.2, "Seconds that the car goes straight before it turns.", 0, 5)
    guide_radius: float = _guide(6.0, "Radius of the driving line's corners, in metres.", 0, 1000)
    smoothness: float = _guide(1.0, "Cost of steering, and of changing it.", 0, 100)
    progress_weight: float = _guide(0.5, "Reward for `sprint_speed` on a clear road.", 0, 1000)


class DrivingSettings(
    GuideSettings,
    RewardSettings,
    ObstacleSettings,
    TaskSettings,
    MapSettings,
    CarSettings,
    ActionSettings,
    RunSettings,
):
    @property
    def lane_side(self) -> int:
        """Positive to the left."""
        return {"left": 1, "centre": 0, "right": -1}[self.lane]

    @property
    def has_course(self) -> bool:
        """Whether there is more to the task than the middle of an empty road."""
        return bool(self.obstacles or self.brake or self.lane_side or self.turns)

    @property
    def commands_turns(self) -> bool:
        """In `drive`, that is for the user or the navigator."""
        return self.turns and self.mode != "drive"

    @property
    def is_nimble(self) -> bool:
        """Whether it can turn far in the time that its steering takes to answer."""
        return self.full_lock * self.target_speed * self.guide_delay > NIMBLE_RADIANS

    @property
    def full_lock(self) -> float:
        """The curvature of the hardest steering among the actions."""
        return float(self.curvature(-(max(map(abs, self.steering_values)) or 1.0)))
