"""The settings that a policy file carries: what it sees, how it is built and what it can do."""

from dqn_driver.core.settings import OWN_CLASS, Settings, setting
from dqn_driver.task.actions import ActionSettings

MAX_IMAGE_SIDE = 8192
VIEW_SIDE = 8


class ObservationSettings(Settings):
    """Observation"""

    observation: str = setting(
        "camera",
        "What the policy sees; `lane` is the car's place on the map, and `vector` Gymnasium's.",
        choices=("camera", "lane", "vector"),
    )
    period: float = setting(0.1, "Seconds from one decision to the next.", 0.01, 2)
    stack_depth: int = setting(4, "Frames that the network sees at once.", 1, 16)
    vector_size: int = setting(0, "", 0, 4096)


class CameraSettings(ObservationSettings):
    """Camera and preprocessing"""

    camera_width: int = setting(256, "Image width that the crop refers to.", 8, MAX_IMAGE_SIDE)
    camera_height: int = setting(144, "Image height that the crop refers to.", 8, MAX_IMAGE_SIDE)
    crop_top: int = setting(76, "First image row kept.", 0, MAX_IMAGE_SIDE)
    crop_rows: int = setting(59, "Image rows kept.", 1, MAX_IMAGE_SIDE)
    crop_left: int = setting(0, "First image column kept.", 0, MAX_IMAGE_SIDE)
    crop_columns: int = setting(256, "Image columns kept.", 1, MAX_IMAGE_SIDE)
    frame_width: int = setting(32, "Width that the crop is shrunk to.", 4, 512)
    frame_height: int = setting(20, "Height that the crop is shrunk to.", 4, 512)
    colour: str = setting("rgb", "Colours that the network sees.", choices=("grey", "rgb"))

    @property
    def frame_dtype(self) -> str:
        return "<f4" if self.vector_size else "u1"

    @property
    def view_size(self) -> int:
        """Bytes in a view: the whole picture as a thumbnail, by which scenes are told apart."""
        return 0 if self.vector_size else VIEW_SIDE**2 * self.frame_shape[2]

    @property
    def frame_shape(self) -> tuple[int, int, int]:
        if self.vector_size:
            return 1, self.vector_size, 1
        return self.frame_height, self.frame_width, 3 if self.colour == "rgb" else 1


class NetworkSettings(Settings):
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


class ModelSettings(Settings):
    """Model"""

    model: str = setting(
        "cnn",
        "What maps an observation to values; the algorithm has a default.",
        choices=("cnn", "cookbook", "tiles", "radial", "trees", OWN_CLASS),
    )
    head: str = setting(
        "values", "", choices=("values", "votes", "particles", "gaussian", "logits")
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


class PolicySettings(ModelSettings, NetworkSettings, ActionSettings, CameraSettings):
    pass


class ExplorationSettings(Settings):
    """Exploration"""

    exploration: str = setting(
        "epsilon",
        "How actions are picked while learning, besides epsilon's random ones.",
        choices=("epsilon", "episode_head", "posterior", "ucb", "vpi", "softmax", "noise"),
    )
    epsilon_start: float = setting(1.0, "First share of random actions; 0.1 with `policy`.", 0, 1)
    epsilon_end: float = setting(0.1, "Final share of random actions.", 0, 1)
    epsilon_decay: str = setting(
        "linear", "How epsilon falls, step by step.", choices=("linear", "exponential")
    )
    epsilon_steps: int = setting(
        300, "Steps over which it falls; if exponential, to 1 % of the gap.", 1, 10**9
    )
    epsilon_per_episode: float = setting(
        0.0, "If not 0, epsilon falls by this an episode instead.", 0, 1
    )
    epsilon_hold: int = setting(1, "Most steps for which a random action is held.", 1, 100)
    epsilon_scale: float = setting(1.0, "Multiplies epsilon for one actor.", 0, 100)
    confidence: float = setting(0.9, "The quantile of UCB and of optimistic updates.", 0.5, 0.9999)
    noise_scale: float = setting(0.2, "Spread of the noise on continuous actions.", 0.001, 10)
    noise_correlation: float = setting(0.0, "Share of that noise kept to the next step.", 0, 0.999)


class TeacherSettings(Settings):
    """Teachers"""

    teacher: str = setting(
        "", "Who drives first: `scripted`, a policy file, or `human` on `teacher_topic`."
    )
    teacher_topic: str = setting(
        "/cmd_vel",
        "A person's `Joy`, or commands of any vehicle's type; `/joy` on a ROS vehicle.",
        needs="teacher",
    )
    joy_axes: tuple[int, ...] = setting(
        (0, 1), "The gamepad's axes for left and for forwards.", 0, 63, needs="teacher"
    )
    teacher_episodes: int = setting(
        5, "Episodes that the teacher drives.", 1, 10**6, needs="teacher"
    )
    teacher_weight: float = setting(
        0.02, "Weight of copying the teacher's actions.", 0, 100, needs="teacher"
    )
