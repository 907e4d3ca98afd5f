"""Compares runs: groups them by what differs in their configs, and writes tables and curves."""

from collections.abc import Sequence
from pathlib import Path

from pga.reports.curves import plot_curves
from pga.reports.groups import group_runs
from pga.reports.runs import read_runs
from pga.reports.tables import format_csv, format_latex, format_markdown, open_report
from pga.utils.files import write_text

FILES = "report.csv", "report.md", "report.tex", "curves.png"


def write_report(directories: Sequence[Path], out: Path) -> str:
    """Gives the Markdown."""
    groups, unstarted = group_runs(*read_runs(directories))
    markdown = format_markdown(groups, unstarted)
    with open_report(out, "a report", FILES) as staging:
        write_text(staging / "report.md", f"{markdown}\n![Learning curves](curves.png)\n")
        write_text(staging / "report.csv", format_csv(groups))
        write_text(staging / "report.tex", format_latex(groups))
        plot_curves(groups, staging / "curves.png")
    return markdown
