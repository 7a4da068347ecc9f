"""One row per episode, in episodes.csv and as TensorBoard curves."""

import csv
import time
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from typing import Any

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from dqn_driver.task.decision import Stage
from dqn_driver.task.referee import Ending
from dqn_driver.training.run_directory import RunDirectory

COLUMNS = (
    "episode", "steps", "return", "shaped_return", "length", "ending", "loss", "mean_q",
    "epsilon", "random_share", "speed", "x", "y", "stage",
)  # fmt: skip
NOT_CURVES = {"episode", "steps", "x", "y", "stage"}


class EpisodeLog:
    def __init__(self, directory: RunDirectory, episodes: int, steps: int, window: int) -> None:
        """Continues after `episodes` and `steps`: what came later was not in the checkpoint."""
        self.count = episodes
        self._totals: dict[str, Counter[str]] = defaultdict(Counter)
        self._recent: deque[float] = deque(maxlen=window)
        self._file = directory.episodes.open("a+", newline="")
        self._file.seek(0)
        self._file.truncate(
            sum(len(self._file.readline()) for _ in range(episodes + 1)) if episodes else 0
        )
        self._rows = csv.DictWriter(self._file, COLUMNS, lineterminator="\n", extrasaction="ignore")
        if not episodes:
            self._rows.writeheader()
        self._events = EventFileWriter(str(directory.tensorboard), flush_secs=5)
        # TensorBoard forgets the points from this step on that an earlier process wrote.
        restart = SessionLog(status=SessionLog.START)
        self._events.add_event(Event(wall_time=time.time(), step=steps + 1, session_log=restart))

    @property
    def recent_return(self) -> float | None:
        return sum(self._recent) / len(self._recent) if self._recent else None

    @property
    def has_full_window(self) -> bool:
        return len(self._recent) == self._recent.maxlen

    def add(
        self,
        steps: np.ndarray,
        shaped: np.ndarray,
        source: str,
        total: int,
        figures: Mapping[str, float],
    ) -> None:
        """`total` is the run's number of steps, these included."""
        totals = self._totals[source]
        columns = steps[["episode", "step", "reward", "ending", "explored", "speed", "x", "y"]]
        for i, (episode, step, reward, ending, explored, speed, x, y) in enumerate(
            columns.tolist()
        ):
            if step == 0:
                totals.clear()
            totals.update(rows=1, reward=reward, shaped=shaped[i], explored=explored, speed=speed)
            if ending:
                self._write(
                    {
                        "episode": episode,
                        "steps": total - len(steps) + i + 1,
                        "return": totals["reward"],
                        "shaped_return": float(totals["shaped"]),
                        "length": step,
                        "ending": Ending(ending).name.lower(),
                        "random_share": totals["explored"] / totals["rows"],
                        "speed": totals["speed"] / totals["rows"],
                        "x": x,
                        "y": y,
                        "stage": Stage(steps["stage"][i]).name.lower(),
                        **figures,
                    }
                )
                totals.clear()

    def plot(self, group: str, figures: Mapping[str, float], step: int) -> None:
        values = [
            Summary.Value(tag=f"{group}/{name}", simple_value=v) for name, v in figures.items()
        ]
        self._events.add_event(
            Event(wall_time=time.time(), step=step, summary=Summary(value=values))
        )

    def flush(self) -> None:
        self._file.flush()
        self._events.flush()

    def close(self) -> None:
        self._file.close()
        self._events.close()

    def _write(self, row: dict[str, Any]) -> None:
        self.count += 1
        self._recent.append(row["return"])
        self._rows.writerow({k: round(v, 4) if isinstance(v, float) else v for k, v in row.items()})
        self._file.flush()
        curves = {name: value for name, value in row.items() if name not in NOT_CURVES}
        ending = curves.pop("ending")
        self.plot("episode", curves, row["steps"])
        self.plot(
            "ending", {e.name.lower(): e.name.lower() == ending for e in Ending if e}, row["steps"]
        )
