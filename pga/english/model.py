"""Has a language model write the program, and correct it. What it writes is only ever parsed."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

import yaml

from pga.core.vocabulary import Vocabulary
from pga.english.behaviour import can_issue_subtask
from pga.english.library import Behaviour, link_program
from pga.english.sentences import NotUnderstoodError
from pga.english.words import join_words, split_words
from pga.lang.program import Program
from pga.utils.endpoint import Endpoint, Message, extract_json
from pga.utils.errors import PgaError

CORRECTIONS, EXAMPLES, MAX_TOKENS = 3, 4, 4_000
LONG = 25  # words, from which an instruction is split into steps first
MAX_CHARACTERS = 20_000
LANGUAGE = """You translate an instruction into a program. Answer with the program alone.
It looks like Python, but has only these statements, one on each line:
a subtask; if/elif/else CONDITION:; while CONDITION:; repeat(N):; for x in [A, B]:;
def name(parameters):; and achieve(CONDITION), which makes a condition true.
A condition compares a count with a number, or is a predicate, and may use and, or, not.
There are no assignments and no arithmetic.
If you cannot tell what a phrase means, answer only with UNKNOWN: and that phrase."""
SPLIT = (
    "Split the instruction into its steps, in the order in which they are to be done. Keep each "
    'condition or loop together with all that it governs. Answer with JSON: {"steps": ["...", ...]}'
)
STEPS = {
    "type": "object",
    "properties": {"steps": {"type": "array", "items": {"type": "string"}}},
    "required": ["steps"],
    "additionalProperties": False,
}


class ModelTranslator:
    def __init__(
        self, endpoint: Endpoint, vocabulary: Vocabulary, behaviours: Sequence[Behaviour] = ()
    ) -> None:
        self.endpoint, self.vocabulary, self.behaviours = endpoint, vocabulary, behaviours

    def translate(self, text: str, failure: Callable[[Program], str] = lambda _: "") -> Program:
        """`failure` runs a program, and says what went wrong if anything did.

        Gives the last program that could be parsed, even if it failed.
        """
        if not text.strip() or len(text) > MAX_CHARACTERS:
            raise PgaError(
                f"an instruction for a model has from 1 to {MAX_CHARACTERS:,} characters"
            )
        steps = "".join(f"\n{number}. {step}" for number, step in enumerate(self._steps(text), 1))
        messages = [
            _said("system", self._briefing()),
            *self._examples(text),
            _said("user", text.strip() + (f"\n\nIts steps:{steps}" if steps else "")),
        ]
        program = None
        for _ in range(1 + CORRECTIONS):
            reply, problem = self.endpoint.request_reply(messages, MAX_TOKENS)
            unknown = split_words(reply.strip().removeprefix("UNKNOWN:").strip(" .\"'"))
            if (
                reply.strip().startswith("UNKNOWN:")
                and unknown
                and join_words(unknown) in join_words(split_words(text))
            ):
                raise NotUnderstoodError(
                    f"the model does not know {join_words(unknown)!r}", unknown
                )
            try:
                program = self._read_program(reply, problem)
            except PgaError as error:
                fault = f"It has faults:\n{str(error)[:1_000]}"
            else:
                if not (fault := failure(program)):
                    return program
                fault = f"Running it failed: {fault}"
            messages += (
                _said("assistant", reply[:MAX_CHARACTERS] or "(nothing)"),
                _said("user", f"{fault}\nWrite the whole program again."),
            )
        if program:
            return program
        message = f"the model gave no sound program in {1 + CORRECTIONS} tries. {fault}"
        raise NotUnderstoodError(message, split_words(text.strip(" .!?\n")))

    def _read_program(self, reply: str, problem: str) -> Program:
        blocks = re.findall(r"(?s)```[^\n]*\n(.*?)(?:```|\Z)", reply) or [reply]
        if problem or len(blocks) > 1:
            raise PgaError(problem or "the reply holds several blocks of code")
        program = link_program(blocks[0].lstrip("\n"), "program", self.vocabulary, self.behaviours)
        if not can_issue_subtask(program):
            raise PgaError("the program never reaches a subtask")
        return program

    def _steps(self, text: str) -> list[str]:
        """None for a short instruction, or if the model gives none."""
        if len(text.split()) < LONG:
            return []
        reply, _ = self.endpoint.request_reply(
            [_said("system", SPLIT), _said("user", text)], MAX_TOKENS, STEPS
        )
        match extract_json(reply):
            case {"steps": [*steps]}:
                return [step for step in steps if isinstance(step, str)]
        return []

    def _briefing(self) -> str:
        vocabulary = self.vocabulary
        parts = {
            "Subtasks": [
                f"{name}({', '.join(kinds)})" for name, kinds in vocabulary.subtasks.items()
            ],
            "Counts": [f"{name}[{', '.join(kinds)}]" for name, kinds in vocabulary.counts.items()],
            "Predicates": [
                f"{name}[...], true if {count}[...] > 0"
                for name, count in vocabulary.predicates.items()
            ],
            "Taught procedures": [
                f"{each.name}({', '.join(each.parameters)})"
                for each in self.behaviours
                if each.means
            ],
            **{f"Each {kind}": symbols for kind, symbols in vocabulary.symbols.items()},
        }
        return "\n".join(
            [LANGUAGE, *(f"{title}: {'; '.join(rows)}" for title, rows in parts.items() if rows)]
        )

    def _examples(self, text: str) -> list[Message]:
        """The taught behaviours and the world's own examples that read most like the text."""
        pairs = [(phrase, each.source) for each in self.behaviours for phrase in each.means]
        for path in self.vocabulary.directory.glob("examples.yaml"):
            pairs += yaml.safe_load(path.read_text(encoding="utf-8")).items()
        words = re.findall(r"\w+", text.lower())
        pairs.sort(
            key=lambda pair: SequenceMatcher(
                None, words, re.findall(r"\w+", pair[0].lower())
            ).ratio()
        )
        return [
            _said(role, part)
            for pair in pairs[-EXAMPLES:]
            for role, part in zip(("user", "assistant"), pair, strict=True)
        ]


def _said(role: str, content: str) -> Message:
    return {"role": role, "content": content}
