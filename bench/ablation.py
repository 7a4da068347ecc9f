"""The default learner with one thing changed, after 1,500 steps in the bare loop. Five seeds."""

from dataclasses import replace
from multiprocessing import Pool

from dqn_driver.running.process import tune_process

CHANGES = {
    "Nothing": {},
    "No labels for the actions not taken": {"alternatives_weight": 0},
    "No cost on steering": {"smoothness": 0},
    "The task's reward, with 5-step targets and a discount of 0.95": {
        "guide_weight": 0, "task_weight": 1, "n_steps": 5, "gamma": 0.95,
    },
    "Grey frames": {"colour": "grey"},
    "No mirroring": {"mirror": False},
    "No hue jitter": {"colour_jitter": 0},
    "Uniform replay": {"surprise_exponent": 0},
    "No weight averaging": {"weight_averaging": 0},
    "Double targets": {"double_targets": True},
}  # fmt: skip


def trial(change: dict[str, object]) -> dict[str, float]:
    from bare import score_of, trained

    from dqn_driver.config import Config

    config = replace(Config(max_steps=1500), **change)
    return score_of(trained(config).policy(), config, 20)


if __name__ == "__main__":
    tune_process()  # before NumPy loads
    from common import spread

    with Pool(2) as pool:
        work = [change | {"seed": seed} for change in CHANGES.values() for seed in range(10, 15)]
        scores = pool.imap(trial, work)
        for name in CHANGES:
            five = [next(scores) for _ in range(5)]
            figures = ("completion", "mean_reward", "steering_change")
            cells = [spread((score[figure] for score in five), 2) for figure in figures]
            print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
