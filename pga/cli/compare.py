"""`pga compare`."""

import argparse

from pga.utils.files import expand_user_path
lazy from pga.reports.comparison import write_comparison


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga compare", description="The paper's table and plots, from `pga reproduce`'s directory."
    )
    parser.add_argument("directory", type=expand_user_path, metavar="DIR")
    parser.add_argument(
        "--out", type=expand_user_path, help="the directory to write to (default: report/ in DIR)"
    )
    options = parser.parse_args(arguments)

    out = options.out or options.directory / "report"
    print(write_comparison(options.directory, out))
    print(f"Written to {out}: comparison.md and its plots, comparison.tex and comparison.csv")
