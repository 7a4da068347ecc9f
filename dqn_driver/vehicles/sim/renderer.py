"""The perspective camera: warps the ground, then paints upright faces from far to near."""

import cmath
import math
from functools import lru_cache

import cv2
import numpy as np

from dqn_driver.task.pose import Pose
from dqn_driver.task.things import NO_THINGS
from dqn_driver.vehicles.sim.ground import GRASS, SUBPIXEL_BITS, Ground
from dqn_driver.vehicles.sim.lens import Lens
from dqn_driver.vehicles.sim.looks import Looks
from dqn_driver.vehicles.sim.models import FAR, Faces, build_faces, joined
from dqn_driver.vehicles.sim.scenery import Scenery
from dqn_driver.vehicles.sim.vehicle import SimulatorSettings

NEAR = 0.4
CELL_METRES = 24.0
HAZE_METRES = 220.0
NOISE_OFFSETS = 4096


class Renderer:
    def __init__(self, ground: Ground, scenery: Scenery) -> None:
        self._scenery = scenery
        self._ground = ground
        self._shown = NO_THINGS, build_faces(NO_THINGS)
        self._faces_around = lru_cache(256)(self._build_cell)

    def prepare(self, settings: SimulatorSettings, looks: Looks, rng: np.random.Generator) -> None:
        """Sets the camera and the looks for an episode."""
        self._settings, self._looks, self._rng = settings, looks, rng
        width, height = settings.camera_width, settings.camera_height
        focal = width / 2 / math.tan(math.radians(settings.sim_fov) / 2)
        pitch = math.radians(settings.sim_camera_pitch)
        cos, sin = math.cos(pitch), math.sin(pitch)
        lens = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        self._lens = lens @ [[0, -1, 0], [-sin, 0, -cos], [cos, 0, -sin]]
        self._horizon = int(np.clip(lens[1, 2] - focal * math.tan(pitch) + 1.5, 0, height - 1))
        height_share = np.linspace(1, 0, self._horizon)[:, None, None] ** 0.6
        sky = looks.haze + (looks.sky - looks.haze) * height_share
        self._backdrop = np.zeros((height, width, 3), np.uint8)
        self._backdrop[: self._horizon] = sky.clip(0, 255)
        self._ground_colours = (looks.ground / 240).astype(np.float32)
        noise = rng.standard_normal(self._backdrop.size + NOISE_OFFSETS, np.float32) * looks.noise
        self._noise_up = noise.clip(0, 255).astype(np.uint8)
        self._noise_down = (-noise).clip(0, 255).astype(np.uint8)
        variety = settings.sim_variety
        self._flaws = Lens(width, height, variety, rng) if variety else None

    def render(self, pose: Pose, things: np.ndarray = NO_THINGS) -> np.ndarray:
        """`things` are drawn besides the scenery."""
        settings = self._settings
        if things.tobytes() != self._shown[0].tobytes():
            self._shown = things, build_faces(things)
        mount = complex(settings.camera_ahead, settings.sim_camera_left)
        eye = complex(pose.x, pose.y) + mount * cmath.exp(1j * pose.yaw)
        gaze = cmath.exp(1j * (pose.yaw + math.radians(settings.sim_camera_yaw)))
        turn = self._lens @ [[gaze.real, gaze.imag, 0], [-gaze.imag, gaze.real, 0], [0, 0, 1]]
        position = np.array([eye.real, eye.imag, settings.sim_camera_height])
        image = self._backdrop.copy()
        self._draw_ground(image, turn, position)
        self._draw_faces(image, turn, position, gaze)
        image = self._flaws(image) if self._flaws else image
        start = self._rng.integers(NOISE_OFFSETS)
        window = slice(start, start + image.size)
        cv2.add(image, self._noise_up[window].reshape(image.shape), image)
        return cv2.subtract(image, self._noise_down[window].reshape(image.shape), image)

    def _draw_ground(self, image: np.ndarray, turn: np.ndarray, position: np.ndarray) -> None:
        tile = self._ground.tile_at(position[0], position[1])
        homography = turn.copy()
        homography[:, 2] = -turn @ position
        homography[1] -= self._horizon * homography[2]
        below = image[self._horizon :]
        size = (below.shape[1], below.shape[0])
        materials = cv2.warpPerspective(
            tile.texture, homography @ tile.to_world, size, borderValue=GRASS
        )
        # cv2.transform is far quicker on floats than on four channels of bytes.
        colours = materials.reshape(-1, 4).astype(np.float32) @ self._ground_colours.T
        for stains in self._looks.stains:
            warp = homography @ stains.to_world
            gain = cv2.warpPerspective(stains.gain, warp, size, borderMode=cv2.BORDER_WRAP)
            cv2.multiply(colours, gain.reshape(-1, 3), colours)
        cv2.convertScaleAbs(colours.reshape(below.shape), below)

    def _build_cell(self, column: int, row: int) -> Faces:
        x, y, reach = column * CELL_METRES, row * CELL_METRES, FAR + CELL_METRES / 2
        return build_faces(self._scenery.within(x - reach, y - reach, x + reach, y + reach))

    def _draw_faces(
        self, image: np.ndarray, turn: np.ndarray, position: np.ndarray, gaze: complex
    ) -> None:
        faces = self._faces_around(
            round(position[0] / CELL_METRES), round(position[1] / CELL_METRES)
        )
        faces = joined([faces, self._shown[1]]) if len(self._shown[0]) else faces
        relative = (faces.owners - complex(position[0], position[1])) / gaze
        distance = np.abs(relative)
        spread = math.tan(math.radians(self._settings.sim_fov) / 2)
        in_view = np.abs(relative.imag) < (relative.real + 5) * spread + 5
        index = np.flatnonzero(in_view & (distance < faces.ranges))
        facing = np.einsum("ij,ij->i", faces.corners[index, 0] - position, faces.normals[index]) < 0
        index = index[facing]
        index = index[np.argsort(-distance[index], kind="stable")]
        projected = ((faces.corners[index] - position).reshape(-1, 3) @ turn.T).reshape(-1, 4, 3)
        projected, visible = _clip_to_near_plane(projected)
        index = index[visible]
        pixels = projected[..., :2] * ((1 << SUBPIXEL_BITS) / projected[..., 2:])
        lit = self._looks.paints[faces.materials[index]] * faces.brightness[index, None]
        colours = lit + (self._looks.haze - lit) * (distance[index, None] / HAZE_METRES)
        for polygon, colour in zip(pixels.astype(np.int32), colours.tolist(), strict=True):
            cv2.fillConvexPoly(image, polygon, colour, cv2.LINE_8, SUBPIXEL_BITS)


def _clip_to_near_plane(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray | slice]:
    """Slides corners that lie behind the camera along their level edge, to just before it."""
    behind = corners[..., 2] < NEAR
    if not behind.any():
        return corners, slice(None)
    partners = corners[:, [1, 0, 3, 2]]
    visible = np.asarray(~(behind & (partners[..., 2] < NEAR)).any(axis=1))
    behind &= visible[:, None]
    start, end = corners[behind], partners[behind]
    corners[behind] = start + (end - start) * (NEAR - start[:, 2:]) / (end[:, 2:] - start[:, 2:])
    return corners[visible], visible
