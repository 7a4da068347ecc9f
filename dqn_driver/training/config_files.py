"""What a parameter file says to this run's nodes."""

import difflib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.parameter_files import Entry, read_entries
from dqn_driver.core.parts import is_users
from dqn_driver.core.settings import names, parse_values
from dqn_driver.task.gate import SafetySettings
from dqn_driver.training.config import FIELDS, INTERNAL, Config
from dqn_driver.vehicles.choices import VEHICLES

ROLES = (
    "camera lane policy safety sim referee gym teacher navigator episode trainer recorder player"
)
ROS_OWN_PARAMETERS = ("start_type_description_service", "qos_overrides")
# Another node's parameter is seldom this like one of ours; a typing slip is.
MISSPELT = 0.85
# A stored run that lacks any of these learnt without it.
NEWER = """normalise_rewards advantage_weight optimism epsilon_hold
    return_decay counterfactual_weight guide_steps dropout"""


class Filed(NamedTuple):
    values: dict[str, Any]
    is_stored: bool  # whether a run wrote it
    left_out: list[str]  # what is for other nodes


def read_config(path: Path, given: Mapping[str, Any] = {}, under: str = "") -> Filed:
    """`under` is a namespace that a larger launch puts the nodes in."""
    entries = read_entries(path)
    general = {e.name: str(e.value) for e in entries if e.reaches("/dqn_safety")} | dict(given)
    spaces = _namespaces(general, under)
    nodes = [f"{space}/dqn_{role}" for space in spaces for role in ROLES.split()]
    ours = [entry for entry in entries if any(map(entry.reaches, nodes))]
    left_out = sorted({entry.section for entry in entries} - {entry.section for entry in ours})
    named = {entry.name: str(entry.value) for entry in ours} | dict(given)
    is_stored, values, precedences = was_stored(named), dict[str, Any](), dict[str, int]()
    ours = list(_from_v1(ours)) if is_stored and "config_version" not in named else ours
    for name in names(NEWER) - {e.name for e in ours} if is_stored and "gamma" in named else ():
        ours.append(ours[0]._replace(name=name, value=getattr(Config, name)))
    # The safety node's own say comes first, so that no other node's section can loosen it.
    is_for_gate = {e.section: any(e.reaches(f"{s}/dqn_safety") for s in spaces) for e in ours}
    for entry in sorted(
        ours,
        key=lambda e: (is_for_gate[e.section] or not _is_safety(e), e.precedence),
        reverse=True,
    ):
        line, name, value, section = entry
        if _is_for_others(entry, named):
            left_out.append(name)
            continue
        try:
            refuse_if(name in INTERNAL and not is_stored, f"{name} is worked out; leave it out")
            if name in FIELDS or not has_own_parts(named):
                value = parse_values(Config, {name: value})[name]
            if _is_safety(entry) and not is_for_gate[section]:
                refuse_if(values.get(name) != value, f"{name} is for dqn_safety, not {section}")
            elif precedences.setdefault(name, entry.precedence) == entry.precedence:
                is_alike = values.setdefault(name, value) == value
                refuse_if(not is_alike, f"{name} is set twice, and a run has one value for it")
        except UserError as error:
            raise UserError(f"config {path}: line {line}: {error}") from error
    return Filed({n: v for n, v in values.items() if n not in INTERNAL}, is_stored, left_out)


def was_stored(values: Mapping[str, Any]) -> bool:
    """Version 1 had no number."""
    return bool(values.keys() & {"config_version", "run_id"})


def has_own_parts(values: Mapping[str, Any]) -> bool:
    """If so, there may be settings that only those parts know."""
    return any(is_users(str(values.get(part))) for part in ("vehicle", "algorithm"))


def _namespaces(values: Mapping[str, Any], under: str) -> list[str]:
    """The user's; and the one that a simulated run is kept apart in."""
    name = str(values.get("namespace", "")).strip("/")
    vehicle = str(values.get("vehicle", Config.vehicle))
    is_apart = vehicle in VEHICLES and VEHICLES[vehicle].is_own  # reading a file imports nothing
    spaces = [name or under.strip("/"), *[f"dqn_sim/{name or 'run'}"] * is_apart]
    return [f"/{space}".rstrip("/") for space in spaces]


def _is_safety(entry: Entry) -> bool:
    return entry.name in names(SafetySettings)


def _is_for_others(entry: Entry, named: Mapping[str, Any]) -> bool:
    if entry.name.startswith(ROS_OWN_PARAMETERS):
        return True
    if entry.name in FIELDS and (entry.name not in INTERNAL or was_stored(named)):
        return False
    is_misspelt = difflib.get_close_matches(
        entry.name.lower(), FIELDS.keys() - INTERNAL, 1, MISSPELT
    )
    return entry.section.endswith("*") and not (is_misspelt or has_own_parts(named))


def _from_v1(entries: list[Entry]) -> Iterator[Entry]:
    """Its model and observation had other names."""
    values = {entry.name: entry.value for entry in entries}
    for entry in entries:
        if entry.name == "approximator":
            yield entry._replace(name="model", value=str(entry.value).replace("network", "cnn"))
        elif entry[1:3] == ("observation", "camera") and values.get("vector_size", "0") != "0":
            yield entry._replace(value="vector")
        else:
            yield entry
