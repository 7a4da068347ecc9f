"""A run fed by one car in this process. The loop is the trainer node's, less the ROS hops."""

import secrets
from collections import deque
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from dqn_driver.agents.steps import Origin, encode_steps, layout_of, step_dtype, step_record
from dqn_driver.policy.exploration import Explorer
from dqn_driver.policy.pilot import Pilot
from dqn_driver.policy.teachers import teacher_of
from dqn_driver.policy.weights import decode_weights
from dqn_driver.task.decision import Stage
from dqn_driver.task.pose import Pose
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.run import Run
from dqn_driver.vehicles.world import World


def train_locally(config: Config, started: float) -> Iterator[Run]:
    """Yields after each batch of steps, and closes the run however it ends."""
    weights, source = deque[bytes](), secrets.token_hex(4)
    with (
        closing(vehicle_of(config).world()) as world,
        closing(Run(config, weights.append, lambda: False, started)) as run,
    ):
        run.start()
        batches, sent = _batches(config, world, weights), 0
        while not run.stopped_by:
            origin = Origin(source, sent, config.run_id, layout_of(config))
            run.take(*run.actors.admit(encode_steps(steps := next(batches), origin)))
            sent += len(steps)
            run.work()
            yield run


def _batches(config: Config, world: World, weights: deque[bytes]) -> Iterator[np.ndarray]:
    teacher = teacher_of(config) if config.teacher else None
    pilot, outcome = None, world.next_episode(config.first_episode)
    while True:
        network, metadata = decode_weights(weights.popleft(), config, config.run_id)
        pilot, steps = pilot or Pilot(config, network, Explorer(config)), []
        pilot.actor.use(network, metadata)
        for _ in range(config.weights_interval):
            advice = None
            if teacher and metadata.stage == Stage.SUPERVISED:
                seen = (
                    world.render()
                    if teacher.needs_camera
                    else Pose(outcome.x, outcome.y, outcome.yaw)
                )
                advice = teacher.advise(seen, outcome.speed, outcome.step)
            action = pilot(world, advice)
            view = pilot.observation.view(pilot.seen)
            steps.append(step_record(outcome, pilot.decision, pilot.stack.frames[-1], view))
            outcome = (
                world.next_episode(outcome.episode + 1) if outcome.ending else world.act(action)
            )
        yield np.array(steps, step_dtype(config))
