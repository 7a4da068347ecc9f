"""Obstacles, a lane and turns: trained in the default town, and scored in towns that are new."""

import argparse
import math
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import evaluate, spread, train, two_at_a_time

from dqn_driver.core.errors import UserError
from dqn_driver.policy.file import Policy
from dqn_driver.policy.pilot import Pilot
from dqn_driver.task.actions import Command
from dqn_driver.task.navigator import Navigator
from dqn_driver.task.turns import Turn
from dqn_driver.training.config import vehicle_of
from dqn_driver.training.evaluation import evaluation_config

FIRST_SEED, GOAL_METRES = 20, 500
TASKS = {
    "obstacles": ["obstacles:=2", "max_steps:=15000"],
    "collisions": ["obstacles:=2", "unmapped:=true", "max_steps:=15000"],
    "lane": ["lane:=right", "max_steps:=15000"],
    "turns": ["turns:=true", "max_steps:=30000"],
}


def goals_reached(policy: Path, town: str, goals: int) -> float:
    """The town is enlarged by half, so that a goal can be that far by the shortest way."""
    journey = {"map": town, "map_scale": 1.5, "episode_seconds": 150, "stall_speed": 0}
    config = evaluation_config(policy, journey).but(mode="drive")
    world, pilot = vehicle_of(config).world(), Pilot(config, Policy.load(policy).network())
    navigator, rng, reached = Navigator(config, world.roads), np.random.default_rng(0), []
    while len(reached) < goals:
        outcome, goal = world.reset(rng), world.roads.random_start(rng, 0.6)[:2]
        try:
            if navigator.go_to(*goal, world.state.pose) < GOAL_METRES:
                continue
        except UserError:
            continue
        pilot.reset()
        while not outcome.ending and (
            outcome.speed or pilot.actor.turn != Turn.STOP or not outcome.step
        ):
            pilot.tell(navigator.turn_at(world.state.pose).word)
            decision = pilot.act(world.render(), outcome.speed)
            outcome = world.step(Command(decision.controls, decision.target_speed))
        reached.append(not outcome.ending and math.dist(world.state.pose[:2], goal) < 5)
    return float(np.mean(reached))


def trial(task: str, seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        summary = train(Path(folder), f"seed:={seed}", *TASKS[task], *arguments.settings)
        policy, town = Path(folder, "policy.safetensors"), f"neighborhood:{seed}"
        scored = partial(evaluate, policy, f"map:={town}", "--episodes", str(arguments.episodes))
        figures = scored(*["blocked:=0"] * (task == "obstacles"))
        if task == "obstacles":
            figures["stopped_short"] = scored("blocked:=1")["stopped_short"]
        if task == "turns":
            figures["goals"] = goals_reached(policy, town, arguments.episodes // 3)
    figures |= {name: summary[name] for name in ("steps", "wall_seconds", "peak_mb")}
    print(f"  {task}, seed {seed}: {figures}", flush=True)
    return figures


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("settings", nargs="*", help="name:=value, for every run")
parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
parser.add_argument("--episodes", type=int, default=100)
parser.add_argument("--seeds", type=int, default=5)
arguments = parser.parse_args()
for name in arguments.tasks:
    seeds = range(FIRST_SEED, FIRST_SEED + arguments.seeds)
    runs = list(two_at_a_time(partial(trial, name), seeds))
    cells = [f"{figure} {spread((run[figure] for run in runs), 2)}" for figure in runs[0]]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
