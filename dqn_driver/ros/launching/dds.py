"""Keeping DDS discovery to this host."""

import os
from pathlib import Path

from dqn_driver.core.errors import UserError

THIS_HOST_ONLY = (
    {"ROS_LOCALHOST_ONLY": "1"}
    if os.environ.get("ROS_DISTRO") == "humble"
    else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
)
PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
# Kept to one host, ROS 2 calls on only the first 32 processes of a domain, so that later ones
# never meet each other. Fast DDS itself has room for 100.
CROWDED = range(32, 100)
PROFILE = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
<participant profile_name="dqn_driver" is_default_profile="true"><rtps><builtin>
<initialPeersList>{}</initialPeersList>
</builtin></rtps></participant></profiles>
"""
LOCATOR = "<locator><udpv4><address>127.0.0.1</address><port>{}</port></udpv4></locator>"
# Cyclone DDS stops at 32 too, and on Humble at 10. What it reads last wins.
CYCLONE_VARIABLE = "CYCLONEDDS_URI"
CYCLONE_ROOM = (
    "<CycloneDDS><Domain><Discovery><MaxAutoParticipantIndex>"
    f"{CROWDED.stop}</MaxAutoParticipantIndex></Discovery></Domain></CycloneDDS>"
)


def domain() -> int:
    text = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not text.isdecimal():
        raise UserError(f"ROS_DOMAIN_ID must be a whole number, not {text!r}")
    return int(text)


def room_in_cyclone() -> dict[str, str]:
    """The environment in which many processes still start. A user's configuration wins."""
    return {CYCLONE_VARIABLE: f"{CYCLONE_ROOM},{os.environ.get(CYCLONE_VARIABLE, '')}".rstrip(",")}


def room_in_fast_dds(folder: Path) -> dict[str, str]:
    """The environment in which many processes still find each other. A user's profile wins."""
    if os.environ.get(PROFILE_VARIABLE):
        return {}
    ports = (7410 + 250 * domain() + 2 * participant for participant in CROWDED)
    path = folder / "fastdds.xml"
    if not path.exists():
        path.write_text(PROFILE.format("".join(LOCATOR.format(p) for p in ports if p < 2**16)))
    return {PROFILE_VARIABLE: str(path)}
