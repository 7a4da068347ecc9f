"""One self-contained HTML page about one run or several."""

import base64
import io
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from dqn_driver.config import Config
from dqn_driver.config.fields import as_text
from dqn_driver.errors import UserError
from dqn_driver.policy.actor import Decision
from dqn_driver.policy.file import Policy
from dqn_driver.policy.pilot import Pilot
from dqn_driver.reporting.charts import learning_curves, trajectories, value_distributions
from dqn_driver.reporting.runs import StoredRun
from dqn_driver.reporting.video import Video, filming
from dqn_driver.sim.drives import drive_episodes
from dqn_driver.sim.simulator import Simulator, Split
from dqn_driver.task.maps import load_map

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
BEST = ("completion", "mean_reward", "steering_change")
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


def report_page(runs: Sequence[StoredRun]) -> str:
    title = escape(", ".join(run.name for run in runs))
    results = [[name, *(run.summary.get(name, "") for run in runs)] for name in RESULTS]
    bests = [run.summary.get("best_validation") or {} for run in runs]
    results += [[f"best {name}", *(best.get(name, "") for best in bests)] for name in BEST]
    settings = [asdict(run.config) for run in runs]
    rows = [[name, *(as_text(values[name]) for values in settings)] for name in settings[0]]
    unusual = [row for row in rows if set(row[1:]) != {as_text(getattr(Config, row[0]))}]
    parts = [
        f"{HEAD}<title>{title}</title><h1>{title}</h1>",
        _table(runs, results),
        "<h2>Learning</h2>" + _chart(learning_curves(runs), "Learning curves"),
        *(
            f"<h2>Driving: {escape(run.name)}</h2>{_driving(run)}"
            for run in runs
            if run.config.vehicle != "gymnasium"
        ),
        "<h2>Settings that differ from the defaults</h2>" + _table(runs, unusual),
        f"<details><summary>All settings</summary>{_table(runs, rows)}</details></html>\n",
    ]
    return "\n".join(parts)


def _driving(run: StoredRun) -> str:
    parts = []
    try:
        # A bag that was only imitated has no places.
        if not run.config.imitate:
            parts.append(
                _chart(
                    trajectories(run, load_map(run.config)), "Training drives, and where they ended"
                )
            )
        if not run.config.vector_size:
            clip, decisions = _clip(run)
            parts.append(_picture(clip, "webp", "The best policy, in the built-in simulator"))
            if len(decisions[0].samples):
                caption = "Each action's value in that clip: the mean, and the range believed"
                parts.append(_chart(value_distributions(run, decisions), caption))
    except UserError as error:
        parts.append(f"<p>Not shown: {escape(str(error))}</p>")
    return "".join(parts)


def _clip(run: StoredRun) -> tuple[bytes, list[Decision]]:
    policy = Policy.load(run.directory.policy)
    config = replace(run.config, episode_seconds=min(CLIP_SECONDS, run.config.episode_seconds))
    with tempfile.TemporaryDirectory() as folder:
        video = Video(path := Path(folder, "clip.webp"), config.period)
        decisions: list[Decision] = []
        driver = filming(Pilot(policy.settings, policy.network()), video, decisions.append)
        next(drive_episodes(Simulator(config), driver, Split.EVALUATION, 0, [0]))
        video.close()
        return path.read_bytes() if path.exists() else b"", decisions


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
        texts = (str(round(cell, 2) if isinstance(cell, float) else cell) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    head = line("th", ["", *(run.name for run in runs)])
    return f"<table>{head}{''.join(line('td', row) for row in rows)}</table>"


def is_report(path: Path) -> bool:
    """Only an earlier report may be written over."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(HEAD)) == HEAD.encode()
