"""The same as `pga eval`. Run it with --help to see every setting."""

import sys

from pga.cli import main

if __name__ == "__main__":
    sys.exit(main(["eval", *sys.argv[1:]]))
