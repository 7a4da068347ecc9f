"""The settings of the learners. `algorithms.py` says which of them each one uses."""

from dqn_driver.core.settings import Settings, setting
from dqn_driver.policy.settings import ExplorationSettings
from dqn_driver.vehicles.vehicle import VehicleSettings


class ScheduleSettings(Settings):
    """Every learner"""

    gamma: float = setting(0.5, "Discount per step.", 0, 1)
    updates_per_step: float = setting(0.5, "Updates per step driven; 1 in real time.", 1e-5, 64)
    update_interval: int = setting(1, "Steps between bursts of those updates.", 1, 10**6)
    update_after_episode: bool = setting(False, "Save an episode's updates until it has ended.")
    replay_capacity: int = setting(100_000, "Steps kept in replay memory.", 200, 10**10)
    prefill_steps: int = setting(
        100, "Steps, at `epsilon_start`, before learning starts.", 1, 10**9
    )


class DeepSettings(Settings):
    """Learners with a network"""

    device: str = setting("cpu", "Where updates run.", choices=("cpu", "cuda"))
    threads: int = setting(1, "CPU threads of the trainer.", 1, 256)
    bfloat16: bool = setting(True, "Compute updates in bfloat16, on CPUs that have it.")
    loss: str = setting("huber", "The loss on values.", choices=("huber", "squared"))
    optimiser: str = setting(
        "adam", "The optimiser.", choices=("adam", "rmsprop", "centred_rmsprop", "adadelta")
    )
    learning_rate: float = setting(
        1.5e-3, "Step size; for a table, the least that it falls to.", 1e-9, 10
    )
    weight_decay: float = setting(0.3, "Decoupled weight decay.", 0, 10)
    batch_size: int = setting(64, "Transitions per update.", 1, 65_536)
    weight_averaging: float = setting(
        0.99, "Decay per update of the averaged weights that drive; 0 turns it off.", 0, 0.9999
    )
    mirror: str = setting(
        "true",
        "Mirror half of each batch. `auto` does if the steps so far show the task to be symmetric.",
        choices=("true", "false", "auto"),
    )
    colour_jitter: float = setting(0.2, "Spread of random changes of hue in a batch.", 0, 1)
    freeze_convolutions: bool = setting(False, "Keep the convolutions of `policy` as they are.")
    alternatives_weight: float = setting(
        3.0,
        "Weight of the guide's expert labels, for the actions not taken.",
        0,
        1000,
        needs="guide_weight",
    )


class TargetSettings(Settings):
    """Learners with a target network"""

    n_steps: int = setting(1, "Steps summed in a target before it bootstraps.", 1, 100)
    target_update_interval: int = setting(25, "Updates between copies to the target.", 1, 10**9)
    target_rate: float = setting(0.0, "If not 0, the target follows softly at this rate.", 0, 1)
    surprise: str = setting(
        "td_error",
        "A step's replay priority: its TD error, or the gap between value and reward.",
        choices=("td_error", "reward_gap"),
    )
    surprise_exponent: float = setting(0.7, "Prioritised replay's exponent; 0 is uniform.", 0, 4)


class FamilySettings(Settings):
    """Particular learners"""

    double_targets: bool = setting(False, "Choose the next action online, and value it by target.")
    advantage_weight: float = setting(
        0.0, "Advantage learning: how much the gap to the best action is widened.", 0, 0.95
    )
    optimism: float = setting(
        0.5, "Weight of errors whose target is the higher; 0.5 is none.", 0.5, 0.99
    )
    return_decay: float = setting(
        0.0, "If not 0, targets are lambda-returns of up to `n_steps`, with this lambda.", 0, 1
    )
    counterfactual_weight: float = setting(
        0.0,
        "Weight of valuing the steering not taken, by shifting a later frame.",
        0,
        100,
        needs="return_decay",
    )
    conservative_weight: float = setting(
        0.0, "Holds down the value of actions that the data lacks; 0.05 from bags alone.", 0, 100
    )
    example_weight: float = setting(
        0.0, "Weight of a person's steering, as expert labels for every action.", 0, 1000
    )
    view_shift: float = setting(
        0.1,
        "How far those examples are shifted sideways, as a share of the width.",
        0,
        0.5,
        needs="example_weight",
    )
    dropout: float = setting(0.0, "Share of the picture's features hidden in an update.", 0, 0.9)
    snapshots: int = setting(1, "Past targets kept by `averaged_dqn` and `weighted_dqn`.", 1, 50)
    mask_share: float = setting(2 / 3, "Share of steps seen by each bootstrapped head.", 0.01, 1)
    q_min: float = setting(-2.0, "Lowest value in a Wasserstein learner's prior.", -1e6, 1e6)
    q_max: float = setting(2.0, "Highest value in that prior.", -1e6, 1e6)
    posterior_update: str = setting(
        "weighted",
        "Which next action's distribution a Wasserstein learner bootstraps on.",
        choices=("mean", "weighted", "optimistic"),
    )
    sigma_weight: float = setting(1.0, "Weight of sigma's error in `gaussian_dqn`.", 0, 1000)
    trace_decay: float = setting(0.9, "Lambda, of eligibility traces and of GAE.", 0, 1)
    rollout_steps: int = setting(256, "Fresh steps for each on-policy update.", 8, 100_000)
    epochs: int = setting(4, "Passes of `ppo` over those steps.", 1, 100)
    sequence_steps: int = setting(4, "Steps that `ppo` unrolls its LSTM for.", 1, 128)
    clip_range: float = setting(0.2, "How far `ppo` lets an action's chance move.", 0.01, 10)
    entropy_weight: float = setting(0.01, "Reward for `ppo` staying undecided.", 0, 10)
    rate_exponent: float = setting(0.7, "A table's step size is visits to minus this.", 0, 1)
    variance_tolerance: float = setting(
        0.1, "Variance at which `rq_learning` moves half way to a next value.", 1e-9, 1e9
    )
    fit_iterations: int = setting(4, "Iterations in each fit of `lspi` and `fqi`.", 1, 500)


class LearnerSettings(
    FamilySettings,
    TargetSettings,
    DeepSettings,
    ScheduleSettings,
    ExplorationSettings,
    VehicleSettings,
):
    pass
