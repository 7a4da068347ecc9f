"""An Ackermann car and its cameras as an SDF model. server.py drives its joints."""

import math
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from dqn_driver.vehicles.gazebo.sdf import element
from dqn_driver.vehicles.gazebo.vehicle import GazeboSettings

# The model's origin is on the ground, midway between the axles.
_BODY = """<model name="dqn_driver_car"><link name="body">
  <collision name="shell"><pose>0 0 {middle} 0 0 0</pose>
    <geometry><box><size>{size}</size></box></geometry></collision>
  <sensor name="bumper" type="contact">
    <contact><collision>shell</collision><topic>/car/contacts</topic></contact></sensor>
</link></model>"""
_INERTIAL = """<inertial><pose>0 0 {z} 0 0 0</pose><mass>{mass}</mass>
  <inertia><ixx>{moment}</ixx><iyy>{moment}</iyy><izz>{moment}</izz></inertia></inertial>"""
_LINK = '<link name="{name}"><pose>{at} 0 0 0</pose></link>'
# A sphere meets the ground at one point, which is cheap, and does not scrub in a turn.
_TYRE = """<collision name="tyre"><geometry><sphere><radius>{radius}</radius></sphere></geometry>
</collision>"""
# Tyres and ground share a bit that nothing else has, as tyres snag on the edges within a mesh.
TYRE_BIT = 0x8000
# There is grip enough for the car to go where it is steered, even at full lock.
SURFACE = """<surface><contact><collide_bitmask>{bits}</collide_bitmask></contact>
  <friction><ode><mu>3</mu><mu2>3</mu2></ode></friction></surface>"""
_JOINT = """<joint name="{child}_joint" type="revolute">
  <parent>{parent}</parent><child>{child}</child><axis><xyz>{axis}</xyz></axis></joint>"""
_VISUAL = """<visual name="{name}"><pose>{pose}</pose><visibility_flags>2</visibility_flags>
  <geometry/><material><ambient>{colour} 1</ambient><diffuse>{colour} 1</diffuse></material>
</visual>"""
_BOX = "<box><size>{size}</size></box>"
_CYLINDER = "<cylinder><radius>{radius}</radius><length>{radius}</length></cylinder>"
# The mask hides the car from its own cameras, which draw only when they are asked to.
_CAMERA = """<sensor name="{name}" type="camera"><pose>{pose}</pose><topic>/car/{name}</topic>
  <camera><triggered>true</triggered><trigger_topic>/car/{name}/trigger</trigger_topic>
    <horizontal_fov>{fov}</horizontal_fov><visibility_mask>1</visibility_mask>
    <image><width>{width}</width><height>{height}</height><format>R8G8B8</format>
      <anti_aliasing>0</anti_aliasing></image>
    <clip><near>{near}</near><far>{far}</far></clip></camera></sensor>"""

# The survey camera looks straight down, and sees twice its height to each side.
SURVEY_PIXELS, SURVEY_REACH = 128, 2.0


def wheel_radius(car: GazeboSettings) -> float:
    return min(0.13 * car.wheelbase, 0.2 * car.car_width)


def wheel_track(car: GazeboSettings) -> float:
    """The tyres lie within the body, so that it is the body that meets a wall."""
    return car.car_width - 2.1 * wheel_radius(car)


def car_model(car: GazeboSettings, survey_height: float) -> Element:
    radius, length, width = wheel_radius(car), car.car_length, car.car_width
    mass, shell = 100 * length * width**2, (length, width, 2 * radius)
    model = element(_BODY, middle=1.8 * radius, size=shell)
    body = model[0]
    # The mass is low down, so that the car does not roll over with all that grip.
    body.append(element(_INERTIAL, z=radius / 4, mass=mass, moment=mass * length**2 / 12))
    for name, x, z, size, colour in (
        ("shell", 0, 1.8, shell, (0.85, 0.15, 0.1)),
        ("cabin", -0.08, 3.5, (0.5 * length, 0.85 * width, 1.4 * radius), (0.15, 0.2, 0.28)),
    ):
        pose: Sequence[float] = (x * length, 0, z * radius, 0, 0, 0)
        body.append(_visual(name, pose, element(_BOX, size=size), colour))

    def add_link(name: str, parent: str, at: Sequence[float], axis: str) -> Element:
        link = element(_LINK, name=name, at=at)
        link.append(element(_INERTIAL, z=0, mass=mass / 40, moment=mass / 100 * radius**2))
        model.extend([link, element(_JOINT, parent=parent, child=name, axis=axis)])
        return link

    for side, y in (("left", 1), ("right", -1)):
        front, rear = ((x * car.wheelbase / 2, y * wheel_track(car) / 2, radius) for x in (1, -1))
        add_link(f"{side}_steering", "body", front, "0 0 1")
        for name, parent, at in (("front", f"{side}_steering", front), ("rear", "body", rear)):
            wheel = add_link(f"{side}_{name}", parent, at, "0 1 0")
            pose = (0, 0.7 * y * radius, 0, math.pi / 2, 0, 0)
            wheel.append(tyre := element(_TYRE, radius=radius))
            tyre.append(element(SURFACE, bits=TYRE_BIT))
            wheel.append(_visual("tyre", pose, element(_CYLINDER, radius=radius), (0.05,) * 3))

    def add_camera(name: str, pose: Sequence[float], fov: float, **size: int) -> None:
        clip = {"near": pose[2] / 8, "far": pose[2] * 2000}
        body.append(element(_CAMERA, name=name, pose=pose, fov=fov, **size, **clip))

    mount = (car.camera_ahead, car.sim_camera_left, car.sim_camera_height)
    pitch, yaw, fov = map(math.radians, (car.sim_camera_pitch, car.sim_camera_yaw, car.sim_fov))
    add_camera(
        "camera", (*mount, 0, pitch, yaw), fov, width=car.camera_width, height=car.camera_height
    )
    above, fov = (0, 0, survey_height, 0, math.pi / 2, 0), 2 * math.atan(SURVEY_REACH)
    add_camera("survey", above, fov, width=SURVEY_PIXELS, height=SURVEY_PIXELS // 16)
    return model


def _visual(name: str, pose: Sequence[float], shape: Element, colour: Sequence[float]) -> Element:
    visual = element(_VISUAL, name=name, pose=pose, colour=colour)
    visual.findall("geometry")[0].append(shape)
    return visual
