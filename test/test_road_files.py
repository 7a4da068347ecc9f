import contextlib
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import configured, trained

from dqn_driver.core.errors import UserError
from dqn_driver.task.actions import Command, hold_speed
from dqn_driver.task.maps import load_map
from dqn_driver.task.roads import RoadMap
from dqn_driver.task.scripted import ScriptedDriver
from dqn_driver.task.settings import MapSettings
from dqn_driver.training.config import Config
from dqn_driver.vehicles.sim.simulator import Simulator
from dqn_driver.vehicles.world import Split

ROUND_POINTS = "0,0;0,0\n40,5;0,0\n80,25;10,0\n90,0;50,5\n40,0;70,0\n0,5;40,0\n"
TRIANGLE = "0\t0\t90.5\t0\n90.5\t0\t40\t70\n40\t70\t0\t0\n"
# Segment files have y to the right, and the map has it to the left.
EXPECTED = [[(0, 0), (90.5, 0)], [(90.5, 0), (40, -70)], [(40, -70), (0, 0)]]
CIRCLE = [(60 * np.cos(a), 60 * np.sin(a)) for a in np.linspace(0, 2 * np.pi, 200, endpoint=False)]


def load(folder, text, **settings):
    (folder / "roads.txt").write_bytes(text.encode())
    return load_map(MapSettings(map=str(folder / "roads.txt"), **settings))


@pytest.mark.parametrize(
    "text",
    [
        TRIANGLE,
        TRIANGLE.replace("\t", ","),
        TRIANGLE.replace("\t", " ; "),
        TRIANGLE.replace("\t", "   "),
        TRIANGLE.replace("\t", ";").replace(".", ","),
        "\ufeff" + TRIANGLE.replace("\n", "\r\n"),
        "My town 2\n\nX1\tY1\tX2\tY2\n" + TRIANGLE + "\t\t\t\n",
        "# a comment, 1, 2\n" + TRIANGLE.replace("\n", " # more\n\n"),
        "x1\ty1\tx2\ty2\tstreet name\n" + TRIANGLE.replace("\n", "\tHigh Street\n"),
        "0,0\t90.5,0\n90.5,0\t40,70\n40,70\t0,0",
        'y1,x1,y2,x2\n"0","0","0","90.5"\n0,90.5,70,40\n70,40,0,0',
    ],
)
def test_every_way_of_saving_gives_the_same_map(tmp_path, text):
    np.testing.assert_allclose(load(tmp_path, text).segments, EXPECTED)


@pytest.mark.parametrize("header", ["x;y\n", "# X (m);Y (m)\r\n"])
def test_a_header_of_two_names_means_decimal_commas(tmp_path, header):
    assert load(tmp_path, header + ROUND_POINTS).segments[1].tolist() == [[40.5, 0], [80.25, 10]]


def test_points_with_decimal_commas(tmp_path):
    text = "".join(f"{x:.2f};{y:.2f}\n" for x, y in CIRCLE)
    np.testing.assert_equal(
        load(tmp_path, text.replace(".", ",")).segments, load(tmp_path, text).segments
    )


def test_unreal_centimetres_with_an_offset(tmp_path):
    text = "100,200\t9150,200\n9150,200\t4100,7200\n4100,7200\t100,200"
    np.testing.assert_allclose(
        load(tmp_path, text, map_units="cm", map_offset=(100, 200)).segments, EXPECTED
    )
    with pytest.raises(UserError, match="thousands separator"):
        load(tmp_path, text.replace("9150", "9.150"), map_units="cm")
    with pytest.raises(UserError, match="centimetres; add map_units"):
        load(tmp_path, text)


@pytest.mark.parametrize("header", ["", "# x_m, y_m, w_tr_right_m, w_tr_left_m\n"])
def test_a_centre_line_is_closed_and_keeps_its_widths(tmp_path, header):
    roads = load(tmp_path, header + "".join(f"{x:.4f}, {y:.4f}, 3.5, 4.5\n" for x, y in CIRCLE))
    assert roads.length == pytest.approx(2 * np.pi * 60, rel=1e-3)
    assert (roads.widths == [3.5, 4.5]).all()
    assert roads.segments[0, 1, 1] > 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n,0\n40,0\n80,10\n", "line 2 has 1 value"),
        ("0.5,\n40,0\n80,10\n", "line 1 has 1 value"),
        (ROUND_POINTS, "decimal commas"),
        ("Time\tPOS_X\tPOS_Y\tPOS_Z\tImage\n1\t0\t0\t0\t\n2\t9\t5\t0\t\n", "names 5 columns"),
        ("x,y\n", "no rows of plain"),
        (TRIANGLE.replace("40\t70\n", "NaN\t70\n"), "line 2: 'NaN'"),
        ("O\t0\t90.5\t0\n" + TRIANGLE, "line 1: 'O'"),
        (TRIANGLE + "1\t2\t3\n", "line 4 has 3 values"),
        ("1 2 3\n4 5 6\n", "have 3 numbers"),
        ("#REF!\t0\t90.5\t0\n" + TRIANGLE, "line 1: '#REF!'"),
        ("nan,1\n2,3\n4,5\n", "line 1: 'nan'"),
        ("1 1 1 1\n", "no road"),
        ("0 0 1e300 0\n", "beyond the limit"),
        ("".join(f"{x},5;{x * x},7\n" for x in range(2, 40)), "decimal commas"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, text)


@given(
    st.lists(
        st.lists(
            st.sampled_from(
                ["0", "1.5", "-40", "9e9", "x", "y", "nan", '"', "#", ",", ";", "\t", " ", "\0"]
            ),
            max_size=9,
        ),
        max_size=6,
    )
)
def test_any_text_gives_a_map_or_a_clear_error(tmp_path_factory, lines):
    with contextlib.suppress(UserError):
        assert load(tmp_path_factory.getbasetemp(), "\n".join(map("".join, lines))).length > 0


@given(*[st.floats(-200, 200, allow_subnormal=False)] * 2)
def test_distance_agrees_with_brute_force(x, y):
    segments = np.random.default_rng(0).uniform(-100, 100, (40, 2, 2))
    start, end = segments[:, 0] @ [1, 1j], segments[:, 1] @ [1, 1j]
    along = ((complex(x, y) - start) / (end - start)).real.clip(0, 1)
    nearest = np.abs(start + along * (end - start) - complex(x, y)).min()
    assert RoadMap.with_width(segments, 8).distance(x, y) == pytest.approx(nearest, abs=1e-9)


def test_the_simulator_builds_a_drivable_world_from_a_file(tmp_path):
    load(tmp_path, "".join(f"{x},{y}\n" for x, y in CIRCLE))
    simulator = Simulator(Config(map=str(tmp_path / "roads.txt")))
    driver = ScriptedDriver(simulator.roads, simulator.settings, np.random.default_rng(0))
    outcome = simulator.reset(Split.TRAINING.rng(0, 0))
    driver.start(simulator.car.pose)
    while not outcome.ending:
        controls = hold_speed(driver.steer(simulator.car.pose, outcome.speed), 9, outcome.speed)
        outcome = simulator.step(Command(controls, 9))
    assert outcome.step == 300
    road = simulator.render()[125:, 100:156].mean(axis=(0, 1))
    assert np.ptp(road) < 0.3 * road.mean()


def test_roads_checks_and_plots(processes, tmp_path):
    load(tmp_path, TRIANGLE + "0 0 -50 0\n")
    output = processes.driver("roads", "roads.txt", "--plot", "map.png").succeeds()
    assert "4 segments" in output
    assert "1 dead ends" in output
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "row",
    [
        lambda a: (math.remainder(a + np.pi / 2, math.tau), 2),
        lambda a: ((a + np.pi / 2) % math.tau + 0.01, 2),
        lambda a: (2, math.degrees(a) + 90),
        lambda a: (a + np.pi / 2,),
    ],
)
def test_a_waypoint_log_is_one_lap_of_the_default_width(tmp_path, row):
    rows = [(x, y, *row(math.atan2(y, x))) for x, y in CIRCLE[::5]]
    roads = load(tmp_path, "".join(",".join(f"{n:.3f}" for n in row) + "\n" for row in rows))
    assert (roads.length, roads.width) == (pytest.approx(2 * np.pi * 60, rel=0.01), 8)


@pytest.mark.parametrize("rest", ["0,2", "0.1,2"])
def test_unnamed_columns_of_height_and_speed_are_doubted(tmp_path, rest):
    text = "".join(f"{x:.3f},{y:.3f},{rest}\n" for x, y in CIRCLE)
    with pytest.raises(UserError, match="name the columns"):
        load(tmp_path, text)
    assert "with heights" in load(tmp_path, "x,y,z,speed\n" + text).reading


def test_airsims_own_recording_is_read_in_ned(tmp_path):
    rows = [
        f"Car\t{100 + i}\t{10 * min(i, 2)}\t{5 * min(i, 2)}\t-0.6\ta.png;b.png\n" for i in range(4)
    ]
    roads = load(
        tmp_path, "VehicleName\tTimeStamp\tPOS_X\tPOS_Y\tPOS_Z\tImageFile\n" + "".join(rows)
    )
    assert roads.segments[:2].tolist() == [[[0, 0], [10, -5]], [[10, -5], [20, -10]]]
    assert "used 3 of 4 rows" in roads.reading
    assert roads.height(5, -2) == pytest.approx(0.6)


def log_of(places):
    rows = (
        f"{i}\t{p.real:.4f}\t{p.imag:.4f}\t{-0.1 * p.real:.4f}\ta.png\n"
        for i, p in enumerate(places)
    )
    return "TimeStamp\tPOS_X\tPOS_Y\tPOS_Z\tImageFile\n" + "".join(rows)


def test_a_drive_by_hand_gives_one_clean_lap(tmp_path):
    turns = np.linspace(0, 2.3, 700)
    laps = (50 + 2 * turns) * np.exp(2j * np.pi * turns)  # each passes 2 m outside the last
    standing = 50 + np.random.default_rng(0).normal(0, 0.003, (30, 2)) @ [1, 1j]
    backing_up = [*laps[:100], *laps[99:90:-1], *laps[92:]]
    roads = load(tmp_path, log_of([*laps[:40], *standing, *backing_up]))
    assert "one lap" in roads.reading
    assert roads.length == pytest.approx(2 * np.pi * 51, rel=0.01)
    assert [road.is_closed for road in roads.roads] == [True]
    assert roads.height(-51, 0) == pytest.approx(-5.1, abs=0.02)
    with pytest.raises(UserError, match="several cars"):
        load(tmp_path, log_of(np.column_stack([laps, laps + 5j]).ravel()))


def test_a_map_in_utm_trains_as_one_at_the_origin_does(tmp_path):
    pytest.importorskip("torch")
    replays = []
    for east, north in [(0, 0), (245 * 2048, 2600 * 2048)]:
        load(tmp_path, "".join(f"{x + east + 100:.3f},{y + north + 100:.3f}\n" for x, y in CIRCLE))
        replays.append(trained(configured(map=tmp_path / "roads.txt", max_steps=50)).replay)
    near, far = replays
    np.testing.assert_allclose(far["labels"][:50], near["labels"][:50], atol=0.02)
    assert np.abs(far["frame"][:50].astype(int) - near["frame"][:50]).mean() < 1
