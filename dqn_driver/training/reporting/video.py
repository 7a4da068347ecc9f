"""Writing RGB pictures as a video or an animation."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import refuse_existing, replacing

CODECS = {".mp4": "mp4v", ".avi": "MJPG"}
ANIMATIONS = (".gif", ".webp")
# Animations are held in memory until they are written.
MAX_ANIMATION_FRAMES = 600


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in (*CODECS, *ANIMATIONS):
        raise UserError(f"video {path} must end in {', '.join([*CODECS, *ANIMATIONS])}")
    if not path.absolute().parent.is_dir():
        raise UserError(f"cannot write {path}: its folder does not exist")
    refuse_existing(path)


class Video:
    def __init__(self, path: Path, period: float) -> None:
        check_video_path(path)
        self._path, self._period = path, period
        self._frames: list[Image.Image] = []
        self._writer: cv2.VideoWriter | None = None

    def add(self, picture: np.ndarray) -> None:
        codec = CODECS.get(self._path.suffix.lower())
        if codec is None:
            if len(self._frames) < MAX_ANIMATION_FRAMES:
                self._frames.append(Image.fromarray(picture))
            return
        if self._writer is None:
            size = (picture.shape[1], picture.shape[0])
            self._writer = cv2.VideoWriter(
                str(self._path), cv2.VideoWriter.fourcc(*codec), 1 / self._period, size
            )
            if not self._writer.isOpened():
                raise UserError(f"cannot write {self._path}")
        self._writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        if self._writer:
            self._writer.release()
        if frames := self._frames:
            if self._path.suffix.lower() == ".gif":
                frames = [frame.quantize(128, Image.Quantize.FASTOCTREE) for frame in frames]
            with replacing(self._path) as scratch:
                frames[0].save(
                    scratch,
                    save_all=True,
                    append_images=frames[1:],
                    duration=round(1000 * self._period),
                    loop=0,
                    method=0,
                    quality=50,
                )
