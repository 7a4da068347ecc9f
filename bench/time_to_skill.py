"""From the task's reward alone, to the first snapshot with the skill: ours beside the peers.

Ours goes through the graph, on both cores. Peers use one each, so two of them run at once.
"""

import argparse
import statistics
import sys
from itertools import islice, product

from common import first_skill, peer, spread, two_at_a_time

FIRST_SEED = 20  # tuning used lower ones
PATIENCE = 20  # a peer is given this many times our steps
DIGITS = {"train_seconds": 0, "steps": 0, "completion": 2, "mean_reward": 2, "steering_change": 2}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("peers", nargs="*", help="as peer.py takes them")
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument("--peer-seeds", type=int, default=5)
arguments = parser.parse_args()


def show(name: str, runs: list[dict]) -> None:
    runs = [run | run["best_validation"] for run in runs]
    cells = [f"{sum(run['skill_reached'] for run in runs)} of {len(runs)}"]
    cells += [spread((run[figure] for run in runs), digits) for figure, digits in DIGITS.items()]
    print(f"| {name} | " + " | ".join(cells) + " |", flush=True)


seeds = range(FIRST_SEED, FIRST_SEED + arguments.seeds)
ours = [first_skill(seed, "guide_weight:=0") for seed in seeds]
print("| Learner | Skill | Seconds | Steps | Completion | Reward | Steering change |")
show(f"ours, in {spread(run['peak_mb'] for run in ours)} MB", ours)
most = str(PATIENCE * round(statistics.median(run["steps"] for run in ours)))
seeds = range(FIRST_SEED, FIRST_SEED + arguments.peer_seeds)


def trial(run: tuple[str, int]) -> dict:
    result = peer(*run, "--until-skill", "--steps", most)
    print(*run, result, file=sys.stderr, flush=True)
    return result


results = two_at_a_time(trial, product(arguments.peers, seeds))
for name in arguments.peers:
    show(name, list(islice(results, len(seeds))))
