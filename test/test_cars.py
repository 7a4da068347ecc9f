"""`car:=`, routes, and the task that a policy file records."""

import math

import numpy as np
import pytest
from processes import wait_until
from samples import TINY, circle_route, constant_policy
from vehicle import Vehicle

import dqn_driver
from dqn_driver import Config, UserError
from dqn_driver.policy.file import Policy
from dqn_driver.ros.launching.plans import plan
from dqn_driver.task.cars import CARS
from dqn_driver.task.maps import load_map
from dqn_driver.task.referee import Ending
from dqn_driver.task.scripted import ScriptedDriver
from dqn_driver.training.evaluation import evaluation_config
from dqn_driver.vehicles.sim.simulator import Simulator


def route(folder, array, **settings):
    np.save(folder / "route.npy", array, allow_pickle=True)
    return Config(map=folder / "route.npy", **settings)


@pytest.mark.parametrize(("order", "widths"), [(1, [0.5, 0.3]), (-1, [0.3, 0.5])])
def test_a_route_keeps_its_widths_and_sets_the_tasks_distances(tmp_path, order, widths):
    config = route(tmp_path, circle_route()[::order], car="deepracer")
    roads = load_map(config)
    assert (len(roads.segments), roads.is_route) == (60, True)
    np.testing.assert_allclose(roads.widths, [widths] * 60)
    assert (config.off_road_distance, config.reward_decay) == pytest.approx((0.35, 13))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{}, {}]), "nothing is unpickled"),
        (np.zeros((9, 5)), r"shape is \(9, 5\)"),
        (circle_route() * np.nan, "not finite"),
        (np.zeros((9, 6)), "no road of any length"),
    ],
)
def test_a_bad_route_is_refused(tmp_path, array, message):
    with pytest.raises(UserError, match=message):
        route(tmp_path, array)


@pytest.mark.parametrize("car", CARS)
def test_a_scripted_driver_takes_each_car_round_a_circuit_of_its_size(car):
    world = Simulator(config := Config(car=car, map="circuit", sim_track="street"))
    driver = ScriptedDriver(world.roads, config, np.random.default_rng(0))
    outcome = world.next_episode(0)
    driver.start(world.state.pose)
    while not outcome.ending:
        outcome = world.act(world.actions.nearest(driver.steer(world.state.pose, outcome.speed)))
    assert outcome.ending == Ending.TIME_LIMIT
    road = world.render()[-5:, 60:-60].mean(axis=(0, 1))
    assert np.ptp(road) < 0.3 * road.mean(), "grey asphalt lies before the camera"


@pytest.fixture(scope="module")
def small_cars_policy(tmp_path_factory):
    run = tmp_path_factory.mktemp("small")
    task = {"car": "f1tenth", "wheelbase": 0.4, "map": "circuit:3", "episode_seconds": 2}
    dqn_driver.train(run_dir=run, max_steps=25, validation_interval=0, **task, **TINY)
    trained = Policy.load(run / "policy.safetensors")
    right = constant_policy(4, trained.settings)
    right.task = trained.task
    right.save(run / "right")
    return run / "right"


@pytest.mark.real_time
def test_a_real_vehicle_is_driven_as_the_car_that_trained(processes, probe, small_cars_policy):
    vehicle = Vehicle(probe)
    processes.driver("drive", "vehicle:=twist", f"policy:={small_cars_policy}", "armed:=true")
    full_lock = pytest.approx(-1.0 * math.tan(0.42) / 0.4)
    wait_until(lambda: vehicle.moving and vehicle.commands[-1][1].angular.z == full_lock)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, ("f1tenth", 0.4, "circuit:3", 2)),
        ({"wheelbase": 0.3, "episode_seconds": 9}, ("f1tenth", 0.3, "circuit:3", 9)),
        ({"car": "donkey"}, ("donkey", 0.175, "circuit:3", 2)),
        ({"map": "narrow"}, ("f1tenth", 0.4, "narrow", 2)),
    ],
)
def test_evaluate_takes_the_recorded_task_under_its_arguments(
    small_cars_policy, arguments, expected
):
    config = evaluation_config(small_cars_policy, arguments)
    assert (config.car, config.wheelbase, config.map, config.episode_seconds) == expected
    assert config.road_width == pytest.approx(8 * config.car_width / 1.8)


@pytest.mark.parametrize("recorded", ["twist", "airsim"])
def test_a_policy_file_never_chooses_a_vehicle_outside_the_package(tmp_path, recorded):
    policy = constant_policy(2)
    policy.task = {"vehicle": recorded, "armed": True, "max_speed": 50, "command_topic": "/cmd_vel"}
    policy.save(tmp_path / "policy")
    assert plan("drive", {"policy": str(tmp_path / "policy")}).config.vehicle == "sim"
    real = plan("drive", {"policy": str(tmp_path / "policy"), "vehicle": "twist"}).config
    assert (real.armed, real.max_speed, real.command_topic) == (False, 1, "command")
