"""The same as `pga train`. Run it with --help to see every setting."""

import sys

from pga.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
