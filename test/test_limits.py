"""Damaged and oversized input gets one clear error, quickly."""

import contextlib
import pkgutil
import subprocess
import sys

import cv2
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parsers import PARSERS
from samples import random_policy

import dqn_driver
from dqn_driver.core.errors import UserError
from dqn_driver.core.forking import on_all_cores
from dqn_driver.policy.file import POLICY
from dqn_driver.training.config import Config

PIECES = [b"", b"-1", b"1e999", b"nan", b"null", b"[", b"{}", b'"', b"\n", b",", b"9" * 30]
EDITS = st.tuples(
    st.integers(0, 2500), st.booleans(), st.sampled_from(PIECES) | st.binary(max_size=3)
)
CAPPED = """
import resource, sys
from dqn_driver.ros.launching.process import tune_process
tune_process()
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
"""
COMMAND = "from dqn_driver.cli.__main__ import main; sys.exit(main())"
DECODE = """
from types import SimpleNamespace
from dqn_driver.ros.images import MalformedImage, decode
try:
    decode(SimpleNamespace(data=open("input", "rb").read(), format="png"))
except MalformedImage as error:
    sys.exit(str(error))
"""


@pytest.mark.parametrize("name", PARSERS)
@given(edits=st.lists(EDITS, min_size=1, max_size=3))
def test_a_damaged_input_is_read_or_refused(tmp_path_factory, name, edits):
    parse, data = PARSERS[name]
    for place, overwrite, piece in edits:
        at = place % len(data)
        data = data[:at] + piece + data[at + (len(piece) if overwrite else 1) :]
    (path := tmp_path_factory.getbasetemp() / "damaged").write_bytes(data)
    with contextlib.suppress(UserError):
        parse(path)


def vast_network():
    header = random_policy().header()
    header["settings"]["hidden_units"] = [4096] * 200
    return POLICY.encode(header, {})


def vast_image():
    return cv2.imencode(".png", np.zeros((9000, 9000), np.uint8))[1].tobytes()


@pytest.mark.parametrize(
    ("make", "code", "words", "message"),
    [
        (lambda: b"[" * 100_000, COMMAND, ["train", "config:=input"], "nested deeper"),
        (lambda: b"0 0 9 9\n" * 500_010, COMMAND, ["train", "map:=input"], "limit"),
        (lambda: bytes(65 * 2**20), COMMAND, ["evaluate", "input"], "limit of 64 MiB"),
        (vast_network, COMMAND, ["evaluate", "input"], "the limit is 16,000,000"),
        (vast_image, DECODE, [], "does not decode"),
        (bytes, COMMAND, ["train", f"camera_width:={Config.camera_width * 99}"], "8 to 8192"),
    ],
    ids=["nesting", "segments", "policy file", "network", "image", "camera"],
)
def test_past_a_limit_the_refusal_fits_in_little_memory_and_time(
    processes, tmp_path, make, code, words, message
):
    (tmp_path / "input").write_bytes(make())
    assert message in processes.start(sys.executable, "-c", CAPPED + code, *words).fails()


def test_the_core_imports_no_ros():
    found = pkgutil.walk_packages(dqn_driver.__path__, "dqn_driver.")
    core = [module.name for module in found if module.name.split(".")[1] not in ("ros", "cli")]
    code = f"import sys, {', '.join(core)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "dqn_driver.agents.deep.ppo" in loaded
    ros = ("rclpy", "cv_bridge", "_msgs", "_interfaces", "_srvs", "launch_ros")
    assert not [name for name in loaded if "." not in name and name.endswith(ros)]


def test_work_on_all_cores_keeps_its_order_and_its_errors_and_leaves_no_process():
    def squares(numbers):
        for number in numbers:
            if number == 7:
                raise UserError("seven")
            yield number**2

    before = psutil.Process().children()
    assert list(on_all_cores(squares, range(2, 7))) == [4, 9, 16, 25, 36]
    with pytest.raises(UserError, match="seven"):
        list(on_all_cores(squares, range(9)))
    assert psutil.Process().children() == before
