"""Each peer with one thing changed, on the Neighborhood's own reward."""

import argparse

from common import peer, two_at_a_time

SWEEP = [
    "dqn", "dqn learning_rate=1.5e-3", "dqn depth=1", "dqn n_steps=10", "dqn train_freq=2",
    "dqn size=(64,36)", "rainbow", "rainbow learning_rate=1.5e-3", "rainbow n_steps=10",
    "ppo", "ppo learning_rate=1e-3", "ppo n_steps=250 n_epochs=8",
]  # fmt: skip

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("settings", nargs="*", default=SWEEP)
parser.add_argument("--steps", default="16000")
arguments = parser.parse_args()
runs = two_at_a_time(lambda s: peer(s, 0, "--steps", arguments.steps), arguments.settings)
for setting, run in zip(arguments.settings, runs, strict=True):
    score = run["best_validation"]
    print(f"| `{setting}` | {score['completion']:.2f} | {score['mean_reward']:.2f} |", flush=True)
