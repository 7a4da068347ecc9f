"""The settings that a policy file carries: what it sees, how it is built and what it can do."""

from dataclasses import dataclass

from dqn_driver.config.fields import setting
from dqn_driver.errors import UserError

MAX_IMAGE_SIDE = 8192
LANE_SIZE = 3


@dataclass(frozen=True)
class CameraSettings:
    """Camera and preprocessing"""

    observation: str = setting(
        "camera",
        "What the policy sees; `lane` is the car's place on the map's roads.",
        choices=("camera", "lane"),
    )
    period: float = setting(0.1, "Seconds from one decision to the next.", 0.01, 2)
    camera_width: int = setting(256, "Image width that the crop refers to.", 8, MAX_IMAGE_SIDE)
    camera_height: int = setting(144, "Image height that the crop refers to.", 8, MAX_IMAGE_SIDE)
    crop_top: int = setting(76, "First image row kept.", 0, MAX_IMAGE_SIDE)
    crop_rows: int = setting(59, "Image rows kept.", 1, MAX_IMAGE_SIDE)
    crop_left: int = setting(0, "First image column kept.", 0, MAX_IMAGE_SIDE)
    crop_columns: int = setting(256, "Image columns kept.", 1, MAX_IMAGE_SIDE)
    frame_width: int = setting(32, "Width that the crop is shrunk to.", 4, 512)
    frame_height: int = setting(20, "Height that the crop is shrunk to.", 4, 512)
    colour: str = setting("rgb", "Colours that the network sees.", choices=("grey", "rgb"))
    stack_depth: int = setting(4, "Frames that the network sees at once.", 1, 16)
    vector_size: int = setting(
        0, "If not 0, frames are vectors this long; set by the observation.", 0, 4096
    )

    @property
    def frame_dtype(self) -> str:
        return "<f4" if self.vector_size else "u1"

    @property
    def frame_shape(self) -> tuple[int, int, int]:
        if self.vector_size:
            return 1, self.vector_size, 1
        return self.frame_height, self.frame_width, 3 if self.colour == "rgb" else 1


@dataclass(frozen=True)
class ActionSettings:
    """Actions"""

    steering_values: tuple[float, ...] = setting(
        (-1.0, -0.5, 0.0, 0.5, 1.0), "The steering of each action; positive is right.", -1, 1
    )
    target_speed: float = setting(9.0, "Speed that throttle and brake hold, in m/s.", 0.05, 60)
    sprint_speed: float = setting(
        0.0, "If not 0, a second speed that the network may choose.", 0, 60
    )
    continuous: bool = setting(False, "Act anywhere between the actions; set by `algorithm`.")
    action_mask: tuple[int, ...] = setting(
        (1,), "For each action, 1 if it is allowed; a single 1 allows all.", 0, 1
    )
    max_steering_step: float = setting(
        0.0, "If not 0, allows only steering within this of the last.", 0, 2
    )
    pedal_rule: str = setting(
        "proportional", "How that speed is held.", choices=("proportional", "on_off")
    )
    command_history: int = setting(2, "Own recent commands that the network sees.", 0, 16)
    speed_input: bool = setting(False, "Whether the network also sees the car's speed.")
    action_size: int = setting(0, "Numbers in one Gymnasium action; set from `gym_env`.", 0, 10)
    action_values: tuple[float, ...] = setting(
        (0.0,), "Those actions, one after another; a grid by default.", -1e9, 1e9
    )
    action_repeat: int = setting(1, "Gymnasium steps for which each action is held.", 1, 100)


@dataclass(frozen=True)
class NetworkSettings:
    """Network"""

    standardise: bool = setting(True, "Take out each stack's tint and contrast; else feed 0-255.")
    conv_channels: tuple[int, ...] = setting((16, 32, 32), "Filters of each convolution.", 1, 512)
    conv_kernels: tuple[int, ...] = setting((4, 3, 3), "Kernel size of each convolution.", 1, 16)
    conv_strides: tuple[int, ...] = setting((2, 2, 1), "Stride of each convolution.", 1, 16)
    conv_pooling: bool = setting(False, "Pad each convolution, and follow it by 2x2 max-pooling.")
    hidden_units: tuple[int, ...] = setting((96,), "Width of each dense layer.", 1, 4096)
    hidden_activation: str = setting(
        "norm_relu", "What follows each dense layer.", choices=("norm_relu", "relu", "none")
    )
    dueling: bool = setting(True, "Split the head into a value and advantages.")


@dataclass(frozen=True)
class ModelSettings:
    """Model"""

    approximator: str = setting(
        "network",
        "What maps an observation to values; set by `algorithm`.",
        choices=("network", "tiles", "radial", "trees"),
    )
    head: str = setting(
        "values",
        "What a network gives for each action; set by `algorithm`.",
        choices=("values", "votes", "particles", "gaussian", "logits"),
    )
    heads: int = setting(10, "Votes or particles for each action.", 2, 100)
    memory_units: int = setting(0, "Width of the LSTM, with `ppo`.", 0, 512)
    cells: tuple[int, ...] = setting(
        (8,), "Cells or radial centres along each number of a vector, or along all.", 1, 100_000
    )
    tilings: int = setting(1, "Offset grids of those cells; 1 is a plain table.", 1, 64)
    trees: int = setting(8, "Trees for each action.", 1, 500)
    tree_depth: int = setting(7, "Levels of each tree.", 1, 14)

    @property
    def has_ensemble(self) -> bool:
        """Whether the head says how sure it is."""
        return self.head not in ("values", "logits")


@dataclass(frozen=True)
class PolicySettings(ModelSettings, NetworkSettings, ActionSettings, CameraSettings):
    def __post_init__(self) -> None:
        if self.crop_top + self.crop_rows > self.camera_height:
            raise UserError("crop_top + crop_rows must not exceed camera_height")
        if self.crop_left + self.crop_columns > self.camera_width:
            raise UserError("crop_left + crop_columns must not exceed camera_width")
        if self.action_size and len(self.action_values) % self.action_size:
            raise UserError(f"action_values must come in rows of {self.action_size}")
        if not len(self.conv_channels) == len(self.conv_kernels) == len(self.conv_strides):
            raise UserError("conv_channels, conv_kernels and conv_strides must be equally long")
        if self.max_steering_step and (self.action_size or not self.command_history):
            raise UserError("max_steering_step needs a car, and a command_history of at least 1")
