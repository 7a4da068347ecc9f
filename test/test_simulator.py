import math
from itertools import combinations

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from dqn_driver.task.actions import STOP, ActionTable, Command, Controls
from dqn_driver.task.driving_line import tight_corners
from dqn_driver.task.maps import load_map
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Ending, Referee
from dqn_driver.task.roads import RoadMap
from dqn_driver.task.scripted import ScriptedDriver
from dqn_driver.task.things import Kind
from dqn_driver.training.config import Config
from dqn_driver.vehicles.sim.ground import Ground
from dqn_driver.vehicles.sim.scenery import Scenery
from dqn_driver.vehicles.sim.simulator import Simulator
from dqn_driver.vehicles.world import Split

CONFIG = Config()
ACTIONS = ActionTable(CONFIG)


@pytest.fixture(scope="module")
def simulator():
    return Simulator(CONFIG)


def completion(simulator, choose):
    completed = 0
    for episode in range(100):
        outcome = simulator.reset(Split.EVALUATION.rng(0, episode))
        while not outcome.ending:
            outcome = simulator.act(choose(outcome))
        completed += outcome.ending == Ending.TIME_LIMIT
    return completed / 100


def test_a_driver_that_knows_the_map_completes(simulator):
    driver = ScriptedDriver(simulator.roads, CONFIG, np.random.default_rng(0))

    def choose(outcome):
        if outcome.step == 0:
            driver.start(simulator.car.pose)
        return ACTIONS.nearest(driver.steer(simulator.car.pose, outcome.speed))

    assert completion(simulator, choose) >= 0.98


@pytest.mark.parametrize("actions", [[0], [1], [2], [3], [4], range(5)])
def test_constant_and_random_drivers_fail(simulator, actions):
    rng = np.random.default_rng(0)
    assert completion(simulator, lambda _: rng.choice(actions)) < 0.1


def test_a_command_acts_one_step_late_and_positive_steering_turns_right(simulator):
    start = simulator.reset(Split.TRAINING.rng(0, 0))
    assert simulator.step(Command(Controls(1, 1, 0), 9)).speed == 0
    outcome = simulator.step(STOP)
    assert outcome.speed > 0
    assert outcome.yaw < start.yaw


@pytest.mark.parametrize("kind", [Kind.CAR, Kind.HOUSE])
def test_parked_cars_and_houses_can_be_hit(simulator, kind):
    at = simulator.scenery.things[simulator.scenery.things["kind"] == kind][0]["at"]
    simulator.reset(Split.TRAINING.rng(0, 0))
    simulator.car.pose = Pose(at.real, at.imag, 0)
    assert simulator.step(STOP).ending == Ending.COLLISION


@pytest.mark.parametrize(
    ("step", "y", "speed", "collided", "reward", "ending"),
    [
        (5, 1.0, 0, False, math.exp(-1.3), Ending.NONE),
        (5, -1.6, 9, False, 0, Ending.NONE),
        (5, 3.6, 9, False, 0, Ending.OFF_ROAD),
        (5, 0, 9, True, 0, Ending.COLLISION),
        (30, 0, 0.9, False, 1, Ending.STALLED),
        (300, 0, 9, False, 1, Ending.TIME_LIMIT),
        (300, 0, 9, True, 0, Ending.COLLISION),
    ],
)
def test_reward_and_endings(step, y, speed, collided, reward, ending):
    referee = Referee(CONFIG, RoadMap.with_width(np.array([[(0.0, 0), (100, 0)]]), 8))
    outcome = referee.judge(0, step, step / 10, Pose(50, y, 0), speed, collided)
    assert (outcome.reward, outcome.ending) == (pytest.approx(reward), ending)


def test_the_gymnasium_form_is_a_proper_environment():
    env = gymnasium.make("dqn_driver:dqn_driver/Neighborhood-v0")
    check_env(env.unwrapped)
    assert env.action_space == gymnasium.spaces.Discrete(5)
    first, second = (env.reset(seed=seed)[0] for seed in (0, 1))
    assert first.shape == (144, 256, 3)
    assert np.abs(first.astype(int) - second).mean() > 5
    sky, road = first[:4].mean(axis=(0, 1)), first[125:, 100:156].mean(axis=(0, 1))
    assert sky[2] > sky[0]
    assert np.ptp(road) < 0.3 * road.mean()


@pytest.mark.parametrize("name", ["circuit:1", "narrow:2", "mixed"])
def test_other_maps_can_be_driven_and_vary_by_episode(name):
    simulator, varied = (Simulator(Config(map=name, sim_variety=v)) for v in (0, 1))
    views = []
    driver = ScriptedDriver(simulator.roads, CONFIG, np.random.default_rng(0))
    for episode in range(3):
        outcome = simulator.reset(Split.EVALUATION.rng(0, episode))
        varied.reset(Split.EVALUATION.rng(0, episode))
        views.append(varied.render().mean())
        driver.start(simulator.car.pose)
        while not outcome.ending:
            outcome = simulator.act(
                ACTIONS.nearest(driver.steer(simulator.car.pose, outcome.speed))
            )
        assert outcome.ending == Ending.TIME_LIMIT
    assert np.ptp(views) > 5


def test_winding_loops_have_hairpins_and_keep_apart():
    roads = load_map(Config(map="varied:3", road_width=3.9))
    assert len(roads.roads) == 24
    assert all(road.is_closed for road in roads.roads)
    assert min(a.distance(b) for a, b in combinations(roads.roads, 2)) > 20
    hairpins = load_map(Config(map="winding:3"))
    assert tight_corners(hairpins, 20.0, 1.0)
    assert not tight_corners(hairpins, 4.5, 1.0)


def test_with_variety_a_track_has_lines_across_it_and_shorter_dashes():
    def painted(variety):
        roads = load_map(Config(map="circuit"))
        tile = Ground(roads, Scenery(roads, "tape"), False, variety).tile_at(0, 0)
        middle = (roads.paths[0] - complex(*tile.to_world[:2, 2])) / tile.to_world[0, 0]
        _, tape, _, dashes = tile.texture[middle.imag.astype(int), middle.real.astype(int)].T > 100
        return tape.sum(), np.diff(dashes).sum()

    (plain_tape, plain_dashes), (tape, dashes) = painted(0), painted(1)
    assert plain_tape == 0 < tape
    assert dashes > 1.5 * plain_dashes


def test_a_full_size_car_is_spared_the_hairpins():
    varied, mixed = (load_map(Config(map=name)) for name in ("varied", "mixed"))
    assert np.array_equal(varied.segments, mixed.segments)
