"""What AirSim writes while its record button is on."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dqn_driver.training.recordings.log import DAMAGED, Log, Row, file_name, folder_in, number
from dqn_driver.vehicles.airsim.axes import to_map, yaw_of

# Early versions had other names for these, and no poses.
OLD_NAMES = {"imagename": "imagefile"}
OLD_SPEED, KILOMETRES_AN_HOUR = "speed (kmph)", 1 / 3.6


class AirSimLog(Log):
    title, index = "an AirSim log (airsim_rec.txt)", r"airsim_rec\.txt"
    car = {"car": "airsim"}  # noqa: RUF012

    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self._images = folder_in(file.parent, "images")
        self.has_poses = "pos_x" in self._header(self.cells())

    def rows(self, left_out: Counter[str]) -> Iterator[Row]:
        names, car = self._header(table := self.cells()), None
        for cells in table:
            row = dict(zip(names, cells, strict=False))
            try:
                # A row with no image ends early.
                if not len(names) - 1 <= len(cells) <= len(names):
                    raise ValueError(cells)
                read, car = self._row(row), car or row.get("vehiclename")
            except (KeyError, ValueError):
                left_out[DAMAGED] += 1
                continue
            if row.get("vehiclename") == car:
                yield read
            else:
                left_out["of other vehicles"] += 1

    def _header(self, table: Iterator[list[str]]) -> list[str]:
        for cells in table:
            names = [OLD_NAMES.get(cell.lower(), cell.lower()) for cell in cells]
            if "timestamp" in names:
                if missing := {"steering", "imagefile"} - set(names):
                    raise self.refusal(f"its header names no {' or '.join(sorted(missing))}")
                return names
        raise self.refusal("it has no header that names TimeStamp")

    def _row(self, row: dict[str, str]) -> Row:
        is_old, pose = OLD_SPEED in row, None
        speed = number(row[OLD_SPEED]) * KILOMETRES_AN_HOUR if is_old else number(row["speed"])
        goes_back = row.get("gear", "").lower() in ("-1", "r")
        is_held = row.get("handbrake", "").lower() in ("1", "true")
        if self.has_poses:
            x, y, z = (number(row[f"pos_{axis}"]) for axis in "xyz")
            pose = to_map("ned", (x, y, z), yaw_of(*(number(row[f"q_{axis}"]) for axis in "xyzw")))
        first_camera = row.get("imagefile", "").split(";")[0]
        return Row(
            number(row["timestamp"]) / 1e3,
            (self._images / file_name(first_camera),),
            number(row["steering"]),
            0.0 if is_held else -abs(speed) if goes_back else speed,
            pose,
        )
