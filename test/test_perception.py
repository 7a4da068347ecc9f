from array import array

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage, Image

from dqn_driver.core.errors import UserError
from dqn_driver.policy.preprocess import shrink
from dqn_driver.policy.stacker import FrameSampler
from dqn_driver.ros.images import MalformedImage, decode
from dqn_driver.training.config import Config

CONFIG = Config()
SCENE = cv2.resize(np.random.default_rng(0).integers(30, 220, (6, 8, 3), np.uint8), (256, 144))


def raw(pixels, encoding, padding=0):
    rows = np.pad(pixels.reshape(len(pixels), -1), [(0, 0), (0, padding)], constant_values=255)
    height, width = pixels.shape[:2]
    return Image(
        height=height,
        width=width,
        encoding=encoding,
        step=rows.shape[1],
        data=array("B", rows.tobytes()),
    )


def nv21(image):
    planes = cv2.cvtColor(image, cv2.COLOR_RGB2YUV_YV12)
    planes[144:] = planes[144:].reshape(2, -1).T.reshape(72, -1)
    message = raw(planes, "nv21", padding=32)
    message.height = 144
    return message


def bayer_rggb(image):
    mosaic = image[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = image[::2, ::2, 0], image[1::2, 1::2, 2]
    return mosaic


@pytest.mark.parametrize(
    "make",
    [
        lambda: raw(SCENE, "rgb8", padding=5),
        lambda: raw(SCENE[..., ::-1], "bgr8"),
        lambda: raw(cv2.cvtColor(SCENE, cv2.COLOR_RGB2BGRA), "bgra8", padding=64),
        lambda: nv21(SCENE),
        lambda: CompressedImage(
            data=array("B", cv2.imencode(".png", SCENE[..., ::-1] * np.uint16(257))[1].tobytes())
        ),
        lambda: raw(bayer_rggb(SCENE), "bayer_rggb8"),
        lambda: raw(cv2.resize(SCENE, (1280, 720)), "rgb8"),
        lambda: raw(np.pad(cv2.resize(SCENE, (640, 360)), [(60, 60), (0, 0), (0, 0)]), "rgb8"),
        lambda: CompressedImage(
            data=array("B", cv2.imencode(".jpg", SCENE[..., ::-1])[1].tobytes())
        ),
    ],
)
def test_every_camera_gives_the_frame_that_training_saw(make):
    assert np.abs(shrink(CONFIG, *decode(make())).astype(int) - shrink(CONFIG, SCENE)).mean() < 1.5


def test_yuyv_and_a_false_label():
    pixels = np.tile(np.array([[81, 90], [81, 240]], np.uint8), (4, 2, 1))
    assert decode(raw(pixels, "yuv422_yuy2"))[0][0, 0].tolist() == pytest.approx([255, 0, 0], abs=2)
    assert decode(raw(SCENE, "rgb8"), "bgr")[1] == "bgr"


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (Image, MalformedImage, "0 bytes"),
        (CompressedImage, MalformedImage, "does not decode"),
        (lambda: raw(SCENE[..., :2], "16UC1"), UserError, "not 8-bit"),
        (lambda: raw(SCENE, "8UC3"), UserError, "colour_order"),
        (lambda: raw(SCENE[:60], "rgb8"), UserError, "too flat"),
        (lambda: raw(SCENE[::8, ::8], "rgb8"), UserError, "too small"),
    ],
)
def test_unusable_images_are_refused_with_the_reason(make, error, message):
    with pytest.raises(error, match=message):
        shrink(CONFIG, *decode(make()))


def pick(milliseconds):
    sampler = FrameSampler(0.1)
    return [(ms, sampler.take(ms * 10**6)) for ms in milliseconds if sampler.wants(ms * 10**6)]


@pytest.mark.parametrize("interval", [16, 33, 50, 67, 95, 100])
def test_a_faster_camera_is_thinned_to_the_period(interval):
    assert len(pick(range(0, 10_000, interval))) == pytest.approx(100, abs=2)


def test_jitter_drops_nothing_and_stale_repeated_or_distant_stamps_are_handled():
    assert len(pick([0, 120, 190, 315, 385, 500])) == 6
    assert pick([0, 100, 100, 50, 200, 2000, 2100, 0]) == [
        (0, 0),
        (100, 1),
        (200, 2),
        (2000, 0),
        (2100, 1),
        (0, 0),
    ]


def test_a_wide_image_is_averaged_as_any_other():
    image = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8)
    exact = cv2.resize(image[380:700].astype("f"), (32, 20), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(shrink(Config(crop_rows=64), image), exact, atol=1)


def test_the_odd_rows_that_a_wide_image_loses_hardly_show():
    image, config = cv2.resize(SCENE, (1280, 720)), Config()
    exact = cv2.resize(image[380:675].astype("f"), (32, 20), interpolation=cv2.INTER_AREA)
    assert np.abs(shrink(config, image) - exact).mean() < 1
