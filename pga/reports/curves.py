"""Learning curves: each group's mean, with its seeds behind it."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from pga.reports.groups import Group
from pga.utils.files import open_atomic


def plot_curves(groups: Sequence[Group], path: Path) -> None:
    figure, (by_steps, by_time) = make_panels(groups, "valid completion", 2)
    for index, group in enumerate(groups):
        if not group.curves("steps"):
            continue
        label = textwrap.shorten(group.label, 140) + " (unconverged)" * group.unconverged
        for axes, key in ((by_steps, "steps"), (by_time, "seconds")):
            for curve in group.curves(key):
                axes.plot(*curve.T, color=get_line_style(index)["color"], alpha=0.3, linewidth=0.8)
            axes.plot(
                *group.mean_curve(key).T, label=label.replace("$", r"\$"), **get_line_style(index)
            )
    by_steps.set(xlabel="environment steps")
    by_time.set(xlabel="seconds of training")
    by_steps.xaxis.set_major_formatter(EngFormatter())
    save_figure(figure, path)


def make_panels(groups: Sequence[Group], measure: str, count: int) -> tuple[Figure, list[Axes]]:
    """They share an axis of percentages, and there is room for a legend below."""
    figure = Figure(figsize=(3 + 4 * count, 4 + 0.22 * len(groups)), layout="constrained")
    panels = list(figure.subplots(1, count, sharey=True, squeeze=False)[0])
    panels[0].set(ylabel=measure)
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    for axes in panels:
        axes.grid(alpha=0.3)
    return figure, panels


def get_line_style(index: int) -> dict[str, Any]:
    """Markers differ and are hollow, so that a line still shows where another lies on it."""
    line, marker = ("-", "--", ":")[index // 10 % 3], "o^v<>sxD+*"[index % 10]
    return {"color": f"C{index % 10}", "linestyle": line, "marker": marker, "fillstyle": "none"}


def save_figure(figure: Figure, path: Path) -> None:
    """With the first panel's lines as the legend."""
    lines, labels = figure.axes[0].get_legend_handles_labels()
    if lines:
        figure.legend(lines, labels, loc="outside lower center", frameon=False)
    with open_atomic(path) as file:
        figure.savefig(file, format="png", dpi=130)
