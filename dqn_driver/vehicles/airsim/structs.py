"""AirSim's RPC structs. Colosseum sends them as arrays from v2.3; the others send maps."""

import math
from typing import Any

from dqn_driver.task.pose import Pose

# Each struct is its fields in order; a field is another struct, or None for a plain value.
Struct = dict[str, Any]
VECTOR: Struct = dict.fromkeys(["x_val", "y_val", "z_val"])
QUATERNION: Struct = {"w_val": None, **VECTOR}
POSE: Struct = {"position": VECTOR, "orientation": QUATERNION}
CAR_CONTROLS: Struct = dict.fromkeys(
    [
        "throttle",
        "steering",
        "brake",
        "handbrake",
        "is_manual_gear",
        "manual_gear",
        "gear_immediate",
    ]
)
COLLISION: Struct = {
    **dict.fromkeys(["has_collided", "penetration_depth", "time_stamp"]),
    **dict.fromkeys(["normal", "impact_point", "position"], VECTOR),
    **dict.fromkeys(["object_name", "object_id"]),
}


def from_wire(struct: Struct | None, value: Any) -> Any:
    """Either form, as nested dictionaries. Missing keys are zero, as they are to AirSim."""
    if struct is None:
        return value
    named = value if isinstance(value, dict) else dict(zip(struct, value, strict=True))
    return {
        name: from_wire(part, named.get(name, {} if part else 0)) for name, part in struct.items()
    }


def to_wire(struct: Struct | None, value: Any, arrays: bool) -> Any:
    if struct is None:
        return value
    whole = from_wire(struct, value)
    named = {name: to_wire(part, whole[name], arrays) for name, part in struct.items()}
    return list(named.values()) if arrays else named


def vector(*values: float) -> dict[str, float]:
    return dict(zip(VECTOR, map(float, values), strict=True))


def pose_struct(ned: Pose, z: float, pitch: float = 0.0) -> dict[str, Any]:
    cos, sin, level, up = (f(angle / 2) for angle in (ned.yaw, pitch) for f in (math.cos, math.sin))
    turn = {"w_val": cos * level, **vector(-sin * up, cos * up, sin * level)}
    return {"position": vector(ned.x, ned.y, z), "orientation": turn}
