"""`pga check`. It imports no torch, nor by default numba, so it suits an editor's save hook."""

import argparse

from pga.cli.options import load_selected_vocabulary
from pga.english.library import read_linked
from pga.utils.errors import PgaError
from pga.utils.files import expand_user_path


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga check", description="Report every fault in program files."
    )
    parser.add_argument(
        "files",
        nargs="+",
        type=expand_user_path,
        metavar="FILE",
        help="a program, or a directory of them",
    )
    parser.add_argument("--print", action="store_true", help="print each program in canonical form")
    parser.add_argument("--env", help="the world that they are for (default: mining)")
    parser.add_argument(
        "--library", type=expand_user_path, metavar="DIR", help="behaviours that they call"
    )
    options = parser.parse_args(arguments)

    vocabulary = load_selected_vocabulary(options)
    faults = []
    for path in options.files:
        try:
            for program in read_linked(path, vocabulary, options.library):
                print(program.canonical.rstrip() if options.print else f"{program.name}: ok")
        except PgaError as error:
            faults.append(str(error))
    if faults:
        raise PgaError("\n".join(faults))
