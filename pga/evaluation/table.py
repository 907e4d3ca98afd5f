"""The table that an evaluation prints."""

from collections.abc import Mapping

from tabulate import tabulate

from pga.evaluation.scoring import Summary

REPAIRS = {
    "episodes": "episodes with a block",
    "decisions": "decisions",
    "weighed": "candidates for each",
    "unanswered": "left unanswered by the model",
    "extra_subtasks": "extra subtasks",
    "extra_ratio": "over the fewest",
}


def format_summary_table(summaries: Mapping[str, Summary]) -> str:
    """One column for each suite."""
    columns = [_column(summary) for summary in summaries.values()]
    labels = sorted({label for column in columns for label in column})
    rows = [[label[1], *(column.get(label, "-") for column in columns)] for label in labels]
    headers = ["", *(name.replace("/", "\n") for name in summaries)]
    return tabulate(rows, headers, disable_numparse=True, preserve_whitespace=True)


def format_percent(rate: float) -> str:
    """Never rounds up to 100% when something failed."""
    return "100%" if rate == 1 else f"{min(rate, 0.9999):.2%}"


def _column(summary: Summary) -> dict[tuple[int, str], str]:
    low, high = summary["completion_interval"]
    ratio = summary["path_ratio"]
    program_count, trained_count = summary.get("programs"), summary.get("programs_trained_on")
    cells = {
        "episodes": f"{summary['episodes']:,}",
        "programs": f"{program_count:,}" if program_count else "",
        "  trained on": "" if trained_count is None else f"{trained_count:,}",
        "completion": format_percent(summary["completion_rate"]),
        "  95% interval": f"{low:.2%} to {high:.2%}",
        "path ratio": "-" if ratio is None else f"{ratio:.4f}",
        "outcomes": "",
    } | {f"  {outcome}": f"{count:,}" for outcome, count in summary["outcomes"].items()}
    ranked = enumerate(cells.items())
    column = {(rank, label): text for rank, (label, text) in ranked if text or label == "outcomes"}
    for rank, key, title in ((100, "subtasks", "subtasks done"), (200, "queries", "queries right")):
        if summary[key]:
            column[rank, title] = ""
        for kind, tally in summary[key].items():
            column[rank + 1, f"  {kind}"] = f"{format_percent(tally['rate'])} of {tally['count']:,}"
    if repairs := summary.get("repairs"):
        column[300, "repairs"] = ""
        for rank, (key, label) in enumerate(REPAIRS.items(), 301):
            if (value := repairs[key]) or key == "episodes":
                column[rank, f"  {label}"] = (
                    f"{value:,.3f}" if isinstance(value, float) else f"{value:,}"
                )
    return column
