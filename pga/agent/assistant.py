"""Carries out instructions in English: translates, runs with repair, asks when stuck, remembers.

After LEAP (Liu et al., 2025).
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from pga.agent.agent import Agent
from pga.core.world import Layout
from pga.english.behaviour import has_same_behaviour
from pga.english.guidance import Guide, decline_guidance, is_program_source
from pga.english.library import MEANS, RESCUES, Behaviour, BehaviourLibrary, link_program
from pga.english.model import ModelTranslator
from pga.english.sentences import NotUnderstoodError
from pga.english.teaching import generalise_phrase
from pga.english.translate import Translator
from pga.english.words import Words, join_words
from pga.evaluation.repairable import find_repairable_episodes
from pga.execution.episodes import Episode, Result
from pga.lang.program import Program
from pga.utils.endpoint import Endpoint
from pga.utils.errors import PgaError

ATTEMPTS = 3  # at a program, before it counts as failing
MAX_QUESTIONS = 8  # for one instruction
TRIAL_WORLDS = 5  # on all of which a behaviour has to pass, to be stored
ADVICE = "Reword it, or explain it at a terminal or in a --guidance file."
POINTING = {"it", "them", "that", "those", "these", "this", "there", "another", "same", "otherwise"}
POINTING |= {"both", "again", "rest", "repeat", "more", "other", "others", "instead"}


class Lesson(NamedTuple):
    phrase: Words
    behaviour: Behaviour
    call: str  # of it, as it was taught
    lasting: bool = True  # whether it holds in other sentences too


@dataclass
class Assistant:
    agent: Agent
    library: BehaviourLibrary | None = None
    guide: Guide = decline_guidance
    endpoint: Endpoint | None = None  # a language model, in place of the grammar
    frozen: bool = False  # the library is read but not added to
    seed: int = 0
    say: Callable[[str], object] = lambda _: None
    questions: list[str] = field(default_factory=list)  # the phrases that it has asked about
    guidance: dict[Words, str] = field(default_factory=dict)  # answers that outrank the library

    def request_answer(self, phrase: Words, trouble: str) -> str:
        return self.guidance.get(phrase) or self.guide(phrase, trouble)

    def do(self, text: str, world: Layout | None = None) -> Result:
        """Without a `world`, on a generated one that suits the program.

        Gives the last attempt, which may have failed. Raises `PgaError` if nothing could be run.
        """
        context = InstructionContext(self, world)
        try:
            return context.carry_out(text)
        finally:  # what was learned on the way is worth keeping whatever came of the rest
            for lesson in context.lessons if self.library and not self.frozen else ():
                self.keep(lesson, context)

    def keep(self, lesson: Lesson, context: InstructionContext) -> None:
        """Stores a behaviour if it passes on several generated worlds."""
        assert self.library
        behaviour, environment = lesson.behaviour, self.agent.environment
        stored = self.library.behaviours()
        if not lesson.lasting or POINTING & set(lesson.phrase):
            self.say(
                f"Not stored: {behaviour.name}, whose phrase depends on what was said before it."
            )
            return
        try:
            program = link_program(
                lesson.call, behaviour.name, environment.vocabulary, [*stored, behaviour]
            )
            episodes = find_repairable_episodes(environment, program)[:TRIAL_WORLDS]
        except PgaError as error:
            self.say(f"Not stored: {error}")
            return
        results = self.agent.evaluate(episodes, self.seed, repair=context.repairs).results
        if (passed := sum(result.completed for result in results)) < TRIAL_WORLDS:
            self.say(f"Not stored: {behaviour.name} passed on {passed} worlds, not {TRIAL_WORLDS}.")
        else:
            replaces = any(behaviour.has_phrases_of(each) for each in stored)
            note = " (the earlier version is in replaced/)" * replaces
            self.say(f"Stored:    {self.library.add(behaviour)}{note}")


class InstructionContext:
    """One instruction, with what has been learned on the way."""

    def __init__(self, assistant: Assistant, world: Layout | None) -> None:
        self.assistant, self.world = assistant, world
        self.environment = assistant.agent.environment
        self.repairs = bool(self.environment.vocabulary.needs)
        self.known = assistant.library.behaviours() if assistant.library else []
        self.lessons: list[Lesson] = []
        self.asked: set[Words] = set()
        self.outcomes: dict[str, Result | PgaError] = {}  # by the program's canonical text

    def translator(self) -> Translator:
        return Translator(self.environment.vocabulary, self.known)

    def carry_out(self, text: str) -> Result:
        program = self.understand(text)
        while self.apply_correction(program, MEANS):
            program = self.understand(text)
        if failure := self.failure(program):
            phrase = self.translator().grammar.words(text.strip(" .!?\n"))
            while (rescue := self.translator().rescue(phrase)) and self.apply_correction(
                rescue, RESCUES
            ):
                pass
            if rescue and not self.failure(rescue):
                program = rescue
            elif lesson := self.ask(phrase, f"It keeps failing: {failure}", RESCUES):
                program = link_program(
                    lesson.call, "the guidance", self.environment.vocabulary, self.known
                )
                self.failure(program)
        if isinstance(outcome := self.outcomes[program.canonical], PgaError):
            raise outcome
        return outcome

    def understand(self, text: str) -> Program:
        endpoint, vocabulary = self.assistant.endpoint, self.environment.vocabulary
        while True:
            try:
                if endpoint:
                    model = ModelTranslator(endpoint, vocabulary, self.known)
                    return model.translate(text, self.failure)
                return self.translator().translate(text)
            except NotUnderstoodError as error:
                if not self.ask(error.phrase, str(error), MEANS, error.lasting):
                    unanswered = f"No guidance says how to {join_words(error.phrase)!r}."
                    raise PgaError(f"{error}\n{unanswered} {ADVICE}") from None

    def ask(self, phrase: Words, trouble: str, label: str, lasting: bool = True) -> Lesson | None:
        """A faulty answer is asked for again, for as long as the next one differs."""
        if phrase in self.asked or len(self.asked) == MAX_QUESTIONS:
            return None
        self.asked.add(phrase)
        self.assistant.questions.append(join_words(phrase))
        program, answer = None, self.assistant.request_answer(phrase, trouble)
        while not program:
            if not answer.strip():
                return None
            try:
                program = self.explanation(answer)
            except PgaError as error:
                faulty, answer = answer, self.assistant.request_answer(phrase, str(error))
                if answer == faulty:
                    raise
        return self.learn(self.create_lesson(phrase, program, label)._replace(lasting=lasting))

    def apply_correction(self, program: Program, label: str) -> bool:
        """Relearn one behaviour of `program` that the guidance now explains differently, if any."""
        translator, called = self.translator(), {each.name for each in program.tree.procedures}
        confirmed, corrected = set[str](), list[tuple[Words, Behaviour, Program]]()
        for phrase, answer in self.assistant.guidance.items():
            match = translator.match_phrase(phrase, label)
            if not match or match[0].name not in called or not answer.strip():
                continue
            if has_same_behaviour(meant := self.explanation(answer), match[1]):
                confirmed.add(match[0].name)
            elif phrase not in self.asked:
                corrected.append((phrase, match[0], meant))
        for phrase, stored, meant in corrected[:1]:
            self.asked.add(phrase)
            lesson = self.create_lesson(phrase, meant, label)
            # If the stored one is still right for another item, this is an exception to it.
            if stored.name in confirmed or not lesson.behaviour.has_phrases_of(stored):
                lesson = self.create_lesson(phrase, meant, label, literal=True)
            self.learn(lesson)
        return bool(corrected)

    def create_lesson(
        self, phrase: Words, program: Program, label: str, literal: bool = False
    ) -> Lesson:
        grammar, taken = self.translator().grammar, [each.name for each in self.known]
        return Lesson(phrase, *generalise_phrase(phrase, program, grammar, label, taken, literal))

    def learn(self, lesson: Lesson) -> Lesson:
        """Add `lesson`. It takes the name of a behaviour with its phrases, and so its callers."""
        for old in [each for each in self.known if each.has_phrases_of(lesson.behaviour)]:
            self.known.remove(old)
            call = old.name + lesson.call.removeprefix(lesson.behaviour.name)
            lesson = lesson._replace(behaviour=lesson.behaviour.renamed(old.name), call=call)
        self.known.append(lesson.behaviour)
        self.lessons.append(lesson)
        return lesson

    def explanation(self, answer: str) -> Program:
        if is_program_source(answer):
            return link_program(answer, "the guidance", self.environment.vocabulary, self.known)
        return self.understand(answer)

    def failure(self, program: Program) -> str:
        """Runs it, up to `ATTEMPTS` times. Says how the last went wrong, if it did."""
        if program.canonical not in self.outcomes:
            self.outcomes[program.canonical] = self._attempted(program)
        outcome = self.outcomes[program.canonical]
        if isinstance(outcome, PgaError):
            return str(outcome)
        return "" if outcome.completed else outcome.verdict

    def _attempted(self, program: Program) -> Result | PgaError:
        """Of generated worlds, it keeps the one that shows the most of the program."""
        try:
            generated = [] if self.world else find_repairable_episodes(self.environment, program)
        except PgaError as error:
            return error
        worlds = [self.world] if self.world else [each.world for each in generated]
        episodes = [Episode("instruction", program, world, "the world") for world in worlds]
        agent, seed = self.assistant.agent, self.assistant.seed
        for attempt in range(ATTEMPTS):
            results = agent.evaluate(episodes, seed + attempt, repair=self.repairs).results
            best = max(results, key=lambda each: (each.completed, len(set(each.issued))))
            if best.completed:
                break
        return best
