"""The paper's comparison: its table with our figures beside it, the ablations, and their plots."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pga.agent.comparison import ABLATIONS, AGENTS
from pga.reports.breakdowns import plot_lengths, plot_noise
from pga.reports.curves import plot_curves
from pga.reports.groups import Estimate, Group, group_runs
from pga.reports.runs import read_runs
from pga.reports.tables import format_csv, format_latex_table, format_markdown_table, open_report
from pga.utils.errors import PgaError
from pga.utils.files import write_text


class Published(NamedTuple):
    instruction: str
    method: str
    test: float
    test_complex: float


# Table 1 of Sun, Wu and Lim (ICLR 2020), in percent.
PAPER = {
    "lstm-english": Published("English", "Seq-LSTM", 54.9, 32.4),
    "transformer-english": Published("English", "Transformer", 52.5, 38.2),
    "lstm": Published("program", "Seq-LSTM", 56.7, 38.8),
    "tree-rnn": Published("program", "Tree-RNN", 50.1, 42.2),
    "transformer": Published("program", "Transformer", 49.4, 40.9),
    "concat": Published("program", "modular, goal concatenated", 88.6, 85.2),
    "modular": Published("program", "modular, learned modulation", 94.0, 91.8),
}
TEST, COMPLEX, SHORT = (f"{split} completion" for split in ("test", "test-complex", "test-short"))
LEGEND = (
    "Completion in percent: the mean over seeds, with its 95% t interval. The gap is the share of "
    "`test` completion that is lost on `test-complex`. Minutes are of training, for one run. "
    "† Unconverged: `valid` completion still rose in the last quarter of the steps."
)
PLOTS = {
    "curves": "Learning curves",
    "lengths": "Completion against program length and control flows",
    "noise": "Completion against perception noise",
    "ablations": "Learning curves of the ablations",
}


def write_comparison(directory: Path, out: Path) -> str:
    """Gives the Markdown of the tables."""
    if not (directory / AGENTS).is_dir():
        raise PgaError(f"{directory}: this holds no comparison; `pga reproduce DIR` makes one")
    names = [f"comparison.{suffix}" for suffix in ("csv", "md", "tex")]
    with open_report(out, "a comparison", [*names, *(f"{name}.png" for name in PLOTS)]) as staging:
        return _write_files(directory, staging)


def _write_files(directory: Path, out: Path) -> str:
    agents, unstarted = _read(directory / AGENTS)
    tables = {f"Agents, at {_steps(agents):,} steps": _agents_table(agents)}
    plot_curves(agents, out / "curves.png")
    plot_lengths(agents, out / "lengths.png")
    plot_noise(agents, out / "noise.png")
    ablations: list[Group] = []
    if any((directory / ABLATIONS).glob("*/status.json")):
        ablations, more = _read(directory / ABLATIONS)
        unstarted += more
        tables[f"Ablations, at {_steps(ablations):,} steps"] = _ablations_table(ablations)
        plot_curves(ablations, out / "ablations.png")

    parts = [f"## {title}\n\n{format_markdown_table(*table)}" for title, table in tables.items()]
    absent = [(each.label, each.gaps(TEST)) for each in (*agents, *ablations) if each.gaps(TEST)]
    if absent := absent + [(name, "never started") for name in unstarted]:
        parts.append(f"## Left out\n\n{format_markdown_table(('runs', 'why'), absent)}")
    markdown = "\n".join([*parts, f"{LEGEND}\n"])
    drawn = (name for name in PLOTS if ablations or name != "ablations")
    pictures = "".join(f"\n![{PLOTS[name]}]({name}.png)\n" for name in drawn)
    write_text(out / "comparison.md", markdown + pictures)
    write_text(
        out / "comparison.tex", "\n".join(format_latex_table(*each) for each in tables.values())
    )
    named = [replace(each, label=f"{each.label} ({ABLATIONS})") for each in ablations]
    write_text(out / "comparison.csv", format_csv([*agents, *named]))
    return markdown


def _read(sweep: Path) -> tuple[list[Group], list[str]]:
    """One group for each agent, named after it and in the paper's order."""
    groups, unstarted = group_runs(*read_runs([sweep]))
    named = {str(group.runs[0].settings["agent"]): group for group in groups}
    if len(named) < len(groups) or len({_steps([group]) for group in groups}) > 1:
        raise PgaError(
            f"{sweep}: its runs differ in more than their agent and seed, so they cannot share a "
            "table. Give each set of overrides its own directory, or use `pga report`."
        )
    order = [name for name in PAPER if name in named] + sorted(named.keys() - PAPER.keys())
    return [replace(named[name], label=name) for name in order], unstarted


def _steps(groups: Sequence[Group]) -> int:
    return int(groups[0].runs[0].settings["total_steps"])


def _agents_table(groups: Iterable[Group]) -> tuple[Sequence[str], list[Sequence[str]]]:
    ours = "test", "test-complex", "gap", "test-short", "minutes"
    rows: list[Sequence[str]] = []
    for group in groups:
        if paper := PAPER.get(group.label):
            gap = 100 * (1 - paper.test_complex / paper.test)
            theirs = (f"{figure:.1f}" for figure in (paper.test, paper.test_complex, gap))
            figures = *_completions(group), _mean(group.scores(SHORT).values()), _minutes(group)
            rows.append((paper.instruction, paper.method, _name(group), *figures, *theirs))
    return ("instruction", "method", "agent", *ours, *(f"paper {each}" for each in ours[:3])), rows


def _ablations_table(groups: Iterable[Group]) -> tuple[Sequence[str], list[Sequence[str]]]:
    rows: list[Sequence[str]] = []
    for group in groups:
        ratios = group.scores("test path ratio").values()
        ratio = f"{fmean(ratios):.3f}" if ratios else "-"
        rows.append((_name(group), *_completions(group), ratio, _minutes(group)))
    return ("agent", "test", "test-complex", "gap", "path ratio", "minutes"), rows


def _name(group: Group) -> str:
    return group.label + " †" * group.unconverged


def _completions(group: Group) -> tuple[str, str, str]:
    test, complex_ = group.scores(TEST).values(), group.scores(COMPLEX).values()
    gap = f"{100 * (1 - fmean(complex_) / fmean(test)):z.1f}" if complex_ and any(test) else "-"
    return _mean(test), _mean(complex_), gap


def _mean(shares: Iterable[float]) -> str:
    if not (percents := [100 * share for share in shares]):
        return "-"
    mean, radius = Estimate.of(percents)
    digits = 2 if mean > 99 else 1
    return f"{mean:.{digits}f}" + ("" if radius is None else f" ± {radius:.{digits}f}")


def _minutes(group: Group) -> str:
    return f"{group.mean_curve('seconds')[-1, 0] / 60:.1f}" if group.curves("seconds") else "-"
