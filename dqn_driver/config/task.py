"""The settings of the driving task and of the built-in simulator."""

from dataclasses import dataclass

from dqn_driver.config.fields import setting


@dataclass(frozen=True)
class MapSettings:
    """Map"""

    map: str = setting(
        "neighborhood",
        "A road file; or neighborhood, narrow, circuit or mixed, with an optional `:SEED`.",
    )
    map_format: str = setting(
        "auto", "A road file's layout.", choices=("auto", "segments", "centre_line")
    )
    map_units: str = setting("m", "A road file's units.", choices=("m", "cm"))
    map_offset: tuple[float, ...] = setting(
        (0.0, 0.0), "Subtracted from the file's x and y, in its units.", -1e9, 1e9
    )
    map_scale: float = setting(1.0, "Enlarges a road file's map and widths.", 1e-3, 1e3)
    map_axes: str = setting(
        "auto",
        "Whether y is right of x (ned: segments) or left (ros: centre lines).",
        choices=("auto", "ned", "ros"),
    )
    road_width: float = setting(8.0, "Width of roads whose map gives none, in metres.", 0.2, 50)


@dataclass(frozen=True)
class TaskSettings:
    """Task"""

    reward_decay: float = setting(1.3, "Reward is exp(-reward_decay * metres off centre).", 0, 100)
    reward_distance: float = setting(1.5, "Metres off centre beyond which reward is 0.", 0.01, 100)
    off_road_distance: float = setting(3.5, "Metres off centre that end an episode.", 0.01, 100)
    stall_speed: float = setting(1.0, "Speed under which an episode ends, in m/s.", 0, 60)
    stall_grace: float = setting(2.0, "Seconds before the stall rule applies.", 0, 600)
    episode_seconds: float = setting(30.0, "Seconds after which an episode is cut off.", 0.1, 3600)
    start_span: float = setting(0.4, "Middle share of a road in which episodes start.", 0, 1)


@dataclass(frozen=True)
class SimulatorSettings:
    """Built-in simulator"""

    sim_delay: float = setting(0.1, "Seconds before a command takes effect.", 0, 2)
    sim_grip: float = setting(9.8, "Largest sideways acceleration, in m/s^2.", 0.5, 50)
    sim_steering_lag: float = setting(0.12, "Time constant of the steering, in seconds.", 0.001, 5)
    sim_light: str = setting("day", "The time of day.", choices=("day", "dusk"))
    sim_variety: float = setting(
        0.0, "How much light, ground, mount, grip and delay vary by episode.", 0, 1
    )
    sim_fov: float = setting(90.0, "The camera's horizontal field of view, in degrees.", 20, 150)
    sim_camera_height: float = setting(1.5, "The camera's height, in metres.", 0.1, 5)
    sim_camera_left: float = setting(0.0, "The camera's offset to the left, in metres.", -2, 2)
    sim_camera_pitch: float = setting(0.0, "The camera's tilt downwards, in degrees.", -20, 20)
    sim_camera_yaw: float = setting(0.0, "The camera's turn to the left, in degrees.", -45, 45)


@dataclass(frozen=True)
class ChassisSettings:
    """Chassis"""

    wheelbase: float = setting(2.7, "Distance between the axles, in metres.", 0.05, 20)
    steering_limit: float = setting(0.35, "Wheel angle at full steering, in radians.", 0.01, 1.4)
