"""What still holds of a run that is resumed with other settings."""

import shutil
from itertools import count
from pathlib import Path

from dqn_driver.core.errors import say
from dqn_driver.core.settings import names
from dqn_driver.policy.file import Policy
from dqn_driver.training.announcement import roads_digest
from dqn_driver.training.config import Config
from dqn_driver.training.config_files import read_config
from dqn_driver.training.request import TASK
from dqn_driver.training.run_directory import RunDirectory

# A validation says nothing once any of these has changed.
VALIDATED_WITH = TASK | names(
    "bag real_time validation_episodes skill_completion skill_reward skill_return stop_cleared"
)


def changed_settings(directory: RunDirectory, config: Config) -> set[str]:
    saved = read_config(directory.config).values if directory.config.exists() else {}
    return {n for n in VALIDATED_WITH & saved.keys() if saved[n] != getattr(config, n)}


def outdate_policy(directory: RunDirectory, config: Config, changed: set[str]) -> None:
    """If the task has changed, the best policy is no longer known to be that. A copy is kept."""
    if not directory.policy.exists():
        return
    policy = Policy.load(directory.policy)
    if "roads" in policy.notes and policy.notes["roads"] != roads_digest(config):
        changed = changed | {"map"}
    if changed and policy.notes.pop("validation", None):
        copy = keep_copy(directory.policy)
        policy.save(directory.policy)
        say(f"Validating afresh, for a new {', '.join(sorted(changed))}. The old best is {copy}")


def keep_copy(path: Path) -> Path:
    copies = (path.with_stem(f"{path.stem}.earlier{n}") for n in count(1))
    return Path(shutil.copy(path, next(copy for copy in copies if not copy.exists())))
