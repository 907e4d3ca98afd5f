"""`pga translate`."""

import argparse
import sys
from pathlib import Path

from pga.cli.options import add_endpoint, add_library, create_endpoint, load_selected_vocabulary
from pga.english.library import BehaviourLibrary
from pga.english.model import ModelTranslator
from pga.english.translate import MAX_CHARACTERS, Translator
from pga.utils.files import expand_user_path, read_text, report_read_errors


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga translate", description="Print the program for an instruction in English."
    )
    parser.add_argument("file", metavar="FILE", help="the instruction; - for standard input")
    parser.add_argument("--env", help="the world that it is for (default: mining)")
    add_library(parser)
    add_endpoint(parser)
    options = parser.parse_args(arguments)

    vocabulary = load_selected_vocabulary(options)
    endpoint, behaviours = create_endpoint(options), BehaviourLibrary(options.library).behaviours()
    if options.file == "-":
        with report_read_errors(Path("standard input")):
            text = sys.stdin.read(MAX_CHARACTERS + 1)
    else:
        text = read_text(expand_user_path(options.file), 4 * MAX_CHARACTERS)
    translator = (
        ModelTranslator(endpoint, vocabulary, behaviours)
        if endpoint
        else Translator(vocabulary, behaviours)
    )
    print(translator.translate(text).source.rstrip())
