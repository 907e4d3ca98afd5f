"""What the agent has been taught: a directory of program files, each with one procedure.

# means: stock up on {item}
def stock_up_on(item):
    ...
"""

import re
import textwrap
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pga.core.vocabulary import Vocabulary
from pga.lang import tree
from pga.lang.check import check_module
from pga.lang.faults import MAX_BYTES, Faults
from pga.lang.files import SUFFIX
from pga.lang.parse import parse_module
from pga.lang.program import Program, normalize_source, parse, read_programs
from pga.utils.errors import PgaError, format_suggestion
from pga.utils.files import read_text, report_write_errors, write_text
from pga.utils.locks import hold_lock

MEANS, RESCUES = "means", "rescues"


@dataclass(frozen=True)
class Behaviour:
    name: str
    parameters: tuple[str, ...]
    source: str
    origin: str  # its file, for messages

    @staticmethod
    def read(source: str, origin: str) -> Behaviour:
        source = textwrap.dedent(normalize_source(source)).strip() + "\n"
        module = _parsed(source, origin)
        if module.statements or len(module.procedures) != 1:
            raise PgaError(f"{origin}: a library's file holds one procedure, and nothing else")
        (procedure,) = module.procedures
        parameters = tuple(each.text for each in procedure.parameters)
        behaviour = Behaviour(procedure.name, parameters, source, origin)
        for phrase in (*behaviour.means, *behaviour.rescues):
            slots = sorted(each.strip() for each in re.findall(r"\{([^}]*)", phrase))
            if slots != sorted(parameters) or not re.sub(r"\{.*?}|\W", "", phrase):
                expected = "".join(f", and {{{each}}} once" for each in parameters)
                raise PgaError(f"{origin}: the phrase {phrase!r} must have some words{expected}")
        return behaviour

    @staticmethod
    def load(path: Path) -> Behaviour:
        return Behaviour.read(read_text(path, MAX_BYTES), str(path))

    @property
    def means(self) -> list[str]:
        """The phrases that it stands for."""
        return self.get_phrases(MEANS)

    @property
    def rescues(self) -> list[str]:
        """Instructions whose own program it replaces when that keeps failing."""
        return self.get_phrases(RESCUES)

    def has_phrases_of(self, other: Behaviour) -> bool:
        return (self.means, self.rescues) == (other.means, other.rescues)

    def renamed(self, name: str) -> Behaviour:
        return replace(
            self, name=name, source=self.source.replace(f"def {self.name}(", f"def {name}(")
        )

    def get_phrases(self, label: str) -> list[str]:
        found = re.findall(
            rf"^#[ \t]*{label}[ \t]*:(.*)", self.source, re.MULTILINE | re.IGNORECASE
        )
        return [phrase.strip(' \t.!?"') for phrase in found]


class BehaviourLibrary:
    def __init__(self, directory: Path) -> None:
        if directory.exists() and not directory.is_dir():
            raise PgaError(f"{directory}: a library is a directory")
        self.directory = directory

    def files(self) -> dict[str, Path]:
        paths = (
            path for path in sorted(self.directory.glob("[!.]*")) if path.suffix.lower() == SUFFIX
        )
        return {path.stem: path for path in paths}

    def file(self, name: str) -> Path:
        files = self.files()
        if not (path := files.get(name.removesuffix(SUFFIX))):
            raise PgaError(
                f"{self.directory} has no behaviour {name!r}{format_suggestion(name, files)}"
            )
        return path

    def behaviours(self) -> list[Behaviour]:
        found = []
        for name, path in self.files().items():
            found.append(Behaviour.load(path))
            if found[-1].name != name:
                raise PgaError(
                    f"{path}: the file must be named after its procedure, '{found[-1].name}'"
                )
        return found

    def add(self, behaviour: Behaviour) -> Path:
        """Store `behaviour` in a new file. One that has the same phrases moves to `replaced/`.

        The new one then takes its name, so that the procedures which call it follow.
        """
        with self._locked():
            stored, files = self.behaviours(), self.files()
            name = find_unused_name(behaviour.name, list(files))
            for old in stored:
                if old.has_phrases_of(behaviour):
                    if old.source == behaviour.renamed(old.name).source:
                        return files[old.name]
                    name, archive = old.name, self.directory / "replaced"
                    taken = [path.stem for path in archive.glob("*")]
                    write_text(
                        archive / f"{find_unused_name(name, taken)}{SUFFIX}",
                        read_text(files[name], MAX_BYTES),
                    )
            path = files.get(name, self.directory / f"{name}{SUFFIX}")
            write_text(path, behaviour.renamed(name).source)
            return path

    def remove(self, name: str) -> None:
        path = self.file(name)
        with self._locked(), report_write_errors(path):
            others = (each for each in self.files().values() if each != path)
            calling = re.compile(rf"^[^#\n]*\b{re.escape(path.stem)}\s*\(", re.MULTILINE)
            if users := [
                each.stem for each in others if calling.search(read_text(each, MAX_BYTES))
            ]:
                raise PgaError(
                    f"{path.stem} is called by {', '.join(users)}; remove or edit those first"
                )
            path.unlink()

    def _locked(self) -> AbstractContextManager[object]:
        return hold_lock(self.directory / ".lock", blocking=True)


def find_unused_name(name: str, taken: Sequence[str]) -> str:
    """Letter case is ignored, as some file systems ignore it."""
    lowered = {each.lower() for each in taken}
    names = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 3)))
    return next(each for each in names if each.lower() not in lowered)


def link_program(
    source: str, name: str, vocabulary: Vocabulary, behaviours: Sequence[Behaviour]
) -> Program:
    """Parses a program, and adds the procedures that it calls, so that it stands alone."""
    known, used = {each.name: each for each in behaviours}, dict[str, tree.Module]()
    if not known or len(source) > MAX_BYTES:
        return parse(source, name, vocabulary)
    module = _parsed(source, name)
    own, pending = {each.name for each in module.procedures}, _called(module)
    for called in pending:
        if called in known and called not in own and called not in used:
            used[called] = _parsed(known[called].source, known[called].origin)
            pending += _called(used[called])
    if not used:
        return parse(source, name, vocabulary)
    for called, alone in used.items():  # so that a fault is reported in the file that has it
        others = (each.procedures[0] for each in used.values() if each is not alone)
        faults, idle = Faults(known[called].origin), tree.Repeat(tree.Number(0), ())
        stubs = (replace(each, body=()) for each in others)
        check_module(tree.Module((*alone.procedures, *stubs), (idle,)), vocabulary, faults)
        faults.raise_any()
    entry = module.entry()
    start = [f"{entry.name}()\n"] if entry and entry.name not in ("", "run") else []
    parts = [
        textwrap.dedent(normalize_source(source)).rstrip() + "\n",
        *(known[each].source for each in used),
        *start,
    ]
    return parse("\n".join(parts), name, vocabulary)


def read_linked(path: Path, vocabulary: Vocabulary, library: Path | None) -> list[Program]:
    """Like `read_programs`, for programs that may call a library's procedures."""
    if library and not library.is_dir():
        raise PgaError(f"{library}: no such directory of behaviours")
    behaviours = BehaviourLibrary(library).behaviours() if library else []
    return read_programs(path, vocabulary, partial(link_program, behaviours=behaviours))


def _parsed(source: str, name: str) -> tree.Module:
    faults = Faults(name)
    module = parse_module(normalize_source(source), faults)
    faults.raise_any()
    return module


def _called(module: tree.Module) -> list[str]:
    blocks = (module.statements, *(each.body for each in module.procedures))
    return [
        call.name for block in blocks for call in tree.walk(block) if isinstance(call, tree.Call)
    ]
