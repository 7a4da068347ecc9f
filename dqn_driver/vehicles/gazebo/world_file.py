"""Reading a user's world, and fitting any world out with what the car needs."""

import os
import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import read_bytes
from dqn_driver.task.roads import RoadMap
from dqn_driver.vehicles.gazebo.car_model import SURFACE, TYRE_BIT
from dqn_driver.vehicles.gazebo.sdf import element

# Gazebo is given these, by name, in a folder of its own.
Files = dict[str, str]

MAX_SDF_BYTES = 16 * 2**20
MAX_NESTING = 16
_FILE_TAGS = (
    *("include/uri", "mesh/uri", "heightmap/uri", "texture/diffuse", "texture/normal"),
    *("skin/filename", "animation/filename", "sky/cubemap_uri", "pbr/*/*"),
)
_STOCK_SYSTEM = re.compile(r"(?:lib)?gz-sim\d*-([\w-]+)-system(?:\.so)?")
_OUR_SYSTEMS = {"physics", "sensors", "contact", "scene-broadcaster"}
_SYSTEM = '<plugin filename="gz-sim-{file}-system" name="gz::sim::systems::{name}"/>'
_PHYSICS = """<physics name="lock_step" type="ignored">
  <max_step_size>{tick}</max_step_size><real_time_factor>0</real_time_factor></physics>"""
_GROUND = """<model name="dqn_driver_ground"><static>true</static><link name="ground">
  <collision name="ground"><pose>{at} 0 0 0</pose>
    <geometry><box><size>{size}</size></box></geometry>
  </collision></link></model>"""


def read_world(path: Path) -> tuple[Element, Files]:
    """The world and copies of the models that it includes, naming every file by its full path.

    So Gazebo has nothing to search for or download, and no missing mesh goes unnoticed.
    """
    path = path.expanduser().absolute()
    listed = os.environ.get("GZ_SIM_RESOURCE_PATH", "").split(os.pathsep)
    roots = [Path(folder).absolute() for folder in listed if folder]
    roots += [folder / models for folder in path.parents[:2] for models in ("", "models")]
    files: Files = {}
    copies: dict[Path, str] = {}

    def localise(sdf: Element, source: Path, depth: int) -> Element:
        if depth > MAX_NESTING:
            raise UserError(f"{source} includes itself, or models nested too deeply; mend it")
        _strip(sdf)
        _keep_from_tyres(sdf)
        for tag in _FILE_TAGS:
            for uri in sdf.iterfind(f".//{tag}"):
                if not (uri.text or "").strip() or (tag[:3] == "pbr" and uri.tag[-4:] != "_map"):
                    continue
                file = _find(str(uri.text).strip(), source, roots)
                if tag == "include/uri" and (file := _model_file(file)) not in copies:
                    model = localise(_parse(file, "model"), file, depth + 1)
                    copies[file] = f"model_{len(copies)}.sdf"
                    files[copies[file]] = ElementTree.tostring(model, "unicode")
                uri.text = copies.get(file, str(file))
        return sdf

    sdf = _parse(path, "world")
    if sdf.tag != "sdf" or len(sdf.findall("world")) != 1:
        raise UserError(f"{path} is no SDF world: it needs one <world> inside <sdf>")
    return localise(sdf, path, 0), files


def fit_out(sdf: Element, car: Element, roads: RoadMap, tick: float, gui: bool) -> str:
    world = sdf.findall("world")[0]
    systems = {"physics": "Physics", "contact": "Contact", "sensors": "Sensors"}
    if gui:
        systems["scene-broadcaster"] = "SceneBroadcaster"
    world.extend([element(_SYSTEM, file=file, name=name) for file, name in systems.items()])
    world.findall("plugin[@name='gz::sim::systems::Sensors']")[0].append(
        element("<render_engine>ogre2</render_engine>")
    )
    # A map is flat, so the car runs on an unseen slab at zero, whatever ground the world has.
    # An SDF plane would not do: it ends a kilometre from the origin.
    low, high = roads.segments.min(axis=(0, 1)), roads.segments.max(axis=(0, 1))
    ground = element(_GROUND, at=(*(low + high) / 2, -50), size=(*high - low + 2000, 100))
    ground.findall(".//collision")[0].append(element(SURFACE, bits=2 * TYRE_BIT - 1))
    world.extend([element(_PHYSICS, tick=tick), ground, car])
    return ElementTree.tostring(sdf, "unicode")


def _parse(path: Path, what: str) -> Element:
    try:
        return ElementTree.fromstring(read_bytes(path, what, MAX_SDF_BYTES).lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise UserError(f"{path} is no SDF {what}: its XML is broken ({error})") from error


def _strip(sdf: Element) -> None:
    """Drops what we supply, plugins that are not Gazebo's own, and shadows, which are slow."""
    for parent in list(sdf.iter()):
        for child in list(parent):
            stock = _STOCK_SYSTEM.fullmatch(child.get("filename", ""))
            unwanted = child.tag == "plugin" and (not stock or stock[1] in _OUR_SYSTEMS)
            if unwanted or (parent.tag == "world" and child.tag in ("physics", "gui")):
                parent.remove(child)
    for shadows in sdf.iterfind(".//light/cast_shadows"):
        shadows.text = "false"


def _keep_from_tyres(sdf: Element) -> None:
    for node in sdf.findall(".//link/collision"):
        for tag in ("surface", "contact", "collide_bitmask"):
            node = found[0] if (found := node.findall(tag)) else SubElement(node, tag)
        is_ghost = re.fullmatch(r"\s*(0x)?0+\s*", node.text or "")
        node.text = str(0 if is_ghost else TYRE_BIT - 1)


def _find(uri: str, source: Path, roots: list[Path]) -> Path:
    scheme, _, name = uri.rpartition("://")
    if scheme.lower() not in ("", "file", "model", "package"):
        if cached := _in_fuel_cache(name):
            return cached
        raise UserError(
            f"{source} names {uri}, and nothing is downloaded here; "
            "fetch it with `gz fuel download -u`, or name a local copy"
        )
    # A model may name its own files as model://its_folder/file.
    for root in (source.parent, *roots, source.parent.parent):
        if os.path.exists(root / name):  # noqa: PTH110 (Path.exists raises on an overlong name)
            return root / name
    raise UserError(
        f"{source} needs {uri}, which is missing; "
        "restore it, or add the folder that holds it to GZ_SIM_RESOURCE_PATH"
    )


def _in_fuel_cache(address: str) -> Path | None:
    """The address is host/api/owner/models/name, and then perhaps /version/files/path."""
    if not (parts := re.fullmatch(r"([^/]+)/[^/]+(/[^/]+/models/[^/]+)/?([^/]*)(.*)", address)):
        return None
    cache = Path(os.environ.get("GZ_FUEL_CACHE_PATH") or Path.home() / ".gz/fuel")
    model = cache / unquote(parts[1] + parts[2]).lower()
    versions = [
        v for v in model.glob("*") if v.name.isdecimal() and parts[3] in ("", "tip", v.name)
    ]
    newest = max(versions, key=lambda version: int(version.name), default=None)
    file = newest and newest / unquote(parts[4]).removeprefix("/files").lstrip("/")
    return file if file and file.exists() else None


def _model_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    config = path / "model.config"
    names = _parse(config, "model").findall("sdf") if config.exists() else []
    return path / ((names and names[-1].text) or "model.sdf").strip()
