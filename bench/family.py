"""Every learner on the Neighborhood, through the graph: one table."""

import argparse

from common import first_skill, spread

from dqn_driver.config.algorithms import ALGORITHMS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--max-steps", type=int, default=20_000)
parser.add_argument("learners", nargs="*", default=list(ALGORITHMS), help="NAME[,name:=value...]")
arguments = parser.parse_args()
print("| Learner | Skill | Own steps | Seconds | Completion | Return |\n|---|---|---|---|---|---|")
for learner in arguments.learners:
    words = [f"max_steps:={arguments.max_steps}", *f"algorithm:={learner}".split(",")]
    runs = [first_skill(seed, *words) for seed in range(10, 10 + arguments.seeds)]
    cells = [
        f"{sum(run['skill_reached'] for run in runs)} of {len(runs)}",
        spread(run["steps"] - run["taught_steps"] for run in runs),
        spread(run["train_seconds"] for run in runs),
        spread((run["best_validation"]["completion"] for run in runs), 2),
        spread(run["best_validation"]["mean_return"] for run in runs),
    ]
    print(f"| `{learner}` | " + " | ".join(cells) + " |", flush=True)
