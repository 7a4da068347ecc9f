"""Steps to learn from, out of this package's own bags or anyone's."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from dqn_driver.agents.steps import layout_of, open_steps, step_dtype, step_record, steps_in
from dqn_driver.core.errors import UserError, refuse_if, say
from dqn_driver.core.settings import parse_values
from dqn_driver.policy.preprocess import view_of
from dqn_driver.ros import topics
from dqn_driver.ros.bags.frames import BagFrame, BagFrames
from dqn_driver.ros.bags.imitation import Imitation
from dqn_driver.ros.bags.reader import bag_paths, open_recording
from dqn_driver.ros.bags.tally import NO_COMMAND, NOT_FORWARDS
from dqn_driver.task.actions import ActionTable
from dqn_driver.task.decision import Decision
from dqn_driver.task.maps import load_map
from dqn_driver.task.pose import was_moved
from dqn_driver.task.referee import Ending, Referee
from dqn_driver.training.config import Config

BATCH = 50


def recorded_steps(config: Config) -> Iterator[tuple[str, np.ndarray]]:
    """Batches of steps, each with the name of its source."""
    imitation = Imitation(config)
    for number, path in enumerate(bag_paths(config.bag)):
        frames = BagFrames(open_recording(path), config)
        for source, steps in (
            _batched(imitation.steps(frames), config)
            if config.imitate
            else steps_of(frames, config)
        ):
            yield f"bag {number} {source}", steps
        say(str(frames.tally))


def steps_of(frames: BagFrames, config: Config) -> Iterator[tuple[str, np.ndarray]]:
    """With their rewards."""
    dtype, ours = step_dtype(config), frames.bag.own(topics.TRANSITIONS)
    if ours and (recorded := _as_recorded(frames, ours, config)):
        histories: dict[str, np.ndarray] = {}
        stored, actions = step_dtype(recorded), len(ActionTable(config))
        for _, _, message in frames.messages([ours]):
            origin, columns = open_steps(message.data.tobytes())
            steps = steps_in(columns, stored, actions)
            frames.tally.used += len(steps)
            history = histories.setdefault(origin.source, np.zeros(config.command_history))
            yield origin.source, _with_history(steps, recorded.command_history, history, dtype)
        return
    yield from _batched(_rebuild(frames, config), config)


def _batched(
    records: Iterator[tuple[object, ...]], config: Config
) -> Iterator[tuple[str, np.ndarray]]:
    dtype = step_dtype(config)
    while batch := list(islice(records, BATCH)):
        yield "", np.array(batch, dtype)


def _as_recorded(frames: BagFrames, topic: str, config: Config) -> Config | None:
    """With the transitions' own depth and history. None if they differ more: the camera is used."""
    try:
        origin, columns = open_steps(next(frames.messages([topic]))[2].data.tobytes())
        own = {name: origin.layout.get(name) for name in ("stack_depth", "command_history")}
        recorded = config.but(**parse_values(Config, own))
        steps_in(columns, step_dtype(recorded), len(ActionTable(config)))
    except UserError:
        return None
    return recorded if origin.layout.items() <= layout_of(recorded).items() else None


def _with_history(
    steps: np.ndarray, recorded: int, history: np.ndarray, dtype: np.dtype[Any]
) -> np.ndarray:
    """The same steps with as many past commands as `history`, which is carried on to the next."""
    if recorded == len(history):
        return steps
    changed, shared = np.zeros(len(steps), dtype), min(recorded, len(history))
    for name in set(dtype.names or ()) - {"state"}:
        changed[name] = steps[name]
    for step, state in zip(steps, changed["state"], strict=True):
        history *= step["step"] > 0
        history[:shared] = step["state"][:shared]
        state[:] = np.append(history, step["state"][recorded:])
        history[:] = np.append(step["steering"], history)[: len(history)]
    return changed


def _rebuild(frames: BagFrames, config: Config) -> Iterator[tuple[object, ...]]:
    if not (commands := frames.command_topic()):
        raise frames.lacks_commands()
    if config.speed_input or config.sprint_speed or config.brake:
        raise UserError(
            "only this package's own transitions, or imitate:=true, can teach a choice of speed"
        )
    refuse_if(config.turns, "only this package's own transitions can teach turns")
    actions, referee = ActionTable(config), Referee(config, load_map(config))
    history = np.zeros(config.command_history, np.float32)
    episode, step, previous = 0, 0, None
    for frame in frames.as_sampled(commands, frames.odom_topic()):
        command, fix = frame.command, frame.fix
        if not (command and frame.goes_forwards and fix):
            why = "with no odometry" if frame.goes_forwards else NOT_FORWARDS
            frames.tally.leave_out(why if command else NO_COMMAND)
            previous = None
            continue
        if previous and frame.position and not _jumped(previous, frame):
            step += 1
        else:
            episode, step, history = episode + 1, 0, np.zeros_like(history)
        # No time is given: a recorded drive has no time limit, and its driver may well stop.
        outcome = referee.judge(episode, step, 0.0, fix.pose, fix.speed, False)
        action = actions.nearest(command.controls.steering)
        decision = Decision(
            actions.steering[action], 0, 0, 0, action, False, 0, np.empty(0), history
        )
        if outcome.ending and step == 0:
            frames.tally.leave_out("off the map's roads")
        else:
            frames.tally.used += 1
            view = view_of(config, frame.image, frame.order)
            yield step_record(outcome, decision, frame.shrunk, view)
        history = np.append(np.float32(decision.steering), history)[: len(history)]
        previous = frame if outcome.ending == Ending.NONE else None


def _jumped(before: BagFrame, after: BagFrame) -> bool:
    if not (before.fix and after.fix):
        return False
    speed, seconds = max(before.fix.speed, after.fix.speed), (after.stamp - before.stamp) / 1e9
    return was_moved(before.fix.pose, after.fix.pose, speed * seconds)
