"""Obstacles, lanes, turns and goals."""

import math
from contextlib import closing

import numpy as np
import pytest
from processes import summary, wait_until
from samples import constant_policy, score_of, trained

from dqn_driver.agents.steps import step_dtype
from dqn_driver.core.errors import UserError
from dqn_driver.policy.file import SHIPPED_POLICY, STREETS_POLICY, Policy
from dqn_driver.policy.pilot import Pilot
from dqn_driver.task.guide import Guide
from dqn_driver.task.maps import load_map
from dqn_driver.task.navigator import Navigator
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Ending, Referee
from dqn_driver.task.roads import RoadMap
from dqn_driver.task.things import NO_THINGS, SIZES, THING, Kind
from dqn_driver.task.turns import Turn
from dqn_driver.training.checkpoint import checkpoint_arrays
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.evaluation import evaluation_config
from dqn_driver.vehicles.world import Split

STRAIGHT_ROAD = RoadMap.with_width(np.array([[(0.0, 0), (300, 0)]]), 8)
# A road from the west, and two from its end: to the north, which is left, and on to the east.
SIDE_STREET = RoadMap.with_width(
    np.array([[(0.0, 0), (100, 0)], [(100, 0), (100, 100)], [(100, 0), (200, 0)]]), 8
)


def things_at(*places, kind=Kind.CAR):
    return np.array([(kind, at, 1, SIZES[kind], i) for i, at in enumerate(places)], THING)


def guided_scores(episodes=8, **settings):
    """Of a driver who always takes the guide's best action."""
    vehicle = vehicle_of(config := Config(**settings))
    world, reward, step = vehicle.world(), vehicle.reward(), np.zeros(1, step_dtype(config))
    guide = Guide(config, world.roads)

    def driver(scene):
        for name, value in vars(scene.outcome).items():
            step[name] = value
        action, history = int(guide(step)[0, 1:].argmax()), step["state"][0]
        history[:3] = [world.actions.steering[action], *history[:2]]
        return action

    drives = world.drives(driver, reward, Split.EVALUATION, range(episodes))
    return reward.new_score(config.episode_steps).add_all(drives).summary()


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ({"obstacles": 2}, "stopped_short"),
        ({"obstacles": 2, "car": "deepracer", "map": "circuit"}, "stopped_short"),
        ({"lane": "right"}, "lane_keeping"),
        ({"lane": "left", "map": "circuit"}, "lane_keeping"),
        ({"turns": True}, "turns_taken"),
    ],
)
def test_the_guide_can_do_each_task(settings, share):
    scores = guided_scores(**settings)
    assert scores["completion"] >= 0.85
    assert scores[share] >= 0.95


@pytest.mark.parametrize(
    ("settings", "figure"), [({"obstacles": 2}, "completion"), ({"lane": "left"}, "lane_keeping")]
)
def test_a_policy_for_the_middle_of_an_empty_road_cannot(settings, figure):
    config = evaluation_config(SHIPPED_POLICY, settings)
    assert score_of(Policy.load(SHIPPED_POLICY), config, 8)[figure] < 0.3


def test_obstacles_are_placed_afresh_on_the_road_and_some_move():
    world = vehicle_of(Config(obstacles=2, blocked=0, map="circuit")).world()
    starts, kinds, has_moved = set(), set(), False
    for episode in range(12):
        world.next_episode(episode)
        before = {thing["paint"]: thing["at"] for thing in world.things}
        for _ in range(8):
            world.act(world.actions.nearest(0))
        starts |= {tuple(before.values())}
        kinds |= set(world.things["kind"].tolist())
        has_moved |= any(before.get(t["paint"], t["at"]) != t["at"] for t in world.things)
        assert all(world.roads.distance(at.real, at.imag) < 4.5 for at in world.things["at"])
    assert (len(starts), kinds, has_moved) == (12, set(SIZES), True)


def test_standing_pays_only_before_a_block():
    def stand(things):
        referee = Referee(Config(obstacles=2), STRAIGHT_ROAD)
        judged = (referee.judge(0, i, i / 10, Pose(50, 0, 0), 0, False, things) for i in range(99))
        return next(outcome for outcome in judged if outcome.ending)

    for things in (NO_THINGS, things_at(60 + 1j), things_at(90 - 2j, 90, 90 + 2j)):
        assert (stand(things).ending, stand(things).reward) == (Ending.STALLED, 0)
    blocked = stand(things_at(60 - 2j, 60, 60 + 2j))
    assert (blocked.ending, blocked.reward) == (Ending.TIME_LIMIT, 1)
    assert blocked.room == pytest.approx(10 - 4.4, abs=0.1)


def test_the_right_lane_is_to_the_right_whichever_way_the_car_faces():
    referee = Referee(Config(lane="right"), STRAIGHT_ROAD)
    for y, yaw, reward in ((-2, 0, 1), (2, 0, 0), (2, math.pi, 1), (0, 0, 0)):
        *_, outcome = (referee.judge(0, i, 0, Pose(99, y, yaw), 9, False) for i in (0, 1))
        assert outcome.reward == pytest.approx(reward, abs=1e-3)


def test_a_circuit_with_lanes_is_one_way():
    world = vehicle_of(Config(lane="right", map="circuit")).world()
    for episode in range(10):
        start = world.next_episode(episode)
        index, _, left = world.roads.locate(start.x, start.y)
        assert left == pytest.approx(-2, abs=0.05)
        assert math.cos(start.yaw - world.roads.headings[index]) > 0.9


def test_going_straight_on_when_told_left_ends_the_episode():
    referee, endings = Referee(Config(turns=True), SIDE_STREET), {}
    for episode in range(10):
        poses = enumerate(Pose(x, 0, 0) for x in range(50, 130))
        outcomes = [referee.judge(episode, step, 0, pose, 9, False) for step, pose in poses]
        endings[outcomes[45].turn] = max(outcome.ending for outcome in outcomes)
    assert endings[Turn.LEFT] == Ending.WRONG_TURN
    assert endings[Turn.STRAIGHT] == Ending.NONE


def test_the_navigator_gives_the_turn_and_stops_at_the_goal():
    navigator = Navigator(Config(turns=True), SIDE_STREET)
    assert navigator.go_to(101, 60, Pose(20, 0, 0)) == pytest.approx(140, abs=1)
    way = [Pose(x, 0, 0) for x in range(20, 100)] + [Pose(100, y, 1.57) for y in range(60)]
    told = list(dict.fromkeys(map(navigator.turn_at, way)))
    assert told == [Turn.STRAIGHT, Turn.LEFT, Turn.STOP]
    for goal, cause in {(50, 40): "off the map", (math.nan, 0): "off", (5, 0): "U-turn"}.items():
        with pytest.raises(UserError, match=cause):
            navigator.go_to(*goal, Pose(20, 0, 0))
        assert navigator.turn_at(Pose(21, 0, 0)) == Turn.STOP


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"lane": "right", "road_width": 3}, "narrower than the car"),
        ({"obstacles": 2, "road_width": 3}, "no way round"),
        ({"obstacles": 9}, "would close every road"),
        ({"obstacles": 1, "map_scale": 0.2}, "between junctions"),
        ({"obstacles": 1, "vehicle": "airsim"}, "would do nothing"),
        ({"blocked": 1}, "without obstacles"),
        ({"turns": True, "algorithm": "q_learning"}, "observation:=camera"),
    ],
)
def test_an_impossible_task_is_refused(settings, cause):
    with pytest.raises(UserError, match=cause):
        Config(**settings)


def test_turns_need_a_policy_that_learnt_them(processes):
    output = processes.driver("drive", f"policy:={SHIPPED_POLICY}", "turns:=true").fails()
    assert "never learnt turns" in output


def test_told_to_stop_any_policy_brakes():
    config = Config(turns=True)
    pilot = Pilot(config, constant_policy(3, config).network())
    image = np.zeros((144, 256, 3), np.uint8)
    assert pilot.act(image, 9).target_speed == 9
    pilot.tell(" Stop ")
    assert (pilot.act(image, 9).target_speed, pilot.decision.brake) == (0, 1)
    with pytest.raises(UserError, match="left, straight"):
        pilot.tell("backwards")


def test_it_learns_to_go_round_obstacles():
    config = Config(obstacles=2, blocked=0, max_steps=2000, replay_capacity=3000)
    assert score_of(trained(config).policy(), config, 8)["mean_metres"] > 140


def test_the_graph_tells_the_policy_the_turns_and_the_report_shows_them(processes, tmp_path):
    task = ["obstacles:=2", "turns:=true", "policy:=streets", "updates_per_step:=0.1"]
    processes.driver(
        "train", *task, "max_steps:=500", "validation_episodes:=2", "run_dir:=run"
    ).succeeds()
    assert summary(tmp_path / "run")["best_validation"]["turns_taken"] > 0.5
    assert "from above" in (tmp_path / "run/report.html").read_text()
    path = tmp_path / "run/checkpoint/state.safetensors"
    told, states = checkpoint_arrays(path, ["replay/turn", "replay/state"])
    assert told.any()
    assert (np.sign(states[:, 3]) == told).mean() > 0.95


@pytest.mark.real_time
def test_the_shipped_policy_drives_to_a_goal_and_stops(processes, probe):
    from geometry_msgs.msg import PoseStamped
    from nav_msgs.msg import Odometry

    from dqn_driver.ros.messages import fix_from

    config = evaluation_config(STREETS_POLICY, place := {"map": "neighborhood:5"})
    start = vehicle_of(config).world().next_episode(0)
    navigator, roads = Navigator(config, load_map(config)), load_map(config)
    pose = Pose(start.x, start.y, start.yaw)
    x, y = min(roads.segments.mean(axis=1), key=lambda at: abs(navigator.go_to(*at, pose) - 170))
    heard = probe.listen(Odometry, "/dqn_sim/goal/odom")
    goals = probe.node.create_publisher(PoseStamped, "/dqn_sim/goal/goal_pose", 1)
    words = ["obstacles:=0", "sim_variety:=0", "namespace:=goal", "real_time:=true", "watchdog:=2"]
    drive = processes.driver("drive", "turns:=true", f"map:={place['map']}", *words)
    wait_until(goals.get_subscription_count)
    goal = PoseStamped()
    goal.header.frame_id, goal.pose.position.x = "map", 1e4
    goals.publish(goal)
    wait_until(lambda: "the goal is off the map" in drive.output)
    goal.pose.position.x, goal.pose.position.y = float(x), float(y)
    goals.publish(goal)
    wait_until(lambda: "Stopping at" in drive.output, 120)
    wait_until(lambda: fix_from(heard[-1][1], "ros").speed == 0)
    assert math.dist(fix_from(heard[-1][1], "ros").pose[:2], (x, y)) < 5


@pytest.mark.usefixtures("gazebo_folder")
def test_gazebo_shows_the_obstacles_where_they_are():
    config = Config(vehicle="gazebo", car="deepracer", map="circuit", obstacles=2)
    with closing(vehicle_of(config).world()) as world:
        start = world.next_episode(0)
        pose, heading = Pose(start.x, start.y, start.yaw), np.exp(1j * start.yaw)

        def orange_columns(left):
            at = complex(start.x, start.y) + heading * complex(0.7, left)
            world.things = things_at(at, kind=Kind.CONE)
            world.place(pose, np.random.default_rng(0))
            red, green, blue = world.render().T.astype(int)
            return np.nonzero((red > 1.6 * green) & (red > 3 * blue))[0]

        assert orange_columns(0.15).mean() < 60
        assert orange_columns(-0.15).mean() > 100
        assert not len(orange_columns(9))
