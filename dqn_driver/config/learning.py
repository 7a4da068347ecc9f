"""The settings of the learner, and of judging what it has learnt."""

from dataclasses import dataclass

from dqn_driver.config.fields import setting


@dataclass(frozen=True)
class LearnerSettings:
    """Learner"""

    algorithm: str = setting("dqn", "The learner.", choices=("dqn", "double_dqn"))
    device: str = setting("cpu", "Where updates run.", choices=("cpu", "cuda"))
    threads: int = setting(1, "CPU threads of the trainer.", 1, 256)
    bfloat16: bool = setting(True, "Compute updates in bfloat16, on CPUs that have it.")
    gamma: float = setting(0.5, "Discount per step.", 0, 1)
    n_steps: int = setting(1, "Steps summed in a target before it bootstraps.", 1, 100)
    learning_rate: float = setting(1.5e-3, "Step size of the optimiser.", 1e-9, 10)
    weight_decay: float = setting(0.3, "Decoupled weight decay.", 0, 10)
    batch_size: int = setting(64, "Transitions per update.", 1, 8192)
    updates_per_step: float = setting(0.5, "Updates per step driven; 1 in real time.", 0.001, 64)
    update_after_episode: bool = setting(False, "Save an episode's updates until it has ended.")
    freeze_convolutions: bool = setting(False, "Keep the convolutions of `policy` as they are.")
    target_update_interval: int = setting(25, "Updates between copies to the target.", 1, 10**9)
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
    epsilon_start: float = setting(1.0, "First share of random actions; 0.1 with `policy`.", 0, 1)
    epsilon_end: float = setting(0.1, "Final share of random actions.", 0, 1)
    epsilon_steps: int = setting(300, "Steps over which epsilon falls.", 1, 10**9)
    epsilon_per_episode: float = setting(
        0.0, "If not 0, epsilon falls by this an episode instead.", 0, 1
    )
    weights_interval: int = setting(25, "Steps between publications of the weights.", 1, 100)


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
