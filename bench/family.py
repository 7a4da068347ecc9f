"""Every learner on the Neighborhood, through the graph: one table."""

import argparse

from common import first_skill, spread, two_at_a_time

from dqn_driver.agents.algorithms import ALGORITHMS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--max-steps", type=int, default=20_000)
parser.add_argument(
    "learners",
    nargs="*",
    default=[*ALGORITHMS, "dqn,teacher:=scripted"],
    help="NAME[,name:=value...]",
)
arguments = parser.parse_args()
print("| Learner | Skill | Own steps | Seconds | Completion | Return |\n|---|---|---|---|---|---|")


def trial(run: tuple[str, int]) -> dict:
    learner, seed = run
    words = f"algorithm:={learner}".split(",")
    return first_skill(seed, f"max_steps:={arguments.max_steps}", *words)


seeds = range(10, 10 + arguments.seeds)
results = two_at_a_time(trial, [(name, seed) for name in arguments.learners for seed in seeds])
for learner in arguments.learners:
    runs = [next(results) for _ in seeds]
    cells = [
        f"{sum(run['skill_reached'] for run in runs)} of {len(runs)}",
        spread(run["steps"] - run["taught_steps"] for run in runs),
        spread(run["train_seconds"] for run in runs),
        spread((run["best_validation"]["completion"] for run in runs), 2),
        spread(run["best_validation"]["mean_return"] for run in runs),
    ]
    print(f"| `{learner}` | " + " | ".join(cells) + " |", flush=True)
