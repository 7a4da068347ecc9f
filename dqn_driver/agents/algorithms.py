"""Each `algorithm:=`, without loading it: the class that learns, its settings and its defaults."""

from functools import partial
from typing import Any, NamedTuple

from dqn_driver.agents.learner import Learner
from dqn_driver.agents.replay import Replay
from dqn_driver.agents.settings import DeepSettings, LearnerSettings, TargetSettings
from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.formats import Arrays
from dqn_driver.core.parts import Part, import_named, is_users
from dqn_driver.core.settings import as_text, names
from dqn_driver.policy.models import model_of
from dqn_driver.task.actions import FINE_STEERING
from dqn_driver.task.rewards import FROM_REWARD, TAKEOVERS
from dqn_driver.vehicles.vehicle import Vehicle

FINE_TUNING_DEFAULTS = {"epsilon_start": 0.1, "learning_rate": 5e-4}
OFFLINE_DEFAULTS = {"conservative_weight": 0.05, "updates_per_step": 0.25}
# Solving costs the cube of this.
MAX_LSPI_WEIGHTS = 4096


class Recipe(NamedTuple):
    learner: str  # as module:Class, in dqn_driver.agents
    owns: tuple[type | str, ...]
    fixed: dict[str, Any]  # what makes it this algorithm
    defaults: dict[str, Any] = {}  # noqa: RUF012
    driving: dict[str, Any] = {}  # further defaults for a car  # noqa: RUF012
    explorations: tuple[str, ...] = ("epsilon",)  # the first is the default
    on_policy: bool = False
    needs: str = "torch"
    unguided: dict[str, Any] = {}  # further defaults with no guide  # noqa: RUF012
    guided: dict[str, Any] = {}  # and for a guide that can hand over to the task  # noqa: RUF012


_EPSILON = """epsilon_start epsilon_end epsilon_decay epsilon_steps epsilon_per_episode
    epsilon_hold epsilon_scale"""
_DQN = (
    DeepSettings,
    TargetSettings,
    _EPSILON,
    "double_targets conservative_weight return_decay counterfactual_weight",
    "example_weight view_shift dropout",
)
_PLAIN = (*_DQN, "advantage_weight optimism")
_WASSERSTEIN = (*_DQN, "confidence q_min q_max posterior_update")
_TABULAR = (_EPSILON, "learning_rate rate_exponent")
_BATCH = (_EPSILON, "batch_size n_steps fit_iterations")
_PPO = "memory_units trace_decay rollout_steps epochs sequence_steps clip_range entropy_weight"
_UNCERTAIN = ("posterior", "ucb", "vpi", "epsilon")

_ANY: dict[str, Any] = {"head": "values", "continuous": False, "memory_units": 0, "snapshots": 1}
_SINGLE = _ANY | {"double_targets": False}
_SEVERAL: dict[str, Any] = {"head": "values", "continuous": False, "memory_units": 0}
_SIMPLE = _SINGLE | {"stack_depth": 1, "command_history": 0, "speed_input": False}
_TABLE = _SIMPLE | {"model": "tiles", "tilings": 1}
_RADIAL, _TREES = _SIMPLE | {"model": "radial"}, _SIMPLE | {"model": "trees"}
_NO_EPSILON = {"epsilon_start": 0.0, "epsilon_end": 0.0}

_OWN_EXPLORATION = {"epsilon_end": 0.0, "epsilon_steps": 200}
_AT_ONCE = {"prefill_steps": 1, "updates_per_step": 1.0}
_REFITS = {"updates_per_step": 0.002, "prefill_steps": 1, "batch_size": 5000, "n_steps": 1}
_LANE = {"observation": "lane", "epsilon_steps": 1000, "epsilon_end": 0.2}

# For a camera and the task's own reward. docs/training.md says what each is for.
_LAMBDA = {
    "n_steps": 10, "return_decay": 0.65, "counterfactual_weight": 1.0, "surprise_exponent": 0.5,
    "target_update_interval": 100, "learning_rate": 1.2e-3, "weight_decay": 0.5,
    "weight_averaging": 0.995, "hidden_units": (96, 64), "stack_depth": 1, "command_history": 3,
    "epsilon_hold": 4,
}  # fmt: skip
_WIDE_GAPS = {"advantage_weight": 0.5, "optimism": 0.65, "target_rate": 0.02, "epsilon_end": 0.05}
_UNGUIDED = _LAMBDA | {"updates_per_step": 0.33, "epsilon_start": 0.45, "epsilon_steps": 600}
_FADING = FROM_REWARD | _LAMBDA | _WIDE_GAPS | {
    "guide_steps": 4000, "gamma": 0.95, "weight_decay": 0.3,
    "prefill_steps": 100, "epsilon_start": 0.9, "epsilon_steps": 300,
}  # fmt: skip
# Obstacles, lanes and turns take many more updates to see. The simulator itself varies the colours.
_ON_A_COURSE = {
    "gamma": 0.3, "updates_per_step": 0.6, "surprise_exponent": 1.0, "learning_rate": 2e-3,
    "weight_decay": 0.1, "weight_averaging": 0.997, "colour_jitter": 0.0, "dropout": 0.3,
    "validation_interval": 2500,
}  # fmt: skip
# One dense layer is slow to make its answer depend on the commanded turn.
_WITH_TURNS = _ON_A_COURSE | {"hidden_units": (96, 64)}
# The person's driving shows what is right, so nothing is left to try at random.
_FROM_TAKEOVERS = _NO_EPSILON | {
    "steering_values": FINE_STEERING, "view_shift": 0.2,
    "example_weight": 10.0, "teacher_weight": 0.0, "crash_penalty": 1.0, "gamma": 0.8,
    "n_steps": 5, "surprise_exponent": 0.5, "target_rate": 0.02, "updates_per_step": 3.0,
    "prefill_steps": 20, "stack_depth": 1, "command_history": 0, "hidden_units": (96, 64),
}  # fmt: skip
_IMITATING = {
    "example_weight": 1.0, "conservative_weight": 0.0, "learning_rate": 2e-3,
    "weight_averaging": 0.995, "stack_depth": 1, "command_history": 0, "offline_updates": 3000,
    "dropout": 0.5,
}  # fmt: skip
# Imitation estimates no returns.
IDLE_IN_IMITATION = names(
    TargetSettings,
    "double_targets conservative_weight return_decay counterfactual_weight example_weight",
    "advantage_weight optimism gamma",
)
# The car is shaky while the guide fades, and in real time a run should have ended before that.
REAL_TIME_GUIDE_STEPS = 24_000
# A real car is not thrown about.
GENTLE = {"epsilon_start": 0.3, "epsilon_end": 0.05, "epsilon_hold": 2}

_plain = partial(Recipe, "deep.dqn:DQN", _PLAIN, unguided=_UNGUIDED | _WIDE_GAPS, guided=_FADING)
_several = partial(
    Recipe, owns=(*_DQN, "snapshots"), defaults={"snapshots": 4},
    unguided=_UNGUIDED | {"target_update_interval": 25, "epsilon_end": 0.05},
)  # fmt: skip
_ensemble = partial(
    Recipe, defaults=_OWN_EXPLORATION, explorations=_UNCERTAIN,
    unguided=_UNGUIDED | {"target_rate": 0.02, "epsilon_end": 0.03},
)  # fmt: skip
_tabular = partial(
    Recipe, owns=_TABULAR, fixed=_TABLE, defaults=_AT_ONCE | {"learning_rate": 0.02},
    driving=_LANE | {"cells": (2, 2, 11), "gamma": 0.2}, needs="numpy",
    unguided={"cells": (5, 5, 5), "gamma": 0.85, "epsilon_hold": 4},
)  # fmt: skip
_forest = partial(Recipe, owns=_BATCH, fixed=_TREES, driving=_LANE, needs="sklearn")

ALGORITHMS = {
    "dqn": _plain(_ANY),
    "double_dqn": _plain(_ANY | {"double_targets": True}),
    "averaged_dqn": _several("deep.averaged_dqn:AveragedDQN", fixed=_SEVERAL),
    "weighted_dqn": _several(
        "deep.weighted_dqn:WeightedDQN", fixed=_SEVERAL | {"double_targets": False}
    ),
    "bootstrapped_dqn": _ensemble(
        "deep.bootstrapped_dqn:BootstrappedDQN", (*_DQN, "heads mask_share confidence"),
        _ANY | {"head": "votes"}, explorations=("episode_head", *_UNCERTAIN),
    ),
    "particle_dqn": _ensemble(
        "deep.particle_dqn:ParticleDQN", (*_WASSERSTEIN, "heads"), _ANY | {"head": "particles"}
    ),
    "gaussian_dqn": _ensemble(
        "deep.gaussian_dqn:GaussianDQN", (*_WASSERSTEIN, "sigma_weight"),
        _ANY | {"head": "gaussian"}
    ),
    "ppo": Recipe(
        "deep.ppo:PPO", (DeepSettings, _PPO),
        {"head": "logits", "continuous": False, "weight_averaging": 0.0, **_NO_EPSILON},
        _AT_ONCE | {"memory_units": 16, "dueling": False, "learning_rate": 1e-3},
        {"epochs": 8}, ("softmax",), on_policy=True,
    ),
    "ddpg": Recipe(
        "deep.ddpg:DDPG", (DeepSettings, TargetSettings, _EPSILON, "noise_scale noise_correlation"),
        _SINGLE | {"continuous": True, "dueling": False},
        {"target_rate": 0.02, "update_interval": 25, "noise_scale": 0.8, "noise_correlation": 0.95}
        | _NO_EPSILON,
        {"speed_input": True, "noise_scale": 0.2, "noise_correlation": 0.7}, ("noise",),
    ),
    "q_learning": _tabular("classic.q_learning:QLearning"),
    "double_q_learning": _tabular(
        "classic.q_learning:DoubleQLearning", fixed=_TABLE | {"double_targets": True}
    ),
    "weighted_q_learning": _tabular("classic.q_learning:WeightedQLearning", needs="scipy"),
    "rq_learning": _tabular(
        "classic.rq_learning:RQLearning", owns=(*_TABULAR, "variance_tolerance")
    ),
    "sarsa_lambda": Recipe(
        "classic.sarsa_lambda:SarsaLambda", (_EPSILON, "learning_rate trace_decay"),
        _SIMPLE | {"model": "tiles"},
        _AT_ONCE | {"tilings": 8, "learning_rate": 0.3, "epsilon_start": 0.1},
        _LANE | {"cells": (2, 2, 7), "trace_decay": 0.5}, on_policy=True, needs="numpy",
    ),
    "lspi": Recipe(
        "classic.lspi:LSPI", _BATCH, _RADIAL, _REFITS, _LANE | {"cells": (3, 3, 7)}, needs="numpy"
    ),
    "fqi": _forest("classic.fqi:FQI", defaults=_REFITS),
    "boosted_fqi": _forest("classic.fqi:BoostedFQI", defaults=_REFITS | {"trees": 16}),
    "reinforce": Recipe(
        "classic.reinforce:Reinforce", ("learning_rate noise_scale rollout_steps",),
        _RADIAL | {"continuous": True, "noise_correlation": 0.0, **_NO_EPSILON},
        _AT_ONCE | {"learning_rate": 1.0, "noise_scale": 0.5, "rollout_steps": 100},
        {"observation": "lane", "cells": (1, 1, 7)}, ("noise",), on_policy=True, needs="numpy",
    ),
}  # fmt: skip
# `ddpg` may go this much faster than the car cruises.
DDPG_SPRINT = 11 / 9


class Algorithm(Part):
    """A user's class has the recipe of the built-in learner that it extends, or else `dqn`'s."""

    settings: LearnerSettings

    def __init__(self, settings: LearnerSettings, name: str, vehicle: Vehicle) -> None:
        super().__init__(settings)
        self._name, self._is_car, self._is_real = name, vehicle.is_car, vehicle.is_real
        self._is_real_time = vehicle.clock.coasts
        self.recipe = ALGORITHMS.get(name) or _recipe_of(import_named(name, Learner))
        self.owns = self.recipe.owns

    def learner(self, replay: Replay, start: Arrays | None = None) -> Learner:
        """Imported only now, so that a run loads only its own learner's libraries."""
        name = self._name if is_users(self._name) else f"{__package__}.{self.recipe.learner}"
        return import_named(name).build(self.settings, replay, start)

    def defaults(self) -> dict[str, Any]:
        settings, recipe = self.settings, self.recipe
        defaults = {"exploration": recipe.explorations[0], **recipe.defaults}
        defaults |= recipe.driving if self._is_car else {}
        defaults |= self._from_reward()
        if self._is_car and recipe.fixed["continuous"] and defaults.get("speed_input"):
            defaults["sprint_speed"] = round(DDPG_SPRINT * settings.target_speed, 2)
        if self._is_real_time and "guide_steps" in defaults:
            defaults["guide_steps"] = REAL_TIME_GUIDE_STEPS
        if self._is_real and not settings.offline:
            defaults |= {
                n: min(v, defaults.get(n, getattr(LearnerSettings, n))) for n, v in GENTLE.items()
            }
        if settings.policy:
            defaults |= {n: min(v, defaults.get(n, v)) for n, v in FINE_TUNING_DEFAULTS.items()}
        if settings.optimiser == "adadelta":  # it finds its own step size, which this only scales
            defaults["learning_rate"] = 1.0
        return (OFFLINE_DEFAULTS if settings.offline else {}) | defaults | recipe.fixed

    def _from_reward(self) -> dict[str, Any]:
        settings = self.settings
        if settings.reward == TAKEOVERS:
            return _FROM_TAKEOVERS
        if settings.imitate:
            return _IMITATING
        if settings.bag or (settings.vector_size and not self._is_car):
            return {}
        if not settings.guide_weight:
            return self.recipe.unguided
        if settings.has_course:
            course = _WITH_TURNS if settings.turns else _ON_A_COURSE
            return course if self.recipe.guided else {}
        # Only the guide pays for speed; and without its labels, it teaches only as the reward.
        is_needed = settings.sprint_speed or not settings.alternatives_weight
        return {} if is_needed else self.recipe.guided

    def check(self) -> None:
        settings, recipe, name = self.settings, self.recipe, self._name
        for fixed, value in recipe.fixed.items():
            if (actual := getattr(settings, fixed)) != value:
                source = " (as in the policy file; name its algorithm)" if settings.policy else ""
                raise UserError(
                    f"{name} needs {fixed} to be {as_text(value)}, not {as_text(actual)}{source}"
                )
        if settings.exploration not in recipe.explorations:
            able = [
                n for n, other in ALGORITHMS.items() if settings.exploration in other.explorations
            ]
            raise UserError(
                f"{name} explores by {' or '.join(recipe.explorations)}; "
                f"{settings.exploration} is for {', '.join(able[:4])}"
            )
        model = model_of(settings)
        refuse_if(
            "model" not in recipe.fixed and not model.is_network,
            f"{name} needs a network for its model",
        )
        if name == "lspi" and model.weight_count > MAX_LSPI_WEIGHTS:
            raise UserError(f"lspi solves for up to {MAX_LSPI_WEIGHTS} weights; lower cells")
        refuse_if(settings.snapshots > 1 and settings.target_rate, "snapshots take no target_rate")
        if settings.guide_weight and settings.guide_steps and not recipe.guided:
            raise UserError(f"{name} has no guide that fades; leave out guide_steps")
        refuse_if(settings.q_min >= settings.q_max, "q_min must be below q_max")
        if settings.example_weight and "example_weight" not in names(*recipe.owns):
            raise UserError(f"{name} cannot learn from a person's examples; use one of the DQNs")
        if settings.example_weight and (settings.brake or settings.turns):
            raise UserError("a person's examples teach no brake and no turns; those need a map")
        if recipe.on_policy and (settings.teacher or settings.bag):
            raise UserError(
                f"{name} learns only from its own driving, so it takes no teacher and no bag"
            )
        if recipe.on_policy and settings.rollout_steps > settings.replay_capacity / 2:
            raise UserError("replay_capacity must be at least twice rollout_steps")
        if settings.bag and (settings.vector_size or settings.continuous):
            raise UserError("bags teach the value-based camera learners only")
        if settings.freeze_convolutions and not (settings.policy or settings.resume):
            raise UserError("freeze_convolutions needs policy:=FILE to take the convolutions from")


def _recipe_of(learner: type[Learner]) -> Recipe:
    bases = [f"{base.__module__}:{base.__name__}" for base in learner.__mro__]
    known = (r for base in bases for r in ALGORITHMS.values() if base.endswith(f".{r.learner}"))
    recipe = next(known, ALGORITHMS["dqn"])
    return recipe._replace(
        owns=(*recipe.owns, *learner.owns), defaults=recipe.defaults | learner.defaults
    )
