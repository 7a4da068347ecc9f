"""Imitation beside a tuned PilotNet: on real recordings, and then driving in Gazebo."""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pilotnet
import torch
from common import evaluate, spread, train
from lesson import LOST, TESTS, ScriptedPerson
from pilotnet import Setting

from dqn_driver.policy.file import Policy
from dqn_driver.policy.pilot import Pilot
from dqn_driver.task.actions import Command, hold_speed
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.evaluation import evaluation_config
from dqn_driver.vehicles.world import Split

sys.path.append(str(TESTS))
from logs import write_tub

SEEDS = (20, 21, 22)
TRAINED_ON, TUB_SECONDS, TUB_PERIOD = 0.8, 300, 0.05


def split(log: Path, folder: Path) -> list[Path]:
    """Two logs of the same kind, which share its images."""
    parts = [folder / "first", folder / "last"]
    index = next(f for f in log.iterdir() if f.name in ("manifest.json", *TABLES))
    lines = index.read_text().splitlines()
    for part, is_first in zip(parts, (True, False), strict=True):
        part.mkdir()
        for file in set(log.iterdir()) - {index}:
            (part / file.name).symlink_to(file)
        if index.name in TABLES:
            cut, header = round(TRAINED_ON * len(lines)), lines[: TABLES[index.name]]
            kept = lines[:cut] if is_first else header + lines[cut:]
        else:
            count = (manifest := json.loads(lines[4]))["current_index"]
            others = [i for i in range(count) if (i < TRAINED_ON * count) != is_first]
            kept = [*lines[:4], json.dumps(manifest | {"deleted_indexes": others})]
        (part / index.name).write_text("\n".join(kept))
    return parts


def kept_fit(log: Path, setting: Setting, seed: int) -> tuple:
    """A fit takes minutes, and is seeded, so with --keep it is made only once."""
    name = "_".join(map(str, [log.parent.name, *setting, seed]))
    if not (file := (arguments.keep or log.parent) / f"{name}.pt").exists():
        model, error = pilotnet.fit(log, setting, seed)
        torch.save((model.state_dict(), error), file)
    (weights, error), model = torch.load(file), pilotnet.network()
    model.load_state_dict(weights)
    return model, error


def tuned_pilotnets(log: Path, pool: ProcessPoolExecutor) -> tuple[Setting, list]:
    """Each choice is tried in turn on the held-out stretches, and kept if it helps."""
    fit, best, tried = partial(kept_fit, log, seed=SEEDS[0]), Setting(), {}
    third = {"side_cameras": True} if (log / "driving_log.csv").exists() else {"rate": 2e-3}
    for changes in ([{}, {"sky": 0.35}], [{"flips": True}, {"rate": 3e-4}], [third, {"sky": 0.2}]):
        settings = [best._replace(**change) for change in changes]
        tried |= zip(settings, pool.map(fit, settings), strict=True)
        best = min(tried, key=lambda setting: tried[setting][1])
    others = pool.map(partial(kept_fit, log, best), SEEDS[1:])
    return best, [model for model, _ in (tried[best], *others)]


def ours(log: Path, name: str, seed: int) -> Path:
    summary = train(
        run := log.parent / f"{name}{seed}", f"bag:={log}", f"seed:={seed}", *WAYS[name]
    )
    print(f"  {name}: {summary['wall_seconds']:.0f} s, {summary['peak_mb']:.0f} MB", flush=True)
    return run / "policy.safetensors"


def open_loop(log: Path, folder: Path, pool: ProcessPoolExecutor) -> None:
    first, last = split(log.absolute(), folder)
    policies = pool.map(partial(ours, first, "ours"), SEEDS)
    scores = [evaluate(policy, f"bag:={last}") for policy in policies]
    setting, models = tuned_pilotnets(first, pool)
    frames, steering, _ = pilotnet.read(last, setting, Config.period)
    cells = [spread((score["steering_rmse"] for score in scores), 3)]
    cells += [spread((pilotnet.rmse(model, frames, steering) for model in models), 3)]
    cells += [f"{scores[0][name]:.3f}" for name in ("straight_rmse", "repeat_rmse")]
    print(f"| {log} | {' | '.join(cells)} | {setting}", flush=True)


def unsteady_drive(place: dict):
    config, rng = Config(period=TUB_PERIOD, **place), np.random.default_rng(0)
    with closing(vehicle_of(config).world()) as world:
        person, state, roads = ScriptedPerson(world.roads, config, rng, np.inf), None, world.roads
        for _ in range(round(TUB_SECONDS / TUB_PERIOD)):
            if not state or state.collided or roads.distance(*state.pose[:2]) > LOST * roads.width:
                state = world.place(roads.random_start(rng, 1, "forwards"), rng)
                person.start(state.pose)
            steering, speed = person.steering(state, TUB_PERIOD), config.target_speed
            yield world.render(), steering, speed
            state = world.advance(Command(hold_speed(steering, speed, state.speed), speed))


def driven(place: dict, policy: Path, peer: tuple | None) -> tuple[float, float]:
    """The share of episodes completed, and the metres for each failure, or in all if none."""
    config = evaluation_config(policy, place | {"start_facing": "forwards"})

    def peers(scene):
        setting, model = peer
        frames = pilotnet.frame_of(setting, scene.render())[None]
        return scene.actions.nearest(float(pilotnet.steering_of(model, frames)[0]))

    driver = peers if peer else Pilot(config, Policy.load(policy).network())
    with closing(vehicle_of(config).world()) as world:
        reward, episodes = vehicle_of(config).reward(), range(arguments.episodes)
        score = reward.new_score(config.episode_steps)
        score.add_all(world.drives(driver, reward, Split.EVALUATION, episodes))
    return score.completion, score.metres / max(1, score.drives - score.completed)


def closed_loop(track: str, folder: Path, pool: ProcessPoolExecutor) -> None:
    place = {"vehicle": "gazebo", "car": "donkey", "map": f"{arguments.bundle}/routes/{track}.npy"}
    place["world"] = f"{arguments.bundle}/worlds/{track}.world"
    kept, tub = (arguments.keep or folder) / f"{track}_tub", folder / "tub"
    if not (kept / "manifest.json").exists():
        write_tub(kept, unsteady_drive(place), milliseconds=round(1000 * TUB_PERIOD))
    tub.symlink_to(kept.absolute())
    policies = list(pool.map(partial(ours, tub), WAYS, SEEDS[:1] * len(WAYS)))
    setting, models = tuned_pilotnets(tub, pool)
    drivers = [
        *((policy, None) for policy in policies),
        *((policies[0], (setting, m)) for m in models),
    ]
    results = pool.map(partial(driven, place), *zip(*drivers, strict=True))
    for name, (completion, metres) in zip([*WAYS, *[setting] * len(SEEDS)], results, strict=True):
        print(f"| {track} | {name} | {completion:.2f} | {metres:.0f} |", flush=True)


TABLES = {"driving_log.csv": 0, "airsim_rec.txt": 1}  # with their lines of header
WAYS = {"ours": (), "unshifted": ("view_shift:=0",)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("logs", nargs="*", type=Path, help="tubs, Udacity logs or AirSim logs")
parser.add_argument("--bundle", type=Path, help="deepracer-simapp's folder of that name")
parser.add_argument("--tracks", nargs="+", default=["Bowtie_track"])
parser.add_argument("--episodes", type=int, default=10)
parser.add_argument(
    "--keep", type=Path, help="a folder for PilotNet's fits and Gazebo's tubs, to use again"
)
parser.add_argument("--at-once", type=int, default=2, help="runs side by side")
arguments = parser.parse_args()
jobs = [(open_loop, log) for log in arguments.logs]
jobs += [(closed_loop, track) for track in arguments.tracks if arguments.bundle]
for job, subject in jobs:
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(arguments.at_once) as workers,
    ):
        (folder := Path(scratch, Path(subject).name)).mkdir()
        job(subject, folder, workers)
