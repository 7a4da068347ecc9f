"""What a run directory holds, read back for a report."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import read_text
from dqn_driver.training.config import Config
from dqn_driver.training.config_files import read_config
from dqn_driver.training.reporting.episode_log import COLUMNS
from dqn_driver.training.run_directory import RunDirectory

MAX_LOG_BYTES = 256 * 2**20


class StoredRun:
    def __init__(self, path: Path) -> None:
        self.directory = directory = RunDirectory(path)
        self.name = directory.path.resolve().name
        if not directory.episodes.is_file():
            raise UserError(f"{path} is not a training run: it has no episodes.csv")
        # Not built afresh, since a report must load none of the code that a run names.
        self.config = Config.resolved(read_config(directory.config)[0])
        try:
            # A run that is still going may have no summary yet.
            text = (
                read_text(directory.summary, "summary", MAX_LOG_BYTES)
                if directory.summary.exists()
                else "{}"
            )
            self.summary: dict[str, Any] = dict(json.loads(text))
            lines = read_text(directory.episodes, "log", MAX_LOG_BYTES).splitlines()
            rows = [
                row for row in csv.DictReader(lines) if None not in row.values() and row["episode"]
            ]
            self.endings = np.array([row["ending"] for row in rows], str)
            self.episodes = {
                name: np.array([float(row[name] or "nan") for row in rows])
                for name in COLUMNS
                if name not in ("ending", "stage")
            }
        except (ValueError, KeyError, TypeError, csv.Error) as error:
            raise UserError(
                f"the summary or episodes.csv in {path} is not as training wrote it ({error!r})"
            ) from error
