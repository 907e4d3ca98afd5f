import sys

from pga.cli import main

sys.exit(main())
