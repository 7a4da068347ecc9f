"""The default learner with one thing changed, with no ROS. Five seeds."""

import argparse
import tempfile
from multiprocessing import Pool

import dqn_driver
from dqn_driver.ros.launching.process import tune_process

CHANGES = {
    "Nothing": {},
    "No labels for the actions not taken": {"alternatives_weight": 0},
    "No cost on steering": {"smoothness": 0},
    "Grey frames": {"colour": "grey"},
    "No mirroring": {"mirror": False},
    "No hue jitter": {"colour_jitter": 0},
    "Uniform replay": {"surprise_exponent": 0},
    "No weight averaging": {"weight_averaging": 0},
    "Double targets": {"double_targets": True},
}  # fmt: skip
UNGUIDED_CHANGES = {
    "Nothing": {},
    "No advantage learning, optimism or held actions": {
        "advantage_weight": 0, "optimism": 0.5, "epsilon_hold": 1,
    },
}  # fmt: skip


def trial(change: dict[str, object]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        dqn_driver.train(run_dir=folder, validation_interval=0, **change)
        return dqn_driver.evaluate(f"{folder}/policy.safetensors", episodes=20)


if __name__ == "__main__":
    tune_process()
    from common import spread

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unguided", action="store_true", help="from the task's reward alone")
    changes, usual = CHANGES, {"max_steps": 1500}
    if parser.parse_args().unguided:
        changes, usual = UNGUIDED_CHANGES, {"max_steps": 10_000, "guide_weight": 0}
    with Pool(2) as pool:
        work = [usual | c | {"seed": seed} for c in changes.values() for seed in range(10, 15)]
        scores = pool.imap(trial, work)
        for name in changes:
            five = [next(scores) for _ in range(5)]
            figures = ("completion", "mean_reward", "steering_change")
            cells = [spread((score[figure] for score in five), 2) for figure in figures]
            print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
