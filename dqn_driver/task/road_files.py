"""Road files: one segment a row, as the AirSim cookbook's, or points along a centre line."""

import re
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import read_bytes
from dqn_driver.core.settings import values_in
from dqn_driver.task.laps import lap_in
from dqn_driver.task.number_table import Table, parse_table
from dqn_driver.task.roads import RoadMap
from dqn_driver.task.route_files import route_table
from dqn_driver.task.settings import MapSettings

MAX_FILE_BYTES = 64 * 2**20
MAX_SEGMENTS = 500_000
MAX_COORDINATE = 1e7
MAX_TOTAL_KILOMETRES = 20_000
WIDEST_HALF_ROAD = 30.0
MOST_LOPSIDED = 5.0
# Typical segments longer than this, in metres, mean that the numbers are centimetres.
LONGEST_BELIEVABLE_SEGMENT = 1000.0
_UNIT = r"([ _]?[(\[]?(m|cm)[)\]]?)?"
_HEIGHT = f"(pos[ _])?z{_UNIT}"


def read_road_file(path: Path, settings: MapSettings) -> RoadMap:
    data = read_bytes(path, "map", MAX_FILE_BYTES)
    try:
        return _parse(data, MapSettings(**values_in(MapSettings, settings)))
    except UnicodeDecodeError as error:
        raise UserError(f"map {path} is not UTF-8 text; save it as UTF-8") from error
    except UserError as error:
        raise UserError(f"map {path}: {error}") from error


@lru_cache(2)  # several parts of one process each ask for the map
def _parse(data: bytes, settings: MapSettings) -> RoadMap:
    if data.startswith(np.lib.format.MAGIC_PREFIX):
        return _build(route_table(data, MAX_SEGMENTS), settings)
    text = data.decode("utf-8-sig")
    if settings.map_units == "cm":
        _check_thousands(text)
    return _build(parse_table(text, MAX_SEGMENTS), settings)


def _build(table: Table, settings: MapSettings) -> RoadMap:
    if len(settings.map_offset) != 2:
        raise UserError("map_offset must be two numbers, [X, Y]")
    rows, is_segments = _columns(table, settings.map_format)
    heights = [] if is_segments else list(set(_named(table, _HEIGHT)) - table.flaws.keys())
    unused = table.rows.shape[1] - rows.shape[1] - len(heights)
    has_widths = rows.shape[1] == 4 and not is_segments
    rows = np.column_stack([rows, table.rows[:, heights] if heights else np.zeros(len(rows))])
    if np.abs(rows).max() > MAX_COORDINATE * 100:
        raise UserError(f"a coordinate is beyond the limit of {MAX_COORDINATE / 1000:,.0f} km")
    kind = "segments" if is_segments else "a centre line" + " with widths" * has_widths
    is_log = bool({"pos_x", "pos x"} & set(table.names)) and rows.shape[1] == 3
    if is_log:
        lap = lap_in(rows)
        rows, kind = lap.rows, "one lap of a drive" if lap.is_closed else "a drive"
    is_ned = is_segments or is_log if settings.map_axes == "auto" else settings.map_axes == "ned"
    scale = settings.map_scale * (0.01 if settings.map_units == "cm" else 1)
    ends = rows[:, :4].reshape(-1, 2, 2) if is_segments else _along_centre_line(rows)
    segments = (ends[..., :2] - settings.map_offset) * scale * [1, -1 if is_ned else 1]
    lengths = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)
    kept = lengths > 1e-3
    if not kept.any():
        raise UserError("it has no road of any length")
    _check_units(lengths[kept], settings)
    repeats = int((~kept[: len(rows) - (not is_segments)]).sum())
    reading = f"read as {kind}{', with heights' * bool(heights)}: "
    reading += f"used {len(rows) - repeats} of {len(table.rows)} rows"
    reading += f"; left out {repeats} that add no length" * bool(repeats)
    reading += f"; left out {unused} other columns" * bool(unused)
    widths = np.full((kept.sum(), 2), settings.road_width / 2)
    if has_widths:
        widths = ends[kept, 0, 2:4] * scale
        if widths.min() <= 0 or widths.max() > WIDEST_HALF_ROAD:
            raise UserError(
                f"widths must be above 0 and at most {WIDEST_HALF_ROAD:g} m; check map_units"
            )
    up = ends[kept, :, -1] * (-scale if is_ned else scale) if heights else None
    return RoadMap(segments[kept], widths, reading, up)


def _named(table: Table, *patterns: str) -> list[int]:
    found = [[i for i, n in enumerate(table.names) if re.fullmatch(p, n)] for p in patterns]
    return [matches[0] for matches in found] if all(found) else []


def _columns(table: Table, layout: str) -> tuple[np.ndarray, bool]:
    """The columns that matter, in order, and whether they are segments."""
    named = partial(_named, table)
    if ends := named(*(f"{axis}[ _]?{end}{_UNIT}" for end in "12" for axis in "xy")):
        return table.columns(ends), True
    if layout != "segments" and (points := named(*(f"(pos[ _])?{axis}{_UNIT}" for axis in "xy"))):
        return table.columns(points + named(".*right.*", ".*left.*")), False
    rows = table.columns(range(table.rows.shape[1]))
    if layout != "segments" and any(_is_heading(rows[:, :2], other) for other in rows.T[2:]):
        return rows[:, :2], False
    if rows.shape[1] not in ((4,) if layout == "segments" else (2, 4)):
        raise UserError(
            f"its rows have {rows.shape[1]} numbers; expected `x1 y1 x2 y2`, `x y`, "
            "`x y right left`, or a header that names the x and y columns"
        )
    if layout != "auto" or rows.shape[1] == 2:
        return rows, layout == "segments"
    starts, others = (rows[:, at : at + 2].clip(-1e12, 1e12).round(3) @ [1, 1j] for at in (0, 2))
    connected = len(rows) == 1 or np.isin(others, starts).mean() > 0.25
    if table.comma_pairs and len(rows) > 4 and not _most_ends_meet(starts, others):
        raise UserError(
            "rows like `1,5;2,5` may be segments or points with decimal commas; "
            "use decimal points, or add map_format:=segments"
        )
    could_be_widths = (
        len(rows) > 2 and rows[:, 2:].min() > 0 and rows[:, 2:].max() <= WIDEST_HALF_ROAD
    )
    right, left = np.median(rows[:, 2:], axis=0)
    is_lopsided = max(right, left) > MOST_LOPSIDED * min(right, left)
    # Roads that neither meet nor leave a small patch are no roads.
    is_doubtful = (
        is_lopsided if could_be_widths else np.ptp(rows[:, 2:], axis=0).max() < WIDEST_HALF_ROAD
    )
    if len(rows) > 4 and is_doubtful and not connected and not _most_ends_meet(starts, others):
        raise UserError(
            "its last two columns look like neither the ends of segments nor widths; name the "
            "columns in a header, as `x,y,z,speed`, or add map_format:="
        )
    return rows, connected or not could_be_widths


def _is_heading(points: np.ndarray, column: np.ndarray) -> bool:
    """Whether it is the way from each point to the next, as in a log of x, y, yaw and speed."""
    steps = np.diff(points.clip(-1e12, 1e12) @ [1, 1j])
    moved = np.abs(steps) > 1e-3
    ways = steps[moved] / np.abs(steps[moved])
    if len(ways) < 4 or abs(ways.mean()) > 0.98:  # on a straight, any constant might pass for it
        return False
    yaws = (
        column[:-1][moved].clip(-1e3, 1e3) * unit for unit in (1, -1, np.pi / 180, -np.pi / 180)
    )
    return any(np.mean(np.abs(np.angle(ways / np.exp(1j * yaw))) < 0.5) > 0.8 for yaw in yaws)


def _most_ends_meet(starts: np.ndarray, ends: np.ndarray) -> bool:
    """Round decimals can look connected by chance, but most ends of real roads meet another's."""
    meetings = np.unique([starts, ends], return_counts=True)[1]
    return bool(meetings[meetings > 1].sum() > len(starts))


def _along_centre_line(rows: np.ndarray) -> np.ndarray:
    """Pairs each row with the next, and closes the loop if the ends are about a step apart."""
    if len(rows) < 2:
        raise UserError("a centre line needs at least two points")
    steps = np.linalg.norm(np.diff(rows[:, :2], axis=0), axis=1)
    gap = np.linalg.norm(rows[-1, :2] - rows[0, :2])
    if len(rows) > 3 and gap <= max(1.2 * steps.max(), min(3 * np.median(steps), steps.sum() / 20)):
        rows = np.vstack([rows, rows[:1]])
    return np.stack([rows[:-1], rows[1:]], axis=1)


def _check_units(lengths: np.ndarray, settings: MapSettings) -> None:
    typical = float(np.median(lengths))
    if typical > LONGEST_BELIEVABLE_SEGMENT and len(lengths) > 1:
        raise UserError(
            f"its typical road is {typical / 1000:.1f} km long, so these look like Unreal "
            "centimetres; add map_units:=cm, and map_offset:=[X,Y] with the car's spawn point"
        )
    if settings.map_units == "cm" and lengths.sum() < 50 and typical < 2:
        raise UserError(
            f"its roads total {lengths.sum():.1f} m, so these look like metres; drop map_units:=cm"
        )
    if lengths.sum() > MAX_TOTAL_KILOMETRES * 1000:
        raise UserError(f"its roads are longer than the limit of {MAX_TOTAL_KILOMETRES:,} km")


def _check_thousands(text: str) -> None:
    """Among whole centimetres, `12.560` is more likely twelve thousand than twelve."""
    numbers = re.findall(r"(?<![\w.])\d[\d.]*", text)
    dotted = [number for number in numbers if "." in number]
    grouped = all(re.fullmatch(r"\d{1,3}\.\d{3}", number) for number in dotted)
    if grouped and 0 < len(dotted) < len(numbers):
        raise UserError(f"{dotted[0]} may have a thousands separator; write the numbers without")
