"""What each command has no use for, and the everyday settings that its help shows."""

from typing import NamedTuple

from dqn_driver.agents.settings import (
    DeepSettings,
    FamilySettings,
    ScheduleSettings,
    TargetSettings,
)
from dqn_driver.core.run_settings import BagSettings, FleetSettings, RunSettings, WiringSettings
from dqn_driver.core.settings import Settings, names, setting
from dqn_driver.policy.settings import (
    CameraSettings,
    ExplorationSettings,
    PolicySettings,
    TeacherSettings,
)
from dqn_driver.task.cars import CarSettings
from dqn_driver.task.gate import SafetySettings
from dqn_driver.task.settings import (
    GuideSettings,
    MapSettings,
    ObstacleSettings,
    RewardSettings,
    TaskSettings,
)
from dqn_driver.vehicles.airsim.settings import AirSimSettings
from dqn_driver.vehicles.gazebo.vehicle import GazeboSettings
from dqn_driver.vehicles.sim.vehicle import SimulatorSettings
from dqn_driver.vehicles.vehicle import CAR_IN_A_SIMULATOR
from dqn_driver.vehicles.wired.settings import WiredSettings


class ValidationSettings(Settings):
    """Validation"""

    validation_interval: int = setting(1000, "Steps between validations; 0 is never.", 0, 10**9)
    validation_episodes: int = setting(
        100, "Greedy episodes in a full validation; fewer in Gazebo and in real time.", 1, 10_000
    )
    skill_completion: float = setting(0.97, "Share of validation episodes that must last.", 0, 1)
    skill_reward: float = setting(0.72, "Reward per step that validation must average.", -1e9, 1e9)
    skill_return: float = setting(
        1e9, "With Gymnasium, the mean return to reach; its own threshold if it has one.", -1e9, 1e9
    )
    stop_on_skill: bool = setting(True, "End the run when a validation passes.")
    stop_cleared: int = setting(
        0, "If not 0, a validation passes once it clears this many episodes.", 0, 10_000
    )
    stop_return: float = setting(1e9, "End the run at this trailing mean return.", -1e9, 1e9)
    stop_window: int = setting(10, "Training episodes in that mean.", 1, 10_000)


class Usage(NamedTuple):
    title: str
    ignores: set[str]
    everyday: str = ""
    examples: tuple[str, ...] = ()


_LEARNING = names(
    *(ScheduleSettings, DeepSettings, TargetSettings, FamilySettings, ValidationSettings),
    *(RewardSettings, GuideSettings),
    "algorithm reward resume checkpoint_seconds go_live imitate offline_updates unaided_seconds",
)
_TRAINING = _LEARNING | names(ExplorationSettings, TeacherSettings, FleetSettings, WiredSettings)
_GRAPH = names(WiringSettings, SafetySettings, BagSettings, "real_time")
_WORLD = names(
    MapSettings, TaskSettings, ObstacleSettings, SimulatorSettings, GazeboSettings, AirSimSettings
)
_REPLAY = {"rate", "video"}
_ALL = (
    _TRAINING
    | _GRAPH
    | _WORLD
    | names(*PolicySettings.__mro__, RunSettings, CarSettings, "vehicle gym_env")
)
_CAR = "vehicle car map world gui gym_env"

USAGES = {
    "train": Usage(
        "`train`", _REPLAY | {"run_id"},
        f"{_CAR} obstacles lane turns reward algorithm run_dir resume seed max_steps "
        "stop_on_skill policy teacher bag record real_time config",
        (
            "run_dir:=runs/first",
            "obstacles:=2 turns:=true map:=mixed",
            "vehicle:=ackermann car:=f1tenth image_topic:=/camera/image command_topic:=/drive",
            "vehicle:=gazebo car:=deepracer map:=circuit",
            "vehicle:=gazebo car:=deepracer world:=track.world map:=track.npy reward:=reward.py",
            "run_dir:=runs/first resume:=true stop_on_skill:=false max_steps:=20000",
        ),
    ),
    "trainer": Usage(
        "a trainer, which has no car of its own",
        _REPLAY | names(SafetySettings, "record actors teacher_topic joy_axes gui run_id")
        | names("reset reset_entity wait_seconds"),
        "vehicle car map world reward algorithm model run_dir resume seed max_steps stop_on_skill "
        "policy real_time network namespace config",
        ("vehicle:=airsim map:=roads.txt run_dir:=runs/night network:=true",),
    ),
    "actor": Usage(
        "an actor, since its trainer does the learning",
        _LEARNING | names(BagSettings, "run_dir max_steps policy"),
        f"{_CAR} actors network namespace epsilon_scale teacher connect_seconds rpc_port config",
        ("vehicle:=airsim map:=roads.txt network:=true",),
    ),
    "drive": Usage(
        "`drive`", _TRAINING | _REPLAY | {"bag"},
        f"policy {_CAR} image_topic command_topic odom_topic namespace armed max_speed watch_only "
        "watchdog record run_dir real_time max_steps config",
        (
            "real_time:=true",
            "policy:=car.onnx vehicle:=ackermann image_topic:=/camera/image command_topic:=/drive",
        ),
    ),
    "replay": Usage(
        "`replay`",
        _TRAINING | _WORLD | names(SafetySettings, "vehicle gym_env seed record real_time")
        | names("odom_topic odom_axes use_sim_time connect_seconds") | CAR_IN_A_SIMULATOR,
        "bag policy run_dir video rate max_steps image_topic command_topic colour_order car config",
        ("bag:=runs/drive/bag policy:=new.safetensors video:=new.mp4",),
    ),
    "evaluate": Usage(
        "`evaluate`",
        (_TRAINING | _GRAPH | names(AirSimSettings, "run_dir max_steps"))
        - {"reward", "max_speed", "bag"},
        f"{_CAR} obstacles blocked bag reward seed max_speed episode_seconds sim_light "
        "sim_delay sim_variety config",
        (
            "runs/first/policy.safetensors --json",
            "town.safetensors sim_light:=dusk",
            "car.onnx bag:=mycar/data",
        ),
    ),
    "compare": Usage(
        "`evaluate` with a bag",
        _ALL - names(
            "bag policy max_steps config car wheelbase steering_limit colour_order",
            "image_topic command_topic odom_topic",
        ),
    ),
    "python": Usage(
        "dqn_driver.train(), which starts no ROS; use `dqn-driver train`",
        _GRAPH | {"actors", "network", "run_id", "teacher_topic", "joy_axes"},
    ),
    "roads": Usage("`roads`", _ALL - names(MapSettings, "car car_width config")),
    "road_recording": Usage(
        "`roads --record`",
        _ALL - names(MapSettings, "car car_width config")
        - names("vehicle odom_topic odom_axes airsim_vehicle connect_seconds")
        - names("rpc_host rpc_port rpc_timeout"),
    ),
    "doctor": Usage(
        "`doctor`",
        _ALL - names(
            WiringSettings, AirSimSettings, MapSettings, CameraSettings,
            "config vehicle policy car wheelbase steering_limit observation off_road_distance",
            "teacher teacher_topic joy_axes",
        ) | names("namespace use_sim_time reset_service roll_speed"),
    ),
    "stand-in": Usage(
        "`stand-in`",
        _ALL - names(
            MapSettings, CarSettings, SimulatorSettings,
            "config seed camera_width camera_height airsim_vehicle airsim_camera rpc_port",
            "obstacles",
        ),
    ),
}  # fmt: skip
