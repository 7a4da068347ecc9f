"""`dqn-driver report`: one HTML page about one run or several."""

import argparse
from pathlib import Path

from dqn_driver.core.files import refuse_existing
from dqn_driver.training.reporting.charts import learning_curves
from dqn_driver.training.reporting.map_plot import save_figure
from dqn_driver.training.reporting.report import is_report, write_report
from dqn_driver.training.reporting.runs import StoredRun


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN_DIR")
    parser.add_argument(
        "--output",
        "-o",
        type=Path,
        help="default: RUN_DIR/report.html, or ./report.html for several runs",
    )
    parser.add_argument(
        "--curves", type=Path, metavar="PICTURE", help="also save the learning curves"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    runs = [StoredRun(path) for path in arguments.runs]
    target = arguments.output or (
        runs[0].directory.report if len(runs) == 1 else Path("report.html")
    )
    if not is_report(target):
        refuse_existing(target)
    if arguments.curves:
        save_figure(learning_curves(runs), arguments.curves)
    write_report(runs, target)
    print(f"Wrote {target}")
