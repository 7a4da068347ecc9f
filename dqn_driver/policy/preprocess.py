"""Cropping and shrinking one camera image, the same way in training and on a vehicle."""

import cv2
import numpy as np

from dqn_driver.core.errors import UserError
from dqn_driver.policy.settings import VIEW_SIDE, CameraSettings

# OpenCV halves an image far faster than it shrinks one by any other factor. So a crop is halved
# while it has this many rows, and loses no more than an odd one.
HALVED_FROM = 140
_CONVERSIONS = {
    ("rgb", "grey"): cv2.COLOR_RGB2GRAY,
    ("bgr", "grey"): cv2.COLOR_BGR2GRAY,
    ("grey", "rgb"): cv2.COLOR_GRAY2RGB,
    ("bgr", "rgb"): cv2.COLOR_BGR2RGB,
}


def crop_window(settings: CameraSettings, height: int, width: int) -> tuple[slice, slice]:
    """The crop in an image of any size.

    The image is taken to span the same horizontal angle as the policy's own camera, so the crop
    scales with the width and keeps its place relative to the image's centre.
    """
    scale = width / settings.camera_width
    top = round(height / 2 + (settings.crop_top - settings.camera_height / 2) * scale)
    left = round(settings.crop_left * scale)
    rows, columns = round(settings.crop_rows * scale), round(settings.crop_columns * scale)
    if top < 0 or top + rows > height:
        raise UserError(
            f"a {width}x{height} image is too flat for this policy, which looks at rows "
            f"{top} to {top + rows - 1} at that width"
        )
    if rows < settings.frame_height or columns < settings.frame_width:
        raise UserError(
            f"a {width}x{height} image is too small: its crop of {columns}x{rows} is less than "
            f"the {settings.frame_width}x{settings.frame_height} that the network sees"
        )
    return slice(top, top + rows), slice(left, left + columns)


def shrink(settings: CameraSettings, image: np.ndarray, order: str = "rgb") -> np.ndarray:
    """Turns a uint8 image, whose `order` is rgb, bgr or grey, into a frame of `frame_shape`."""
    if order == "grey" and settings.colour != "grey":
        raise UserError("this policy needs colour, and the camera gives grey images")
    crop = image[crop_window(settings, *image.shape[:2])]
    size = (settings.frame_width, settings.frame_height)
    while len(crop) >= max(HALVED_FROM, 4 * size[1]) and crop.shape[1] >= 4 * size[0]:
        rows, columns = (side // 2 for side in crop.shape[:2])
        crop = cv2.resize(
            crop[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA
        )
    frame = cv2.resize(crop, size, interpolation=cv2.INTER_AREA)
    return in_colour(frame, order, settings.colour).reshape(settings.frame_shape)


def view_of(settings: CameraSettings, image: np.ndarray, order: str = "rgb") -> np.ndarray:
    """As much of the image as the policy's own camera would show."""
    height, width = image.shape[:2]
    spare = max(0, round(height - width * settings.camera_height / settings.camera_width) // 2)
    # Averaging a few pixels for each is nearly as good as all, and costs the same at any size.
    some = cv2.resize(
        image[spare : height - spare], (4 * VIEW_SIDE,) * 2, interpolation=cv2.INTER_NEAREST
    )
    view = cv2.resize(some, (VIEW_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    return in_colour(view, order, settings.colour).ravel()


def in_colour(image: np.ndarray, order: str, wanted: str) -> np.ndarray:
    """As rgb or grey, without any alpha."""
    image = image if order == "grey" else image[..., :3]
    return image if order == wanted else cv2.cvtColor(image, _CONVERSIONS[order, wanted])


def order_of(image: np.ndarray) -> str:
    """For a simulator's image, which is RGB unless it has one channel."""
    return "grey" if image.shape[2] == 1 else "rgb"
