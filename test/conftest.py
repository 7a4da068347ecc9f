import os

import pytest
from hypothesis import settings
from processes import Processes, gazebos_in, wait_until

from dqn_driver.core.errors import UserError
from dqn_driver.ros.launching.dds import THIS_HOST_ONLY
from dqn_driver.vehicles.gazebo.installation import PREFIX_VARIABLE, find_gazebo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Tests stay on this host, and off the domain that real vehicles use by default.
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
os.environ |= THIS_HOST_ONLY
LONGEST = ("test_airsim", "test_bags", "test_gazebo", "test_own_car", "test_training_graph")


def pytest_collection_modifyitems(items):
    """The longest modules go first, so that the workers end together."""
    items.sort(key=lambda item: item.path.stem not in LONGEST)


def pytest_sessionfinish(session, exitstatus):
    """colcon would count a run of no tests as a success."""
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def processes(tmp_path, request):
    started = Processes(tmp_path, is_urgent=bool(request.node.get_closest_marker("real_time")))
    yield started
    started.end_all()


@pytest.fixture
def probe():
    from probe import Probe

    node = Probe()
    yield node
    node.close()


@pytest.fixture
def gazebo_folder(tmp_path, monkeypatch):
    """Needs Gazebo, and checks that it leaves no process and no temporary file."""
    try:
        find_gazebo()
    except UserError as error:
        if PREFIX_VARIABLE in os.environ:
            raise
        pytest.skip(str(error))
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    wait_until(lambda: not gazebos_in(folder), 10)
    assert not list(folder.glob("dqn_driver_gazebo_*"))
