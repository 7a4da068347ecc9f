"""Training with one thing changed, with no ROS. The seeds are ones that tuning never used."""

import argparse
import os
import tempfile
from functools import partial
from multiprocessing import Pool

import dqn_driver
from dqn_driver.agents.algorithms import ALGORITHMS
from dqn_driver.agents.deep.dqn import DQN
from dqn_driver.ros.launching.process import tune_process


class LabelsOnly(DQN):
    def value_loss(self, taken, targets, slots):
        return 0 * super().value_loss(taken, targets, slots)


NO_TD = {"algorithm": f"{__name__}:LabelsOnly", "counterfactual_weight": 0}
GUIDED = {
    "Defaults, 1,500 steps": {"max_steps": 1500},
    "Defaults": {},
    "The TD loss zeroed": NO_TD | {"guide_steps": 10**9},
}
UNGUIDED = {
    "Reward alone": {},
    "No counterfactuals": {"counterfactual_weight": 0},
    "No advantage learning or optimism": {"advantage_weight": 0, "optimism": 0.5},
    "No mirroring": {"mirror": False},
}
CARS = {
    "Half as hard as described": {"steering_limit": 0.7, "sim_steering_gain": 0.5},
    "Twice as hard as described": {"steering_limit": 0.175, "sim_steering_gain": 2},
    "Twice the sedan's lock": {"sim_steering_gain": 2},
    "Half the sedan's lock": {"sim_steering_gain": 0.5},
    "50 ms of delay": {"sim_delay": 0.05},
    "300 ms of delay": {"sim_delay": 0.3},
}
LEARNERS = {f"`{name}`": {"algorithm": name} for name in ALGORITHMS}
TABLES = {
    "guided": (GUIDED, {"max_steps": 10_000}),
    "unguided": (UNGUIDED, {"max_steps": 5000, "guide_weight": 0}),
    "cars": (CARS, {"max_steps": 3000}),
    "learners": (LEARNERS, {"max_steps": 5000, "guide_weight": 0}),
}
FIRST_SEED = 20


def trial(settings: dict[str, object], episodes: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        dqn_driver.train(run_dir=folder, validation_interval=0, **settings)
        return dqn_driver.evaluate(f"{folder}/policy.safetensors", episodes=episodes)


if __name__ == "__main__":
    tune_process()
    from common import spread

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("settings", nargs="*", help="name:=value, for every run")
    parser.add_argument("--rows", type=int, nargs="+", help="counted from 0; all by default")
    parser.add_argument("--episodes", type=int, default=30)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    changes, usual = TABLES[arguments.table]
    seeds = range(FIRST_SEED, FIRST_SEED + arguments.seeds)
    usual |= dict(word.split(":=") for word in arguments.settings)
    names = [name for i, name in enumerate(changes) if i in (arguments.rows or [i])]
    with Pool(len(os.sched_getaffinity(0))) as pool:
        work = [usual | changes[name] | {"seed": seed} for name in names for seed in seeds]
        scores = pool.imap(partial(trial, episodes=arguments.episodes), work)
        for name in names:
            runs = [next(scores) for _ in seeds]
            figures = ("completion", "mean_reward", "steering_change")
            cells = [spread((score[figure] for score in runs), 2) for figure in figures]
            print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
