"""From the task's reward alone, to the first snapshot with the skill: ours beside the peers.

Ours goes through the graph, on both cores. Peers use one each, so two of them run at once.
"""

import argparse

from common import first_skill, peer, spread, two_at_a_time

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("learners", nargs="+", help="ours, or a peer as peer.py takes it")
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument("--steps", type=int, default=100_000, help="the most that each may take")
arguments = parser.parse_args()
seeds, most = range(20, 20 + arguments.seeds), arguments.steps  # tuning used other seeds

print("| Learner | Skill | Seconds | Steps | Completion | Reward | Steering change |")
for name in arguments.learners:
    if name == "ours":
        runs = [first_skill(seed, "guide_weight:=0", f"max_steps:={most}") for seed in seeds]
    else:
        options = "--until-skill", "--steps", str(most)
        runs = list(two_at_a_time(lambda seed: peer(name, seed, *options), seeds))  # noqa: B023
    cells = [f"{sum(run['skill_reached'] for run in runs)} of {len(runs)}"]
    cells += [spread(run[figure] for run in runs) for figure in ("train_seconds", "steps")]
    for figure in ("completion", "mean_reward", "steering_change"):
        cells.append(spread((run["best_validation"][figure] for run in runs), 2))
    print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
