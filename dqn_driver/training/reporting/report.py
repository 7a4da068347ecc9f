"""One self-contained HTML page about one run or several."""

import base64
import io
import tempfile
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import write_atomically
from dqn_driver.core.settings import as_text
from dqn_driver.policy.observations import observation_of
from dqn_driver.task.maps import load_map
from dqn_driver.task.rewards import TAKEOVERS
from dqn_driver.task.steering_errors import SteeringErrors
from dqn_driver.training.config import Config
from dqn_driver.training.evaluation import drive_policy, evaluation_config
from dqn_driver.training.reporting.charts import (
    learning_curves,
    one_drive,
    trajectories,
    value_distributions,
)
from dqn_driver.training.reporting.imitation import imitation_figures
from dqn_driver.training.reporting.runs import StoredRun
from dqn_driver.vehicles.choices import VEHICLES
from dqn_driver.vehicles.vehicle import Vehicle

CLIP_SECONDS = 12.0
RESULTS = (
    "skill_reached",
    "steps",
    "recorded_steps",
    "episodes",
    "train_seconds",
    "wall_seconds",
    "transitions_lost",
)
BEST = (
    *("completion", "mean_reward", "steering_change", "takeovers", "unaided_seconds"),
    *("lane_keeping", "turns_taken", "stopped_short"),
    *("steering_rmse", "straight_rmse", "repeat_rmse", "speed_rmse"),
)
HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1100px; margin: 2em auto; padding: 0 1em }
img { max-width: 100% } figure { display: inline-block; margin: 0 2em 1em 0; vertical-align: top }
table { border-collapse: collapse }
td, th { padding: 2px 20px 2px 0; text-align: left; overflow-wrap: anywhere }
tr { border-bottom: 1px solid #ddd } figcaption { color: #555 }
</style>"""


def write_report(runs: Sequence[StoredRun], target: Path, film: bool = True) -> None:
    title = escape(", ".join(run.name for run in runs))
    results = [[name, *(run.summary.get(name, "") for run in runs)] for name in RESULTS]
    bests = [run.summary.get("best_validation") or {} for run in runs]
    measured = [name for name in BEST if any(name in best for best in bests)]
    results += [[f"best {name}", *(best.get(name, "") for best in bests)] for name in measured]
    settings = [run.config.public_values() for run in runs]
    rows = [[name, *(as_text(values.get(name, "")) for values in settings)] for name in settings[0]]
    unusual = [row for row in rows if set(row[1:]) != {as_text(getattr(Config, row[0], ""))}]
    driven = [run for run in runs if not run.config.offline]
    parts = [
        f"{HEAD}<title>{title}</title><h1>{title}</h1>",
        _table(runs, results),
        "<h2>Learning</h2>" + _chart(learning_curves(driven), "Learning curves") if driven else "",
        *(
            f"<h2>Copying the driver: {escape(run.name)}</h2>{_imitation(run)}"
            for run in runs
            if run.config.imitate
        ),
        *(
            f"<h2>Driving: {escape(run.name)}</h2>{_driving(run, film)}"
            for run in runs
            if VEHICLES.get(run.config.vehicle, Vehicle).is_car
            and not (run.config.reward == TAKEOVERS or run.config.imitate)
        ),
        "<h2>Settings that differ from the defaults</h2>" + _table(runs, unusual),
        f"<details><summary>All settings</summary>{_table(runs, rows)}</details></html>\n",
    ]
    write_atomically(target, "\n".join(parts))


def _imitation(run: StoredRun) -> str:
    best = run.summary.get("best_validation") or {}
    result = f"Held-out {SteeringErrors.in_words(best)}" if best else "Nothing was held out"
    return (
        f"<p>{escape(result)}. The policy has not driven, and a low error does not show that "
        "it can.</p>" + "".join(_chart(*figure) for figure in imitation_figures(run))
    )


def _driving(run: StoredRun, film: bool) -> str:
    parts = []
    try:
        drives = trajectories(run, load_map(run.config))
        parts.append(_chart(drives, "Training drives, and where they ended"))
        if film and observation_of(run.config).is_image:
            seconds = min(CLIP_SECONDS, run.config.episode_seconds)
            config = evaluation_config(run.directory.policy, {"episode_seconds": seconds})
            with tempfile.TemporaryDirectory() as folder:
                _, moments = drive_policy(config, 1, path := Path(folder, "clip.webp"))
                clip = path.read_bytes() if path.exists() else b""
            parts.append(_picture(clip, "webp", f"The best policy, with vehicle:={config.vehicle}"))
            if config.has_course and moments:
                above = one_drive(config, load_map(config), moments)
                parts.append(_chart(above, "That drive from above, with any obstacles in red"))
            if (decisions := [moment.decision for moment in moments]) and len(decisions[0].samples):
                caption = "Each action's value in that clip: the mean, and the range believed"
                parts.append(_chart(value_distributions(run, decisions), caption))
    except UserError as error:
        parts.append(f"<p>Not shown: {escape(str(error))}</p>")
    return "".join(parts)


def _chart(figure: Figure, caption: str) -> str:
    figure.savefig(data := io.BytesIO(), format="png", dpi=100)
    return _picture(data.getvalue(), "png", caption)


def _picture(data: bytes, kind: str, caption: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return (
        f'<figure><img src="{source}" alt="{caption}"><figcaption>{caption}</figcaption></figure>'
    )


def _table(runs: Sequence[StoredRun], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        texts = (str(round(cell, 3) if isinstance(cell, float) else cell) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    head = line("th", ["", *(run.name for run in runs)])
    return f"<table>{head}{''.join(line('td', row) for row in rows)}</table>"


def is_report(path: Path) -> bool:
    """Only an earlier report may be written over."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(HEAD)) == HEAD.encode()
