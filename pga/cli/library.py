"""`pga library`."""

import argparse

from pga.cli.options import add_library
from pga.english.library import Behaviour, BehaviourLibrary
from pga.lang.faults import MAX_BYTES
from pga.utils.errors import PgaError
from pga.utils.files import read_text


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga library", description="List, show or remove the behaviours that the agent was taught."
    )
    parser.add_argument("action", nargs="?", default="list", choices=("list", "show", "remove"))
    parser.add_argument("name", nargs="?", help="of a behaviour, to show or remove")
    add_library(parser)
    options = parser.parse_intermixed_args(arguments)
    if (options.action == "list") == bool(options.name):
        parser.error("show and remove take a name, and list takes none")

    library = BehaviourLibrary(options.library)
    if options.action == "show":
        print(read_text(library.file(options.name), MAX_BYTES).rstrip())
    elif options.action == "remove":
        library.remove(options.name)
        print(f"Removed {options.name}")
    elif not library.files():
        print(f"{library.directory} has no behaviours")
    for path in library.files().values() if options.action == "list" else ():
        try:
            each = Behaviour.load(path)
        except PgaError as error:  # the others can still be listed
            print(error)
            continue
        phrases = [*map(repr, each.means), *(f"when {phrase!r} fails" for phrase in each.rescues)]
        print(f"{each.name}({', '.join(each.parameters)})  {'; '.join(phrases)}".rstrip())
