"""Offline training: learning from recorded steps, a little at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from dqn_driver.core.errors import UserError, say
from dqn_driver.training.trainer import Trainer

Recorded = Iterator[tuple[str, np.ndarray]]


def train_offline(
    trainer: Trainer, recorded: Recorded, has_overfitted: Callable[[], bool]
) -> Iterator[None]:
    """Yields after each piece of work.

    It learns while it reads, so a bag longer than the replay memory is still used whole. An
    imitation first reads all that fits, since it would overfit the start.
    """
    config, read = trainer.config, 0
    for source, steps in recorded:
        # After a resume, skip what the checkpoint already has.
        new = steps[max(0, trainer.recorded_steps - read) :]
        read += len(steps)
        if config.offline:
            new = new[: max(0, config.max_steps - trainer.recorded_steps)]
        if len(new):
            trainer.remember_recorded(new, source)
        yield
        waits = config.imitate and trainer.recorded_steps < config.replay_capacity
        while trainer.updates_owed and not waits:
            trainer.update()
            yield
        if config.offline and trainer.recorded_steps >= config.max_steps:
            say(f"Reading stopped at max_steps, {config.max_steps:,}; raise it to use the rest")
            break
    if not trainer.replay.can_sample:
        raise UserError(f"bag {config.bag} has no two frames in a row with a command that drives")
    wanted = trainer.updates_before_bags + min(config.offline_updates, config.max_steps)
    wanted = max(wanted, trainer.updates + trainer.updates_owed)
    while config.offline and trainer.updates < wanted and not has_overfitted():
        trainer.update()
        yield
    trainer.has_studied = True
