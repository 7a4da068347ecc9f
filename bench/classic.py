"""Classic control tasks through the graph, each then evaluated on 100 new episodes."""

import tempfile
from pathlib import Path

from common import evaluate, spread, train, two_at_a_time

TASKS = {
    "CartPole-v1": ["algorithm:=dqn", "skill_return:=500"],
    "MountainCarContinuous-v0": ["algorithm:=ddpg", "skill_return:=92"],
    "MountainCar-v0": ["algorithm:=sarsa_lambda", "max_steps:=20000"],
}


def trial(run: tuple[str, int]) -> tuple[float, float]:
    env, seed = run
    with tempfile.TemporaryDirectory() as folder:
        steps = train(Path(folder), f"gym_env:={env}", f"seed:={seed}", *TASKS[env])["steps"]
        return steps, evaluate(Path(folder, "policy.safetensors"), "--gym-env", env)["mean_return"]


for env, words in TASKS.items():
    steps, returns = zip(*two_at_a_time(trial, [(env, s) for s in range(10, 13)]), strict=True)
    print(f"| {env} | `{' '.join(words)}` | {spread(steps)} | {spread(returns)} |", flush=True)
