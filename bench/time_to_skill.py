"""Time and steps to the first snapshot with the skill: ours through the graph, beside the peer."""

import argparse
import statistics

from common import first_skill, peer, spread


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--peers",
        nargs="*",
        default=["dqn", "dqn_grey", "rainbow_long", "dqn_guided"],
        help="settings in peer.py",
    )
    parser.add_argument("--seconds", default="90", help="training time allowed to a peer")
    parser.add_argument("--algorithm", default="dqn", help="ours")
    arguments = parser.parse_args()
    results = {name: [] for name in ["ours", *arguments.peers]}
    for seed in range(10, 10 + arguments.seeds):  # lower seeds were used for tuning
        for name, runs in results.items():
            if name == "ours":
                runs.append(first_skill(seed, f"algorithm:={arguments.algorithm}"))
            else:
                runs.append(peer(name, seed, "--seconds", arguments.seconds))
            print(name, seed, {k: v for k, v in runs[-1].items() if k != "validations"}, flush=True)
    ours = statistics.median(run["train_seconds"] for run in results["ours"])
    print("| Learner | Skill | Seconds | Steps | Ours / this | Completion | Steering change |")
    for name, runs in results.items():
        seconds, last = (
            [run["train_seconds"] for run in runs],
            [run["best_validation"] for run in runs],
        )
        cells = [
            f"{sum(run['skill_reached'] for run in runs)} of {len(runs)}",
            spread(seconds),
            spread(run["steps"] for run in runs),
            f"{ours / statistics.median(seconds):.2f}",
            spread((score["completion"] for score in last), 2),
            spread((score["steering_change"] for score in last), 2),
        ]
        print(f"| {name} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
