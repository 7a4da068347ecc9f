"""Learning from recorded steps, a little at a time."""

from collections.abc import Iterator

import numpy as np

from dqn_driver.errors import UserError
from dqn_driver.learning.training import Training

Recorded = Iterator[tuple[str, np.ndarray]]


def study(training: Training, recorded: Recorded) -> Iterator[None]:
    """Yields after each piece of work.

    It learns while it reads, so a bag longer than the replay memory is still used whole.
    """
    config, read = training.config, 0
    for source, steps in recorded:
        # After a resume, skip what the checkpoint already has.
        new = steps[max(0, training.recorded_steps - read) :]
        read += len(steps)
        if config.offline:
            new = new[: config.max_steps - training.recorded_steps]
        if len(new):
            training.remember_recorded(new, source)
        yield
        while training.owes_update:
            training.update()
            yield
        if config.offline and training.recorded_steps >= config.max_steps:
            break
    if not training.replay.can_sample:
        raise UserError(f"bag {config.bag} has no two frames in a row with a command that drives")
    while config.offline and training.updates < min(config.offline_updates, config.max_steps):
        training.update()
        yield
    training.has_studied = True
