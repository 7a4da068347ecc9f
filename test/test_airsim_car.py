"""The stand-in's car, and the episodes that are run on it, with no ROS."""

import math
import time
from types import SimpleNamespace

import numpy as np
import pytest

from dqn_driver.core.errors import UserError
from dqn_driver.policy.stacker import Stack
from dqn_driver.task.actions import STOP, Controls
from dqn_driver.task.gate import Phase
from dqn_driver.task.odometry import Fix
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Ending
from dqn_driver.training.config import Config
from dqn_driver.vehicles.airsim import episodes, stand_in_world
from dqn_driver.vehicles.airsim.forks import FORKS
from dqn_driver.vehicles.airsim.structs import pose_struct
from dqn_driver.vehicles.airsim.timing import fit_to_camera

FRAME = 0.02


@pytest.fixture
def world_of(monkeypatch):
    """A stand-in whose wall clock moves on by one game frame at each `tick`."""
    clock = SimpleNamespace(ns=time.time_ns())
    monkeypatch.setattr(stand_in_world, "time", SimpleNamespace(time_ns=lambda: clock.ns))

    def make(fork="airsim", **settings):
        world = stand_in_world.StandInWorld(Config(car="airsim", **settings), FORKS[fork])
        world.set_api_control(True)

        def tick():
            clock.ns += round(FRAME * 1e9)
            world.tick()

        return world, tick

    return make


@pytest.mark.parametrize(("fork", "angle"), [("airsim", 0.53), ("cosys", 0.74)])
def test_its_lock_at_cruising_speed_is_the_forks(world_of, fork, angle):
    world, tick = world_of(fork)
    world.command(Controls(-0.2, 0, 0))
    for _ in range(40):
        world.car.speed = 9.0
        tick()
    wheels = math.atan(world.car.yaw_rate * 2.7 / world.car.speed)
    assert wheels == pytest.approx(0.2 * angle, rel=0.02)


def wall_beside(world):
    """Half a metre to the left, which the car is heading slightly towards."""
    x, y, yaw = world.car.pose
    world._simulator.hits = lambda at: (complex(at.x - x, at.y - y) / np.exp(1j * yaw)).imag > 0.5
    world.car.pose = Pose(x, y, yaw + 0.1)


def test_it_slides_along_a_wall_and_is_hit_in_every_frame(world_of):
    world, tick = world_of()
    wall_beside(world)
    world.car.speed, stamps = 9.0, []
    world.command(Controls(0, 0.3, 0))
    for _ in range(100):
        tick()
        stamps.append(world.collision_stamp)
    assert len(set(stamps)) > 60
    assert world.car.speed > 5


def test_its_obstacles_stop_the_car(world_of):
    world, tick = world_of(obstacles=4)
    while not len(things := world._simulator.things):
        world.reset()
    at, along = things[0]["at"], things[0]["along"]
    world.car.pose = Pose((at - 6 * along).real, (at - 6 * along).imag, np.angle(along))
    world.car.speed = 9.0
    tick()
    assert not world.has_collided
    for _ in range(50):
        tick()
    assert world.collision_with == "Obstacle"


def wall_ahead(world):
    x, y, yaw = world.car.pose
    world._simulator.hits = lambda at: (complex(at.x - x, at.y - y) / np.exp(1j * yaw)).real > 0.5


def crash(world_of, monkeypatch, wall, count, **settings):
    """The last outcome of that many episodes, and their starts."""
    (world, tick), outcomes, starts = world_of(), [], []

    def teleport(pose, z, pitch):
        world.teleport(pose, z)
        starts.append((z, world._aloft, pitch))

    def announce(phase):
        world.command(STOP.controls if phase == Phase.HOLD else Controls(0, 0.5, 0))
        world._simulator.hits = lambda _: False
        if phase == Phase.DRIVE:
            wall(world)
            frames[:] = [(world.stamp + i * 10**8, Stack(None, i)) for i in range(300)]

    rpc = SimpleNamespace(
        reset=world.reset, teleport=teleport, pose=lambda: (world.car.pose, world.z),
        last_collision=lambda: world.collision_stamp,
    )  # fmt: skip
    monkeypatch.setattr(episodes, "RpcClient", lambda _: rpc)
    bridge = SimpleNamespace(
        announce=announce, report=lambda _, o: outcomes.append(o), say=print, claim=bool
    )
    runner, frames = episodes.AirSimEpisodes(Config(vehicle="airsim", **settings), bridge), []
    runner.on_frame(0, Stack(None, 5))
    steps = runner.run()
    while sum(bool(outcome.ending) for outcome in outcomes) < count:
        tick()
        runner.on_odometry(
            Fix(world.stamp, world.car.pose, world.car.speed, world.velocity[2], -world.z)
        )
        if frames and frames[0][0] < world.stamp - 10**8:  # they come 100 ms late
            runner.on_frame(*frames.pop(0))
        next(steps)
    return [outcome for outcome in outcomes if outcome.ending], starts


def test_collisions_in_mid_road_blame_the_map_unless_obstacles_are_expected(world_of, monkeypatch):
    with pytest.raises(UserError, match="add brake:=true"):
        crash(world_of, monkeypatch, wall_ahead, 8)
    lasts, _ = crash(world_of, monkeypatch, wall_ahead, 8, brake=True)
    assert [last.ending for last in lasts] == [Ending.COLLISION] * 8


def test_starts_are_on_the_hillside_and_a_lasting_contact_ends_the_episode(world_of, monkeypatch):
    lasts, starts = crash(world_of, monkeypatch, wall_beside, 4)
    assert [(last.ending, last.step < 30) for last in lasts] == [(Ending.COLLISION, True)] * 4
    z, aloft, pitch = np.transpose(starts)
    assert np.ptp(z) > 1
    np.testing.assert_allclose(aloft, episodes.DROP_METRES, atol=1e-6)
    assert 0.015 < np.abs(pitch).min() <= np.abs(pitch).max() < 0.045


def test_a_pitched_pose_points_uphill():
    w, x, y, z = pose_struct(Pose(0, 0, 2.0), 0, 0.1)["orientation"].values()
    nose = 1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)
    flat = math.cos(0.1)
    assert nose == pytest.approx((flat * math.cos(2), flat * math.sin(2), -math.sin(0.1)))


@pytest.mark.parametrize(
    ("rate", "clock_speed", "given", "fitted"),
    [
        (10, 1, (), {}),
        (4, 1, (), {"period": 0.25, "target_speed": 5.8, "watchdog": 0.62}),
        (4, 1, ("period",), {"watchdog": 0.62}),
        (2, 0.2, (), {"watchdog": 1.25}),
    ],
)
def test_a_run_is_fitted_to_its_camera(rate, clock_speed, given, fitted):
    times = [(i * clock_speed / rate, i / rate) for i in range(10)]
    assert fit_to_camera(Config(vehicle="airsim"), times, given) == pytest.approx(fitted, abs=0.011)


def test_a_camera_that_is_too_slow_is_refused_with_the_cure():
    with pytest.raises(UserError, match="lower ClockSpeed"):
        fit_to_camera(Config(vehicle="airsim"), [(i, i) for i in range(4)], ())
