"""Reading the YAML that users write."""

from pathlib import Path

import yaml

from pga.utils.errors import PgaError
from pga.utils.files import read_text

MAX_BYTES = 1_000_000


def read_yaml(path: Path, what: str, advice: str = "") -> yaml.Node | None:
    """The file's nodes, which know their lines. Every scalar stays text, so `~` is a river."""
    # Tabs are common in files that people type, and YAML allows none in an indent.
    text = read_text(path, MAX_BYTES).expandtabs(4)
    try:
        return yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise PgaError(f"{path}:{line}: this is not valid YAML: {error.problem}{advice}") from None
    except yaml.YAMLError, RecursionError, OverflowError, ValueError:
        raise PgaError(f"{path}: this is not {what} in YAML") from None
