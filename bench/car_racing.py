"""CarRacing-v3 after 30,000 of its own steps: our preset through the graph, beside the peers."""

import argparse
import tempfile
from pathlib import Path

from common import evaluate, peer, spread, train, two_at_a_time

PRESET = str(Path(__file__).parents[1] / "config/car_racing.yaml")
EPISODES = "5"
OURS = {"ours": [], "ours_third": ["max_steps:=2500"]}
RACING = "size=(40,40) depth=4 scale=0.2 crash=0 train_freq=1"
PEERS = {"dqn": f"dqn {RACING}", "rainbow": f"rainbow {RACING} values=(-5,25)"}


def mean_return(name: str, seed: int) -> float:
    """Of the last policy, with no choosing among snapshots."""
    if name not in OURS:
        options = [f"config:={PRESET}", "--steps", "7500", "--episodes", EPISODES]
        score = peer(PEERS[name], seed, *options)["best_validation"]
    else:
        with tempfile.TemporaryDirectory() as folder:
            train(
                Path(folder),
                f"config:={PRESET}",
                f"seed:={seed}",
                "validation_interval:=0",
                *OURS[name],
            )
            policy = Path(folder, "policy.safetensors")
            score = evaluate(policy, "--gym-env", "CarRacing-v3", "--episodes", EPISODES)
    print(name, seed, round(score["mean_return"]), flush=True)
    return score["mean_return"]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument("learners", nargs="*", default=[*OURS, *PEERS])
arguments = parser.parse_args()
names = arguments.learners
runs = [(name, seed) for seed in range(10, 10 + arguments.seeds) for name in names]
returns = list(two_at_a_time(lambda run: mean_return(*run), runs))
for index, name in enumerate(names):
    print(f"| {name} | {spread(returns[index :: len(names)])} |")
