"""The layout of Gazebo's window. It has no pause or reset, which would break the lock step."""

import math
from xml.etree import ElementTree

import numpy as np

from dqn_driver.task.roads import RoadMap
from dqn_driver.vehicles.gazebo.sdf import element

_VIEW = """<plugin filename="MinimalScene" name="view"><engine>ogre2</engine>
  <gz-gui><property type="bool" key="showTitleBar">false</property></gz-gui>
  <camera_pose>{pose}</camera_pose></plugin>"""
_HIDDEN = """<plugin filename="{name}" name="{name}"><gz-gui>
  <property type="string" key="state">floating</property>
  <property type="bool" key="showTitleBar">false</property>
  <property type="double" key="width">1</property><property type="double" key="height">1</property>
</gz-gui></plugin>"""
_TOOLS = ("GzSceneManager", "InteractiveViewControl", "CameraTracking", "EntityContextMenuPlugin")


def window_config(roads: RoadMap) -> str:
    """It opens on the whole map."""
    points = roads.segments.reshape(-1, 2)
    span = np.ptp(points, axis=0)
    (x, y), away = points.min(axis=0) + span / 2, 0.75 * span.max()
    plugins = [element(_VIEW, pose=(x, y - away, away, 0, 0.9, math.pi / 2))]
    plugins += [element(_HIDDEN, name=name) for name in _TOOLS]
    return "".join(ElementTree.tostring(plugin, "unicode") for plugin in plugins)
