"""The settings of a run, and of its wiring to a vehicle."""

from dataclasses import dataclass

from dqn_driver.config.fields import setting

REAL_VEHICLES = ("ackermann", "twist", "twist_stamped")
VEHICLE_TOPICS = ("image_topic", "odom_topic", "command_topic")


@dataclass(frozen=True)
class RunSettings:
    """Run"""

    vehicle: str = setting(
        "sim", "What is driven.", choices=("sim", "airsim", *REAL_VEHICLES, "gymnasium")
    )
    gym_env: str = setting("", "The environment of `vehicle:=gymnasium`, as `[module:]ID`.")
    mode: str = setting(
        "drive",
        "What the graph is for; each launch file sets it.",
        choices=("train", "drive", "replay"),
    )
    real_time: bool = setting(False, "Run the built-in simulator by the clock, not in lock step.")
    policy: str = setting("", "A policy file to drive with, or to start training from.")
    config: str = setting("", "A ROS 2 parameter file; arguments override it.")
    run_dir: str = setting("", "Where the run is kept; empty makes a new folder in `runs/`.")
    resume: bool = setting(False, "Continue the run in `run_dir`, or else the latest in `runs/`.")
    seed: int = setting(0, "Seeds the weights, exploration, starts and looks.", 0, 2**32 - 1)
    max_steps: int = setting(
        100_000,
        "Steps after which the run ends. `drive` has 3010 in `sim`, else no end.",
        1,
        10**12,
    )
    checkpoint_seconds: float = setting(60.0, "Seconds between checkpoints.", 0.01, 86_400)
    first_episode: int = setting(0, "Number of the first episode; a resume sets it.", 0, 10**12)


@dataclass(frozen=True)
class FleetSettings:
    """Several cars"""

    actors: int = setting(1, "Cars that this launch starts.", 1, 16)
    network: bool = setting(False, "Let a trainer and its actors meet beyond this host.")
    run_id: str = setting("", "The run's identity; an actor given one joins no other run.")
    trainer_namespace: str = setting("", "Where a shared trainer is; each launch file sets it.")


@dataclass(frozen=True)
class WiringSettings:
    """Wiring"""

    image_topic: str = setting("image", "The vehicle's camera.")
    odom_topic: str = setting("odom", "The vehicle's odometry.")
    command_topic: str = setting("command", "Where commands go.")
    odom_axes: str = setting(
        "ros", "The odometry's axes; found for AirSim.", choices=("ros", "ned", "enu")
    )
    colour_order: str = setting(
        "auto", "Overrides the images' label.", choices=("auto", "rgb", "bgr")
    )
    namespace: str = setting(
        "", "The nodes' namespace. Simulated runs and replays put it under `/dqn_sim`."
    )
    use_sim_time: bool = setting(False, "Stamp commands by `/clock`. Timeouts never use it.")


@dataclass(frozen=True)
class SafetySettings:
    """Safety"""

    watchdog: float = setting(0.3, "Seconds without a fresh decision until the stop.", 0.1, 10)
    armed: bool = setting(False, "Whether the vehicle may move at start; true in simulators.")
    watch_only: bool = setting(False, "Publish decisions, and no commands.")
    max_speed: float = setting(1.0, "Speed cap in m/s; 60 in simulators.", 0.01, 60)
    max_steering_rate: float = setting(
        10.0,
        "Steering change a second, where 1 is full lock; 0, as in simulators, is any.",
        0,
        1000,
    )
    uncertainty_limit: float = setting(
        0.0, "If not 0, slow down in proportion when an ensemble is less sure than this.", 0, 1e6
    )
    require_odometry: bool = setting(
        False, "Stop without odometry, even if commands are speeds; `odom_topic:=` turns it on."
    )


@dataclass(frozen=True)
class AirSimSettings:
    """AirSim"""

    airsim_vehicle: str = setting("", "Which car, if the bridge has several.")
    airsim_camera: str = setting("", "Which camera, if the car has several.")
    reset_service: str = setting("/airsim_node/reset", "The bridge's reset service.")
    connect_seconds: float = setting(
        30.0, "How long to look for the bridge, or the trainer.", 0, 1e6
    )
    rpc_host: str = setting("127.0.0.1", "The simulator's address, for teleports and collisions.")
    rpc_port: int = setting(41451, "Its RPC port.", 1, 65535)
    rpc_timeout: float = setting(3.0, "Seconds allowed for each call.", 0.05, 600)
    roll_speed: float = setting(1.0, "Speed reached before an episode is recorded, in m/s.", 0, 60)


@dataclass(frozen=True)
class BagSettings:
    """Bags"""

    record: bool = setting(False, "Write a bag to `RUN_DIR/bag`.")
    bag: str = setting("", "A bag to replay or to learn from; `A,B` learns from several.")
    go_live: bool = setting(False, "After the bags, train on the vehicle; `vehicle:=` turns it on.")
    imitate: bool = setting(False, "Copy the bags' driver; automatic when they give no reward.")
    offline_updates: int = setting(
        5000, "Least number of updates when training from bags alone.", 1, 10**10
    )
    rate: float = setting(0.0, "Replay speed, as a multiple of real time; 0 is flat out.", 0, 1000)
    video: str = setting("", "Where a replay writes a video: .mp4, .avi, .gif or .webp.")
