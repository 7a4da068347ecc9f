"""Finding what went wrong in Gazebo's log. It carries on past much that we cannot."""

import re
from pathlib import Path
from xml.etree import ElementTree

from dqn_driver.vehicles.gazebo.world_file import Files

_NO_OPENGL = re.compile(r"\bEGL|libEGL|OpenGL|libGL|render(ing)? window|render.engine", re.I)
_ERROR = re.compile(r"\[(?:Err|error)\] (?:\[.*?\] )?(?:.*Msg: )?(.+)|^(\w*Error: .+)", re.M)


def why_not_started(log: str, problem: str) -> str:
    if _NO_OPENGL.search(log):
        return (
            "Gazebo cannot draw, for want of OpenGL 3.3 through EGL; install Mesa "
            "(`apt install libegl1 libegl-mesa0 libgl1-mesa-dri`) or your GPU's driver"
        )
    cause = _ERROR.search(log)
    said = f" ({(cause[1] or cause[2]).strip()[:300]})" if cause else ""
    return f"Gazebo {problem} while it loaded the world{said}; try the world in `gz sim`"


def file_not_drawn(log: str, files: Files) -> str | None:
    """A broken mesh or a missing texture, unless only a collision mesh asks for that texture."""
    if mesh := re.search(r"Failed to get Ogre item for \[(.*?)\]", log):
        return mesh[1]
    for texture in dict.fromkeys(re.findall(r"Unable to find texture \[(.*?)\]", log)):
        sdfs = [ElementTree.fromstring(files[name]) for name in files if name.endswith(".sdf")]
        seen = {Path(uri.text or "") for sdf in sdfs for uri in sdf.iterfind(".//visual//mesh/uri")}
        if any(path.suffix != ".dae" or texture.encode() in path.read_bytes() for path in seen):
            return texture
    return None
