"""`pga describe`."""

import argparse

from pga.utils.files import expand_user_path
lazy from pga.lang.english import describe
lazy from pga.lang.program import read_program


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga describe", description="Word a program as an English instruction."
    )
    parser.add_argument("file", type=expand_user_path, metavar="FILE")
    parser.add_argument(
        "--seed", type=int, default=0, help="decides the wording; evaluation uses 0, the default"
    )
    options = parser.parse_args(arguments)

    print(describe(read_program(options.file), options.seed))
