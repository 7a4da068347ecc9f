"""The settings of a run, and of its wiring to a vehicle."""

from dqn_driver.core.settings import Settings, setting

VEHICLE_TOPICS = ("image_topic", "odom_topic", "command_topic")


class RunSettings(Settings):
    """Run"""

    mode: str = setting("train", "")
    real_time: bool = setting(False, "Run a simulator by the clock, not in lock step.")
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
    first_episode: int = setting(0, "", 0, 10**12)

    @property
    def trains(self) -> bool:
        return self.mode in ("train", "trainer", "actor", "python")


class FleetSettings(Settings):
    """Several cars"""

    actors: int = setting(1, "Cars that this launch starts.", 1, 16)
    network: bool = setting(False, "Let a trainer and its actors meet beyond this host.")
    run_id: str = setting("", "The run's identity; an actor given one joins no other run.")
    weights_interval: int = setting(25, "Steps between publications of the weights.", 1, 100)
    trainer_namespace: str = setting("", "")


class WiringSettings(Settings):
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
    connect_seconds: float = setting(30.0, "How long to look for the bridge or trainer.", 0, 1e6)


class BagSettings(Settings):
    """Bags"""

    record: bool = setting(False, "Write a bag to `RUN_DIR/bag`.")
    bag: str = setting("", "A bag, tub or log to learn from, score on or replay; `A,B` is several.")
    go_live: bool = setting(
        False, "After the bags, train on the vehicle; `vehicle:=` turns it on.", needs="bag"
    )
    imitate: bool = setting(
        False, "Copy the bags' driver; automatic when they give no reward.", needs="bag"
    )
    offline_updates: int = setting(
        5000,
        "Least updates from bags alone, unless imitation overfits.",
        1,
        10**10,
        needs="bag",
    )
    rate: float = setting(0.0, "Replay speed, as a multiple of real time; 0 is flat out.", 0, 1000)
    video: str = setting("", "Where a replay writes a video: .mp4, .avi, .gif or .webp.")


class GraphSettings(BagSettings, WiringSettings, FleetSettings, RunSettings):
    @property
    def offline(self) -> bool:
        return self.trains and bool(self.bag) and not self.go_live
