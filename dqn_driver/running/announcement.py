"""What a trainer tells its actors: the run's settings, whom it turned away, and that it is over."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from dqn_driver.config import Config
from dqn_driver.config.fields import parse_values
from dqn_driver.config.learning import ExplorationSettings
from dqn_driver.config.policy import PolicySettings
from dqn_driver.config.task import ChassisSettings, MapSettings, SimulatorSettings, TaskSettings
from dqn_driver.errors import UserError

VERSION = 1
MAX_ANNOUNCEMENT = 2**20


def _names(*sections: type) -> set[str]:
    return {member.name for section in sections for member in fields(section)}


# An actor must have the trainer's value of these.
AGREED = _names(PolicySettings) | {"run_id", "real_time", "weights_interval", "vehicle", "gym_env"}
# It takes these from the trainer unless told otherwise. None of them names code to run, a vehicle
# to command, or a safety limit.
ADOPTED = (
    (AGREED | _names(ExplorationSettings, MapSettings, TaskSettings, ChassisSettings))
    | (_names(SimulatorSettings) | {"seed", "algorithm"})
) - {"vehicle", "gym_env", "teacher", "teacher_topic", "epsilon_scale"}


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

    if config.vehicle == "gymnasium":
        return ""
    centimetres = (load_map(config).segments * 100 + 0.123).round().astype("<i8")
    return hashlib.sha256(centimetres.tobytes()).hexdigest()[:16]
