"""The Gazebo back end, against a real Gazebo wherever one is needed."""

import math
import os
import signal
import sys
from contextlib import closing

import numpy as np
import psutil
import pytest
from processes import is_alive, wait_until

from dqn_driver.core.errors import UserError
from dqn_driver.task.pose import Pose
from dqn_driver.task.roads import RoadMap
from dqn_driver.training.config import Config
from dqn_driver.vehicles.gazebo import process
from dqn_driver.vehicles.gazebo.diagnosis import file_not_drawn
from dqn_driver.vehicles.gazebo.installation import find_gazebo
from dqn_driver.vehicles.gazebo.process import Gazebo
from dqn_driver.vehicles.gazebo.world_file import read_world

ROAD = """<model name="road"><static>true</static><link name="road"><visual name="road">
  <geometry><box><size>20 0.76 0.002</size></box></geometry>
  <material><emissive>1 0 0 1</emissive></material></visual></link></model>"""
MESH = """<model name="m"><static>true</static><link name="l"><visual name="v">
  <geometry><mesh><uri>{}</uri></mesh></geometry></visual></link></model>"""


def settings(car="deepracer", world="", **more):
    return Config(vehicle="gazebo", car=car, world=world, **more)


def straight(width=0.76, y=0.0):
    return RoadMap.with_width(np.array([[[-9.0, y], [9.0, y]]]), width)


def write_world(folder, content):
    path = folder / "worlds" / "a & b.world"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'<sdf version="1.7"><world name="w">{content}</world></sdf>')
    return path


@pytest.mark.parametrize("car", ["deepracer", "sedan"])
def test_the_car_turns_as_its_geometry_says_and_is_placed_at_rest(gazebo_folder, car):
    car = settings(car)
    with closing(Gazebo(car, straight(width=800 * car.scale))) as gazebo:
        for steering in (1.0, -0.5, 0.0):
            start = gazebo.place(Pose(1.0, 2.0, 0.5))
            assert (*start.pose, *start[1:]) == pytest.approx((1, 2, 0.5, 0, 0, False), abs=2e-3)
            *_, before, state = (gazebo.advance(steering, car.target_speed) for _ in range(25))
            curvature = -math.tan(steering * car.steering_limit) / car.wheelbase
            assert state.yaw_rate / state.speed == pytest.approx(curvature, rel=0.04, abs=1e-4)
            assert not state.collided
        travelled = math.dist(before.pose[:2], state.pose[:2])
        assert travelled == pytest.approx(car.target_speed * car.period, rel=0.01)
        *_, state = (gazebo.advance(0, 0) for _ in range(15))
        assert state.speed == pytest.approx(0, abs=1e-3)


def test_a_built_world_has_a_road_to_see_and_a_barrier_to_hit(gazebo_folder):
    with closing(Gazebo(settings(), straight())) as gazebo:
        gazebo.place(Pose(0.0, 0.15, 0.0))
        assert gazebo.image.shape == (120, 160, 3)
        assert np.ptp(gazebo.image[-1, 80]) < 15  # asphalt
        gazebo.place(Pose(0.0, 0.55, 0.0))
        assert gazebo.image[-1, 80].argmax() == 1  # grass
        gazebo.place(Pose(0.0, 0.0, math.pi / 2))
        states = [gazebo.advance(0, 1) for _ in range(12)]
        assert [state.collided for state in states[:4] + states[-2:]] == [False] * 4 + [True] * 2
        assert states[-1].pose.y < 0.76
        assert not gazebo.place(Pose(0.0, 0.0, 0.0)).collided


def test_there_is_ground_under_a_map_far_from_the_origin(gazebo_folder):
    with closing(Gazebo(settings(), straight(y=3000.0))) as gazebo:
        *_, state = (gazebo.advance(0, 1) for _ in range(5))
        assert state.speed == pytest.approx(1, abs=0.01)


def test_each_frame_is_of_the_same_instant_as_its_pose(gazebo_folder):
    car = settings(period=1 / 15)
    with closing(Gazebo(car, straight())) as gazebo:
        gazebo.place(Pose(0.0, -0.2, 0.0))
        *_, state = (gazebo.advance(-1, 1) for _ in range(4))
        moving = gazebo.image
        gazebo.place(state.pose)
        assert (moving != gazebo.image).mean() < 0.005


def test_a_world_must_fit_its_map(gazebo_folder, tmp_path):
    (tmp_path / "models/road").mkdir(parents=True)
    (tmp_path / "models/road/model.sdf").write_text(f'<sdf version="1.7">{ROAD}</sdf>')
    content = '<plugin filename="libtheirs.so" name="x"/><include><uri>model://road</uri></include>'
    car = settings(world=write_world(tmp_path, content))
    with closing(Gazebo(car, straight())) as gazebo:
        gazebo.place(Pose(0.0, 0.0, 0.0))
        assert gazebo.image[-1, 80].argmax() == 0
    with pytest.raises(UserError, match="does not fit the map"):
        Gazebo(car, straight(y=0.4))


@pytest.mark.parametrize(
    ("sent", "words"), [(signal.SIGKILL, "stopped in mid-run"), (signal.SIGSTOP, "no answer")]
)
def test_a_gazebo_that_dies_or_hangs_is_reported(gazebo_folder, monkeypatch, sent, words):
    with closing(Gazebo(settings(), straight())) as gazebo:
        psutil.Process().children()[-1].children()[0].send_signal(sent)
        if sent == signal.SIGSTOP:
            monkeypatch.setattr(process, "STEP_SECONDS", 0.5)
        with pytest.raises(UserError, match=words):
            gazebo.advance(0, 1)


def test_nothing_outlives_a_parent_that_is_killed_while_the_world_loads(
    gazebo_folder, processes, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    code = "from test_gazebo_process import *; g = Gazebo(settings(), straight()); signal.pause()"
    parent = processes.start(sys.executable, "-c", code)
    wait_until(lambda: list(gazebo_folder.glob("*/world.sdf")))
    family = parent.children(recursive=True)
    parent.kill()
    wait_until(lambda: not any(map(is_alive, [parent, *family])))


def test_no_opengl_is_reported(gazebo_folder, monkeypatch):
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", str(gazebo_folder / "none.json"))
    with pytest.raises(UserError, match="OpenGL"):
        Gazebo(settings(), straight())


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"road.dae": "not a mesh"}, r"road\.dae"),
        ({"road.obj": "not a mesh"}, r"road\.obj"),
        (
            {
                "road.obj": "mtllib road.mtl\no road\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3",
                "road.mtl": "newmtl a\nmap_Kd gone.png",
            },
            r"gone\.png",
        ),
    ],
)
def test_a_mesh_that_cannot_be_drawn_is_reported(gazebo_folder, tmp_path, files, words):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    world = write_world(tmp_path, MESH.format(f"model://{next(iter(files))}"))
    with pytest.raises(UserError, match=words):
        Gazebo(settings(world=world), straight())


def test_a_texture_that_only_a_collision_mesh_asks_for_does_not_matter(tmp_path):
    log, mesh = "[Err] Unable to find texture [gone.png] as a cached texture", tmp_path / "seen.dae"
    files = {"world.sdf": MESH.format(mesh)}
    mesh.write_text("<init_from>there.png</init_from>")
    assert file_not_drawn(log, files) is None
    mesh.write_text("<init_from>gone.png</init_from>")
    assert file_not_drawn(log, files) == "gone.png"


def test_the_window_needs_a_display(gazebo_folder, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with pytest.raises(UserError, match="needs a display"):
        Gazebo(settings(gui=True), straight())


def test_a_prefix_without_gazebo_is_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("DQN_DRIVER_GAZEBO", str(tmp_path))
    with pytest.raises(UserError, match="holds no Gazebo"):
        find_gazebo()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<unclosed>", "no SDF world"),
        ('</world><world name="second">', "no SDF world"),
        (MESH.format("model://meshes/gone.dae"), r"gone\.dae, which is missing"),
        ("<include><uri>model://gone</uri></include>", "model://gone, which is missing"),
        ("<include><uri>https://fuel.invalid/1.0/a/models/b</uri></include>", "is downloaded"),
        ("<include><uri>a &amp; b.world</uri></include>", "includes itself"),
    ],
)
def test_a_bad_world_is_refused_before_gazebo_sees_it(tmp_path, content, words):
    with pytest.raises(UserError, match=words):
        read_world(write_world(tmp_path, content))


def test_a_model_in_the_fuel_cache_is_used(tmp_path, monkeypatch):
    model = tmp_path / "fuel.invalid/owner/models/a road/2"
    model.mkdir(parents=True)
    address = "https://fuel.invalid/1.0/Owner/models/A%20Road"
    (model / "model.sdf").write_text(f"<sdf>{MESH.format(address + '/2/files/a.dae')}</sdf>")
    (model / "a.dae").touch()
    monkeypatch.setenv("GZ_FUEL_CACHE_PATH", str(tmp_path))
    _, files = read_world(write_world(tmp_path, f"<include><uri>{address}</uri></include>"))
    assert str(model / "a.dae") in files["model_0.sdf"]
