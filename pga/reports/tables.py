"""The same table as Markdown, CSV and LaTeX. Whatever a label holds, it stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from tabulate import tabulate

from pga.reports.groups import Estimate, Group, list_measures
from pga.utils.outputs import open_output, starts_with

HEADERS = ("runs", "measure", "mean", "95% t interval", "by seed", "gaps")


def open_report(out: Path, kind: str, names: Sequence[str]) -> AbstractContextManager[Path]:
    """`open_output` for the files `names`, which begin with the CSV table and the Markdown."""
    is_ours = starts_with(out / names[0], "runs,measure,seeds,mean,low,high,")
    with suppress(OSError):  # anything after the last picture is the user's
        is_ours &= (out / names[1]).read_bytes().endswith(b".png)\n")
    return open_output(out, kind, names, lambda _: [out / name for name in names if is_ours])


def format_markdown(groups: Sequence[Group], unstarted: Sequence[str]) -> str:
    never = f"\nNever started: {'; '.join(map(_markdown, unstarted))}\n" if unstarted else ""
    return format_markdown_table(HEADERS, _rows(groups)) + never


def format_latex(groups: Sequence[Group]) -> str:
    return format_latex_table(HEADERS, _rows(groups))


def format_markdown_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [[_markdown(cell) for cell in row] for row in rows]
    return tabulate(cells, headers, "github", disable_numparse=True) + "\n"


def format_latex_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Needs the booktabs package."""
    table = tabulate(list(rows), headers, "latex_booktabs", disable_numparse=True)
    for sign, command in {"|": r"\textbar{}", "±": r"$\pm$", "†": r"\dag{}"}.items():
        table = table.replace(sign, command)
    return table + "\n"


def format_csv(groups: Sequence[Group]) -> str:
    """Unrounded, with a column for each seed."""
    text, seeds = io.StringIO(), groups[0].seeds
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(
        [
            "runs",
            "measure",
            "seeds",
            "mean",
            "low",
            "high",
            *(f"seed {seed}" for seed in seeds),
            "gaps",
        ]
    )
    for group in groups:
        for measure in list_measures(groups):
            scores = group.scores(measure)
            mean, radius = Estimate.of([*scores.values()]) if scores else (None, None)
            interval = (
                ("", "") if mean is None or radius is None else (mean - radius, mean + radius)
            )
            figures = len(scores), mean, *interval, *map(scores.get, seeds)
            writer.writerow(
                [_no_formula(group.label), _no_formula(measure), *figures, group.gaps(measure)]
            )
    return text.getvalue()


def _rows(groups: Sequence[Group]) -> Iterator[list[str]]:
    for measure in list_measures(groups):
        style = ".2%" if measure.endswith("completion") else ".4f"
        for group in groups:
            scores = group.scores(measure)
            mean, radius = Estimate.of([*scores.values()]) if scores else (None, None)
            cells = (
                group.label,
                measure,
                "-" if mean is None else f"{mean:{style}}",
                "-" if radius is None else f"± {radius:{style}}",
                ", ".join(f"{seed}: {score:{style}}" for seed, score in scores.items()),
                group.gaps(measure),
            )
            yield [" ".join(cell.split()) for cell in cells]


def _markdown(text: str) -> str:
    # An underscore inside a word is safe, and settings are full of them.
    escaped = re.sub(r"[\\`*|\[\]~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return escaped.replace("&", "&amp;").replace("<", "&lt;")


def _no_formula(text: str) -> str:
    """A spreadsheet runs a cell that starts with one of these."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
