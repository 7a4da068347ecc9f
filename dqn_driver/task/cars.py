"""One description of the car, for the simulators, the guide, bags and commands."""

from typing import Any

import numpy as np

from dqn_driver.core.settings import Settings, setting

SEDAN_WIDTH = 1.8
_COLUMNS = """wheelbase steering_limit car_length car_width camera_ahead sim_camera_height
    sim_camera_pitch sim_fov target_speed camera_width camera_height crop_top crop_rows"""
_ROWS = {
    "sedan":     (2.7,   0.35, 4.4,  1.8,  2.0,  1.5,  0,  90,  9.0, 256, 144, 76, 59),
    "airsim":    (2.7,   0.53, 4.4,  1.8,  2.0,  1.5,  0,  90,  9.0, 256, 144, 76, 59),
    "deepracer": (0.16,  0.52, 0.27, 0.19, 0.09, 0.16, 15, 65,  1.0, 160, 120, 32, 88),
    "f1tenth":   (0.33,  0.42, 0.55, 0.3,  0.2,  0.2,  10, 87,  1.5, 256, 144, 52, 64),
    "donkey":    (0.175, 0.45, 0.27, 0.2,  0.08, 0.18, 20, 100, 1.0, 160, 120, 39, 50),
}  # fmt: skip
CARS: dict[str, dict[str, Any]] = {
    name: dict(zip(_COLUMNS.split(), row, strict=True)) for name, row in _ROWS.items()
}
# At its cruising speed, any more lock is beyond the tyres' grip.
CARS["airsim"]["steering_values"] = (-0.66, -0.33, 0.0, 0.33, 0.66)
for _name, _track in {"deepracer": "tape", "donkey": "tape", "f1tenth": "walls"}.items():
    CARS[_name]["sim_track"] = _track


class CarSettings(Settings):
    """Car"""

    car: str = setting("sedan", "Sets the car's size, steering, camera and speed.", choices=CARS)
    wheelbase: float = setting(2.7, "Distance between the axles, in metres.", 0.05, 20)
    steering_limit: float = setting(0.35, "Wheel angle at full steering, in radians.", 0.01, 1.4)
    car_length: float = setting(4.4, "Length of the body, in metres.", 0.05, 30)
    car_width: float = setting(SEDAN_WIDTH, "Width of the body, in metres.", 0.05, 5)
    camera_ahead: float = setting(
        2.0, "How far ahead of the middle the camera is, in metres.", -15, 15
    )
    sim_fov: float = setting(90.0, "The camera's horizontal field of view, in degrees.", 20, 150)
    sim_camera_height: float = setting(1.5, "The camera's height, in metres.", 0.02, 5)
    sim_camera_left: float = setting(0.0, "The camera's offset to the left, in metres.", -2, 2)
    sim_camera_pitch: float = setting(0.0, "The camera's tilt downwards, in degrees.", -20, 45)
    sim_camera_yaw: float = setting(0.0, "The camera's turn to the left, in degrees.", -45, 45)

    def curvature(self, steering: Any) -> Any:
        """In 1/m and positive to the left, as this description gives it."""
        return np.tan(-steering * self.steering_limit) / self.wheelbase

    @property
    def scale(self) -> float:
        """Of a world that suits this car, where the sedan's is 1."""
        return self.car_width / SEDAN_WIDTH
