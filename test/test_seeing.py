import base64
import io
import re
import shutil

import numpy as np
from PIL import Image as Picture
from processes import wait_until
from sensor_msgs.msg import Image
from visualization_msgs.msg import Marker

from dqn_driver.policy.file import SHIPPED_POLICY
from dqn_driver.ros import topics


def test_views_are_drawn_only_while_someone_watches(processes, probe):
    processes.driver("drive", "real_time:=true", "namespace:=demo")
    debug, decision = (f"/dqn_sim/demo/{topic}" for topic in (topics.DEBUG_IMAGE, topics.DECISION))
    wait_until(
        lambda: probe.node.count_publishers(debug) and probe.node.count_subscribers(decision)
    )
    assert probe.node.count_subscribers(decision) == 1, "only the safety node"
    pictures = probe.listen(Image, debug)
    roads = probe.listen(Marker, f"/dqn_sim/demo/{topics.MAP}", topics.latched())
    paths = probe.listen(Marker, f"/dqn_sim/demo/{topics.PATH}")
    wait_until(lambda: pictures and roads and paths)
    assert np.frombuffer(pictures[0][1].data, np.uint8).reshape(360, 384, 3).std() > 20
    assert len(roads[0][1].points) == 42
    assert probe.node.count_subscribers(decision) == 2


def test_a_run_writes_a_self_contained_report_in_which_names_stay_text(processes, tmp_path):
    name = "<script>$\\x$"
    processes.driver(
        "train", f"run_dir:={name}", "max_steps:=200", "validation_episodes:=2"
    ).succeeds()
    shutil.copytree(tmp_path / name, tmp_path / "=1+1")
    processes.driver("report", name, "=1+1", "--curves", "curves.png").succeeds()
    for page, count in [(tmp_path / name / "report.html", 3), (tmp_path / "report.html", 5)]:
        text = page.read_text()
        assert "<script" not in text
        assert "&lt;script&gt;" in text
        sources = re.findall(r'src="([^"]*)"', text)
        pictures = [
            Picture.open(io.BytesIO(base64.b64decode(s.partition(",")[2]))) for s in sources
        ]
        assert len(pictures) == count
        assert pictures[-1].n_frames > 5
    assert not re.search(r"[=<]", (tmp_path / name / "episodes.csv").read_text())
    (tmp_path / "report.html").write_text("mine")
    assert "already exists" in processes.driver("report", name, "=1+1").fails()


def test_evaluate_writes_a_gif(processes, tmp_path):
    processes.driver(
        "evaluate", SHIPPED_POLICY, "--episodes", 1, "--video", "v.gif", "episode_seconds:=2"
    ).succeeds()
    assert Picture.open(tmp_path / "v.gif").n_frames == 20
