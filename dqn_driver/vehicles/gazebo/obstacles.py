"""Gazebo's obstacles: a fixed stock of models, which take the places of the nearest things."""

from xml.etree.ElementTree import Element

import numpy as np

from dqn_driver.task.things import SIZES, THING
from dqn_driver.vehicles.gazebo.built_world import mesh_of, visual_of
from dqn_driver.vehicles.gazebo.sdf import element
from dqn_driver.vehicles.gazebo.vehicle import GazeboSettings
from dqn_driver.vehicles.gazebo.world_file import Files
from dqn_driver.vehicles.sim.looks import PAINTS, random_looks
from dqn_driver.vehicles.sim.models import build_faces
from dqn_driver.vehicles.sim.vehicle import SimulatorSettings

EACH_KIND = 10
UNDERGROUND = (0.0, 0.0, -50.0, 0.0)
_MODEL = """<model name="{name}"><static>true</static><pose>0 0 -50 0 0 0</pose>
  <link name="body"/></model>"""
# Each model's x, y, z and yaw, by its name.
Places = dict[str, tuple[float, ...]]


def _name(kind: int, number: int) -> str:
    return f"dqn_driver_thing_{kind}_{number}"


def obstacle_models(settings: GazeboSettings) -> tuple[list[Element], Files]:
    """They are only seen. The task itself judges whether the car has touched one."""
    paints = random_looks(np.random.default_rng(0), SimulatorSettings()).paints.clip(0, 255) / 255
    models, files = [], {}
    for kind, size in SIZES.items():
        faces = build_faces(np.array([(kind, 0, 1, np.multiply(size, settings.scale), 0)], THING))
        materials = np.unique(faces.materials).tolist()
        for material in materials:
            triangles = faces.corners[faces.materials == material][:, [0, 1, 2, 0, 2, 3]]
            files[f"thing_{kind}_{material}.obj"] = mesh_of(triangles.reshape(-1, 3, 3))
        for number in range(EACH_KIND):
            models.append(model := element(_MODEL, name=_name(kind, number)))
            model.findall("link")[0].extend(
                visual_of(f"thing_{kind}_{m}", paints[number if m < PAINTS else m] ** 2)
                for m in materials
            )
    return models, files


class Stock:
    def __init__(self) -> None:
        self._lent: dict[tuple[int, int], str] = {}  # by each thing's kind and paint
        self._places: Places = {}

    def moves(self, things: np.ndarray, car: complex, origin: complex) -> Places:
        """Of the models that must move. A thing keeps its model, and so its colour."""
        things = things[np.argsort(np.abs(things["at"] - car))]
        shown = {(k, t["paint"]): t for k in SIZES for t in things[things["kind"] == k][:EACH_KIND]}
        self._lent = {key: name for key, name in self._lent.items() if key in shown}
        places: Places = dict.fromkeys(self._places, UNDERGROUND)
        for (kind, paint), thing in shown.items():
            names = (_name(kind, (paint + i) % EACH_KIND) for i in range(EACH_KIND))
            if (kind, paint) not in self._lent:
                self._lent[kind, paint] = next(n for n in names if n not in self._lent.values())
            at, yaw = complex(thing["at"]) - origin, float(np.angle(thing["along"]))
            places[self._lent[kind, paint]] = (at.real, at.imag, 0.0, yaw)
        before, self._places = self._places, places
        return {name: place for name, place in places.items() if before.get(name) != place}
