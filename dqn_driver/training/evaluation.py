"""Scoring a policy on episodes that training never saw."""

from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from dqn_driver.core.errors import refuse_if
from dqn_driver.core.forking import on_all_cores
from dqn_driver.policy.file import Policy
from dqn_driver.policy.observations import Scene
from dqn_driver.policy.pilot import Pilot
from dqn_driver.policy.preprocess import order_of
from dqn_driver.task.actions import Action
from dqn_driver.task.decision import Decision
from dqn_driver.task.maps import easier_rules
from dqn_driver.task.referee import Outcome
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.reporting.dashboard import draw_dashboard
from dqn_driver.training.reporting.video import Video
from dqn_driver.training.request import Request
from dqn_driver.vehicles.choices import vehicle_type
from dqn_driver.vehicles.world import Split


class Moment(NamedTuple):
    outcome: Outcome
    decision: Decision
    things: np.ndarray


def evaluation_config(policy: str | Path, arguments: Mapping[str, Any]) -> Config:
    request = Request("evaluate", {**arguments, "policy": policy})
    request.add_policy()
    if not vehicle_type(request["vehicle"]).is_own:
        refuse_if(
            "vehicle" in arguments,
            f"`evaluate` cannot run vehicle:={request['vehicle']}; it takes a simulator",
        )
        del request.inherited["vehicle"]
    return request.config()


def drive_policy(
    config: Config, episodes: int, video: Path | None = None
) -> tuple[dict[str, Any], list[Moment]]:
    """The scores; and, if it is filmed, the first episode."""
    refuse_if(episodes < 1, f"episodes must be at least 1, not {episodes}")
    refuse_if(
        video and config.vector_size, "this policy sees a vector, so there is nothing to film"
    )
    vehicle, pilot = vehicle_of(config), Pilot(config, Policy.load(Path(config.policy)).network())
    reward, moments = vehicle.reward(), list[Moment]()
    film = Video(video, config.period) if video else None

    def drive(scene: Scene) -> Action:
        action = pilot(scene)
        if film:
            film.add(
                draw_dashboard(
                    config, pilot.seen, order_of(pilot.seen), pilot.stack, pilot.decision
                )
            )
            if scene.outcome.episode == 0:
                moments.append(Moment(scene.outcome, pilot.decision, world.things))
        return action

    with closing(vehicle.world()) as world:
        work = partial(world.drives, drive, reward, Split.EVALUATION)
        is_shared = vehicle.has_light_world and not film
        drives = on_all_cores(work, range(episodes)) if is_shared else work(range(episodes))
        score = reward.new_score(config.episode_steps)
        score.add_all(
            tqdm(drives, total=episodes, unit=" episodes", leave=False, disable=None, delay=1)
        )
    if film:
        film.close()
    if not reward.skill:
        return score.summary(), moments
    eased = easier_rules(config)
    figures = {"skill": score.meets(reward.skill) and not eased}
    return score.summary() | figures | ({"easier_rules": eased} if eased else {}), moments
