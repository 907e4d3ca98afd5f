"""A program that has been parsed and checked, and the ways to get one."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pga.core.vocabulary import Vocabulary, load_vocabulary
from pga.lang.check import check_module
from pga.lang.compile import Code, compile_module
from pga.lang.faults import MAX_BYTES, Faults
from pga.lang.files import LIST_SUFFIX, find_program_files
from pga.lang.parse import parse_module
from pga.lang.printer import print_module
from pga.lang.tree import Module, SourceLocation
from pga.utils.errors import PgaError
from pga.utils.files import expand_user_path, read_text
from pga.utils.records import read_records


@dataclass(frozen=True, eq=False)
class Program:
    """A checked program. `parse` makes one.

    Attributes:
        name: Identifies it in messages and in episode ids.
        source: Its text.
        vocabulary: That of the world it was checked for.
    """

    name: str
    source: str
    vocabulary: Vocabulary = field(repr=False)

    @staticmethod
    def create(name: str, source: str, vocabulary: Vocabulary, **known: object) -> Program:
        """Return a sound program, given the values of any of its cached properties."""
        program = Program(name, source, vocabulary)
        vars(program).update(known)
        return program

    def rename(self, name: str) -> Program:
        """Return the same program under `name`."""
        return Program.create(name, self.source, self.vocabulary, tree=self.tree)

    @cached_property
    def tree(self) -> Module:
        return parse_module(normalize_source(self.source), Faults(self.name))

    @cached_property
    def canonical(self) -> str:
        return print_module(self.tree, self.vocabulary)

    @cached_property
    def code(self) -> Code:
        return compile_module(self.tree, self.vocabulary)

    @cached_property
    def lines(self) -> list[str]:
        """The source, so that `lines[n - 1]` is the line that faults and traces call n."""
        return normalize_source(self.source).rstrip().split("\n")


def parse(source: str, name: str = "<program>", vocabulary: Vocabulary | None = None) -> Program:
    """Parses and checks a program. Raises `ProgramError`, which lists every fault found."""
    vocabulary = vocabulary or load_vocabulary()
    faults = Faults(name)
    if len(source.encode(errors="replace")) > MAX_BYTES:
        faults.give_up(
            SourceLocation(1, 1), f"the program is larger than the limit of {MAX_BYTES:,} bytes"
        )
    module = parse_module(normalize_source(source), faults)
    check_module(module, vocabulary, faults)
    faults.raise_any()
    return Program.create(name, source, vocabulary, tree=module)


def digest_programs(programs: Sequence[Program]) -> str:
    """Return a digest that changes when any of `programs` comes to mean something else."""
    return hashlib.sha256("\0".join(program.canonical for program in programs).encode()).hexdigest()


def build_program(module: Module, vocabulary: Vocabulary) -> Program:
    """From a tree that is known to be sound, so that there is nothing to parse or check."""
    return Program.create("<program>", print_module(module, vocabulary), vocabulary, tree=module)


def read_program(path: str | Path, vocabulary: Vocabulary | None = None) -> Program:
    return parse(read_text(expand_user_path(path), MAX_BYTES), str(path), vocabulary)


def read_programs(
    path: Path, vocabulary: Vocabulary | None = None, parse: Callable[..., Program] = parse
) -> list[Program]:
    """Every program in a file or directory. Raises one error with the faults of them all."""
    programs, faults = [], []
    for file in find_program_files(path):
        try:
            sources = list(_read_sources(file, prefix=f"{file}/" if file != path else ""))
        except PgaError as error:
            faults.append(str(error))
            continue
        for origin, name, source in sources:
            try:
                programs.append(parse(source, origin, vocabulary).rename(name))
            except PgaError as error:
                faults.append(str(error))
    if faults:
        raise PgaError("\n".join(faults))
    return programs


def _read_sources(file: Path, prefix: str) -> Iterator[tuple[str, str, str]]:
    """Yield where each program of `file` is, its name and its text. Ids get `prefix`."""
    if file.suffix.lower() != LIST_SUFFIX:
        yield str(file), str(file), read_text(file, MAX_BYTES)
        return
    seen = set()
    for origin, record in read_records(file, ("id", "program")):
        if "world" not in record or record["program"] not in seen:  # episodes repeat programs
            seen.add(record["program"])
            yield f"{origin}: program", prefix + record["id"], record["program"]


def normalize_source(source: str) -> str:
    return source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
