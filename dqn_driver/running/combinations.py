"""Training settings that make no sense together."""

from collections.abc import Iterator

from dqn_driver.config import Config
from dqn_driver.config.algorithms import ALGORITHMS
from dqn_driver.config.fields import as_text
from dqn_driver.config.run import REAL_VEHICLES
from dqn_driver.policy.architecture import Architecture

# Solving costs the cube of this.
MAX_LSPI_WEIGHTS = 4096


def conflicts(config: Config) -> Iterator[str]:
    yield from _in_learner(config)
    yield from _in_sources(config)
    if config.freeze_convolutions and not (config.policy or config.resume):
        yield "freeze_convolutions needs policy:=FILE to take the convolutions from"
    if config.policy.lower().endswith(".onnx"):
        yield "an ONNX file can only drive; train from the .safetensors that it was exported from"
    if config.stop_cleared > config.validation_episodes:
        yield f"stop_cleared cannot exceed the {config.validation_episodes} validation_episodes"
    if config.sprint_speed and config.sprint_speed <= config.target_speed:
        yield f"sprint_speed ({config.sprint_speed:g}) must be above target_speed, or 0"


def _in_learner(config: Config) -> Iterator[str]:
    name, algorithm = config.algorithm, ALGORITHMS[config.algorithm]
    for setting, value in algorithm.fixed.items():
        if (actual := getattr(config, setting)) != value:
            source = " (as in the policy file; name its algorithm)" if config.policy else ""
            yield f"{name} needs {setting} to be {as_text(value)}, not {as_text(actual)}{source}"
    if config.exploration not in algorithm.explorations:
        able = [n for n, other in ALGORITHMS.items() if config.exploration in other.explorations]
        yield (
            f"{name} explores by {' or '.join(algorithm.explorations)}; "
            f"{config.exploration} is for {', '.join(able[:4])}"
        )
    if config.snapshots > 1 and ("snapshots" not in algorithm.defaults or config.target_rate):
        yield "snapshots is for averaged_dqn and weighted_dqn, with no target_rate"
    if name == "lspi" and Architecture(config).weight_count > MAX_LSPI_WEIGHTS:
        yield f"lspi solves for up to {MAX_LSPI_WEIGHTS} weights; lower cells"
    if config.q_min >= config.q_max:
        yield "q_min must be below q_max"
    if config.uncertainty_limit and not config.has_ensemble:
        yield f"uncertainty_limit needs an ensemble, and {name} has none"
    if algorithm.on_policy and (config.teacher or config.bag):
        yield f"{name} learns only from its own driving, so it takes no teacher and no bag"
    if algorithm.on_policy and config.rollout_steps > config.replay_capacity / 2:
        yield "replay_capacity must be at least twice rollout_steps"
    if config.bag and (config.observation == "lane" or config.continuous):
        yield "bags teach the value-based camera learners only"


def _in_sources(config: Config) -> Iterator[str]:
    if config.offline and (config.record or config.teacher or config.actors > 1):
        yield "training from bags alone drives nothing, so it has no recording, teacher or actors"
    if config.imitate and not config.offline:
        yield "imitate is for training from bags alone; then go on from its policy:=FILE"
    if config.vehicle in REAL_VEHICLES and not config.offline:
        yield f"vehicle:={config.vehicle} cannot be reset, so it cannot train; train in a simulator"
    if config.watch_only:
        yield "watch_only sends no commands, so there would be nothing to learn from"
    if config.teacher and config.vehicle == "gymnasium":
        yield "teachers drive cars, not Gymnasium environments"
    if config.teacher == "human" and (config.lockstep or config.actors > 1):
        yield "a human teaches one car, in real time"
    if config.actors > 1 and config.vehicle == "airsim":
        yield (
            "AirSim resets all of its cars at once, so they cannot train side by side; "
            "run one AirSim for each `actor`, with one `trainer`"
        )
    if config.record and (config.actors > 1 or config.observation == "lane"):
        yield "record:=true records one car, and its camera"
