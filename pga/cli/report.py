"""`pga report`."""

import argparse

from pga.utils.files import expand_user_path
lazy from pga.reports import write_report


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga report", description="Tables and learning curves for runs and sweeps."
    )
    parser.add_argument(
        "directories",
        nargs="+",
        type=expand_user_path,
        metavar="DIR",
        help="of runs, sweeps or evaluations",
    )
    parser.add_argument(
        "--out",
        type=expand_user_path,
        help="the directory to write to (default: report/ in the first DIR)",
    )
    options = parser.parse_args(arguments)

    directories = options.directories
    out = options.out or directories[0] / "report"
    print(write_report(directories, out))
    print(f"Written to {out}: report.md, report.csv, report.tex and curves.png")
