"""CarRacing-v3 after 30,000 of its own steps: our preset through the graph, beside the peers."""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import evaluate, peer, spread, train

PRESET = str(Path(__file__).parents[1] / "config/car_racing.yaml")
EPISODES = "5"


def mean_return(name: str, seed: int) -> float:
    """Of the last policy, with no choosing among snapshots."""
    if name != "ours":
        options = ["--config", PRESET, "--threads", "1", "--episodes", EPISODES]
        score = peer(name, seed, *options)["best_validation"]
    else:
        with tempfile.TemporaryDirectory() as folder:
            train(Path(folder), f"config:={PRESET}", f"seed:={seed}", "validation_interval:=0")
            policy = Path(folder, "policy.safetensors")
            score = evaluate(policy, "--gym-env", "CarRacing-v3", "--episodes", EPISODES)
    print(name, seed, round(score["mean_return"]), flush=True)
    return score["mean_return"]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument("--peers", nargs="*", default=["dqn_racing", "rainbow_racing"])
arguments = parser.parse_args()
seeds, names = range(10, 10 + arguments.seeds), ["ours", *arguments.peers]
# Steps are compared, not time, so two run at once.
with ThreadPoolExecutor(2) as pool:
    runs = {(n, seed): pool.submit(mean_return, n, seed) for seed in seeds for n in names}
for name in names:
    print(f"| {name} | {spread(runs[name, seed].result() for seed in seeds)} |")
