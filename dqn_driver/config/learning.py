"""The settings of the learner, and of judging what it has learnt."""

from dataclasses import dataclass

from dqn_driver.config.algorithms import ALGORITHMS
from dqn_driver.config.fields import setting


@dataclass(frozen=True)
class LearnerSettings:
    """Learner"""

    algorithm: str = setting("dqn", "The learner.", choices=ALGORITHMS)
    device: str = setting("cpu", "Where updates run.", choices=("cpu", "cuda"))
    threads: int = setting(1, "CPU threads of the trainer.", 1, 256)
    bfloat16: bool = setting(True, "Compute updates in bfloat16, on CPUs that have it.")
    gamma: float = setting(0.5, "Discount per step.", 0, 1)
    n_steps: int = setting(1, "Steps summed in a target before it bootstraps.", 1, 100)
    double_targets: bool = setting(False, "Choose the next action online, and value it by target.")
    loss: str = setting("huber", "The loss on values.", choices=("huber", "squared"))
    optimiser: str = setting(
        "adam", "The optimiser.", choices=("adam", "rmsprop", "centred_rmsprop", "adadelta")
    )
    reward_clip: float = setting(0.0, "If not 0, rewards are clipped to this, either way.", 0, 1e9)
    learning_rate: float = setting(
        1.5e-3, "Step size; for a table, the least that it falls to.", 1e-9, 10
    )
    weight_decay: float = setting(0.3, "Decoupled weight decay.", 0, 10)
    batch_size: int = setting(64, "Transitions per update.", 1, 65_536)
    updates_per_step: float = setting(0.5, "Updates per step driven; 1 in real time.", 1e-5, 64)
    update_interval: int = setting(1, "Steps between bursts of those updates.", 1, 10**6)
    update_after_episode: bool = setting(False, "Save an episode's updates until it has ended.")
    freeze_convolutions: bool = setting(False, "Keep the convolutions of `policy` as they are.")
    target_update_interval: int = setting(25, "Updates between copies to the target.", 1, 10**9)
    target_rate: float = setting(0.0, "If not 0, the target follows softly at this rate.", 0, 1)
    weight_averaging: float = setting(
        0.99, "Decay per update of the averaged weights that drive; 0 turns it off.", 0, 0.9999
    )
    replay_capacity: int = setting(100_000, "Steps kept in replay memory.", 200, 10**10)
    prefill_steps: int = setting(
        100, "Steps, at `epsilon_start`, before learning starts.", 1, 10**9
    )
    surprise: str = setting(
        "td_error",
        "What a predicted value is compared with: its target, or the reward.",
        choices=("td_error", "reward_gap"),
    )
    surprise_exponent: float = setting(0.7, "How much replay favours surprise; 0 is uniform.", 0, 4)
    conservative_weight: float = setting(
        0.0, "Holds down the value of actions that the data lacks; 0.05 from bags alone.", 0, 100
    )
    mirror: bool = setting(True, "Mirror half of each batch, with its steering.")
    colour_jitter: float = setting(0.2, "Spread of random changes of hue in a batch.", 0, 1)
    weights_interval: int = setting(25, "Steps between publications of the weights.", 1, 100)


@dataclass(frozen=True)
class FamilySettings:
    """Particular learners"""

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


@dataclass(frozen=True)
class ExplorationSettings:
    """Exploration and teachers"""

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
    epsilon_scale: float = setting(1.0, "Multiplies epsilon for one actor.", 0, 100)
    confidence: float = setting(0.9, "The quantile of UCB and of optimistic updates.", 0.5, 0.9999)
    noise_scale: float = setting(0.2, "Spread of the noise on continuous actions.", 0.001, 10)
    noise_correlation: float = setting(0.0, "Share of that noise kept to the next step.", 0, 0.999)
    teacher: str = setting(
        "", "Who drives first: `scripted`, a policy file, or `human` on `teacher_topic`."
    )
    teacher_topic: str = setting("/cmd_vel", "A human's commands, of any vehicle's type.")
    teacher_episodes: int = setting(5, "Episodes that the teacher drives.", 1, 10**6)
    teacher_weight: float = setting(0.02, "Weight of copying the teacher's actions.", 0, 100)


@dataclass(frozen=True)
class ShapingSettings:
    """The learner's own reward"""

    task_weight: float = setting(0.0, "Weight of the task's reward.", 0, 1000)
    guide_weight: float = setting(1.0, "Weight of aiming at the driving line.", 0, 1000)
    guide_seconds: float = setting(0.79, "How far ahead that aim is taken.", 0.01, 10)
    guide_radius: float = setting(6.0, "Radius of the driving line's corners, in metres.", 0, 1000)
    smoothness: float = setting(1.0, "Cost of steering, and of changing it.", 0, 100)
    alternatives_weight: float = setting(
        3.0, "Weight of learning what the guide says of the actions not taken.", 0, 1000
    )
    progress_weight: float = setting(
        0.5, "Reward for choosing `sprint_speed` on a clear road.", 0, 1000
    )
    crash_penalty: float = setting(2.0, "Subtracted at any ending but the time limit.", 0, 1000)


@dataclass(frozen=True)
class ValidationSettings:
    """Validation"""

    validation_interval: int = setting(1000, "Steps between validations; 0 is never.", 0, 10**9)
    validation_episodes: int = setting(
        100, "Greedy episodes in a full validation; 12 in real time.", 1, 10_000
    )
    skill_completion: float = setting(0.97, "Share of validation episodes that must last.", 0, 1)
    skill_reward: float = setting(0.72, "Reward per step that validation must average.", 0, 1)
    skill_return: float = setting(
        1e9, "With Gymnasium, the mean return to reach; its own threshold if it has one.", -1e9, 1e9
    )
    stop_on_skill: bool = setting(True, "End the run when a validation passes.")
    stop_cleared: int = setting(
        0, "If not 0, a validation passes once it clears this many episodes.", 0, 10_000
    )
    stop_return: float = setting(1e9, "End the run at this trailing mean return.", -1e9, 1e9)
    stop_window: int = setting(10, "Training episodes in that mean.", 1, 10_000)
