"""What a trainer tells its actors: the run's settings, whom it turned away, and that it is over."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any

from dqn_driver.core.errors import UserError
from dqn_driver.core.settings import names, parse_values
from dqn_driver.policy.settings import ExplorationSettings
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.request import POLICY_SETTINGS, TASK

VERSION = 2
MAX_ANNOUNCEMENT = 2**20


# An actor must have the trainer's value of these.
AGREED = names(*POLICY_SETTINGS, "run_id real_time weights_interval vehicle gym_env")
# It takes these from the trainer unless told otherwise. None of them names code to run, a vehicle
# to command, or a safety limit. A `model` is only ever run from the weights' own graph.
ADOPTED = (AGREED | TASK | names(ExplorationSettings, "seed")) - names(
    "vehicle gym_env reward epsilon_scale"
)


@dataclass
class Announcement:
    settings: dict[str, Any]
    roads: str
    refused: dict[str, str] = field(default_factory=dict)
    finished: bool = False
    version: int = VERSION

    @classmethod
    def of(cls, config: Config) -> "Announcement":
        settings = {name: getattr(config, name) for name in AGREED | ADOPTED}
        # Only a trainer with a namespace of its own can be joined.
        return cls(settings, roads_digest(config) if config.trainer_namespace else "")

    def encode(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def decode(cls, text: str) -> "Announcement":
        try:
            heard = cls(**json.loads(text[:MAX_ANNOUNCEMENT]))
            if heard.version != VERSION:
                raise UserError("the trainer is of another release of dqn_driver")
            heard.settings = parse_values(Config, {n: heard.settings[n] for n in AGREED | ADOPTED})
            heard.refused = dict(heard.refused)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise UserError(f"the trainer's announcement is malformed ({error!r})") from error
        return heard


def roads_digest(config: Config) -> str:
    """The same for the same roads, wherever their file is kept."""
    from dqn_driver.task.maps import load_map  # nodes that only listen need not load Shapely

    if not vehicle_of(config).reward().needs_map:
        return ""
    centimetres = (load_map(config).segments * 100 + 0.123).round().astype("<i8")
    return hashlib.sha256(centimetres.tobytes()).hexdigest()[:16]
