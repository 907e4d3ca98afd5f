"""An agent that works out its own goals from a whole instruction."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pga.core.arrays import Field, Ints, Spaces
from pga.core.instructed import add_instruction_fields, decode_instruction_indices
from pga.nets.end_to_end.encoders import ENCODERS, beside
from pga.nets.end_to_end.lexicon import Lexicon, Texts
from pga.nets.end_to_end.reader import Encoded, Reader
from pga.nets.end_to_end.ticks import plan_ticks
from pga.nets.modulated import ModulatedPolicy
from pga.nets.recurrent import Observation, RecurrentPolicy


class EndToEndPolicy(RecurrentPolicy):
    """An encoder reads the instruction, and a recurrent `Reader` turns it into a goal vector and a
    soft mark on the map, for the modular agent's own network to act on. All learn from reward.

    The reader ticks when an episode starts and when a subtask is done, as nothing else can change
    what is to be done next. Memory holds its state before and after its last tick, and that tick's
    cue, so an update can learn from a tick that came before its first step.
    """

    capture_blocker = "an end-to-end agent's shapes change at every call"

    def __init__(
        self,
        spaces: Spaces,
        encoder: str = "lstm",
        reader_width: int = 64,
        glimpses: int = 2,
        width: int = 128,
        depth: int = 3,
        channels: int = 3,
        radius: int = 4,
    ) -> None:
        if encoder not in ENCODERS:
            raise ValueError(f"encoder must be one of {', '.join(ENCODERS)}")
        if glimpses < 1 or reader_width < 1 or reader_width % 4:
            raise ValueError("sizes must be positive, and reader_width a multiple of 4")
        planes, side, _ = spaces.fields["map"].shape
        counts = planes - 1 + spaces.fields["inventory"].shape[0]
        reader = Reader(reader_width, counts, 3, glimpses, side)
        self.parts = [reader.size, sum(reader.cue_parts), reader.size]
        super().__init__(add_instruction_fields(spaces), memory_size=sum(self.parts))
        self.lexicon = Lexicon(reader_width)
        self.encoder = ENCODERS[encoder](reader_width)
        self.norm = nn.LayerNorm(reader_width, elementwise_affine=False)
        self.reader = reader
        own_goals = replace(spaces, fields=spaces.fields | {"goal": Field((2 * reader_width,), 1)})
        self.body = ModulatedPolicy(own_goals, width, depth, channels, radius)
        nn.init.normal_(self.body.goal.weight, std=0.05)

    @torch.no_grad()
    def read(self, texts: Texts) -> None:
        """Takes the instructions that observations will refer to, and encodes them for acting."""
        self.texts = texts
        self.encoded = self.encode(texts)

    def encode(self, texts: Texts) -> Encoded:
        vectors = self.lexicon(beside(texts.tokens, self.lexicon.vectors))
        vectors = self.norm(self.encoder(vectors, texts))
        return self.reader.prepare(vectors, texts)

    def forward(  # type: ignore[override]
        self, observation: Observation, memory: Tensor, starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        steps = {name: field.flatten(0, 1) for name, field in observation.items()}
        with torch.autocast(starts.device.type, enabled=False):  # its shapes change at every call
            states, current, memory = self._follow(steps, memory, starts)
            hidden, glimpse, _, x, y = states.split(self.reader.parts, dim=1)
            thoughts = torch.cat([hidden, glimpse], dim=1)
            goal, mark = self.body.goal(thoughts).relu(), (y[:, :, None] * x[:, None]).flatten(1)
        logits, values = self.body.decide(
            steps, goal.index_select(0, current), mark.index_select(0, current)
        )
        return logits.unflatten(0, starts.shape), values.view(starts.shape), memory

    def _follow(
        self, steps: Observation, memory: Tensor, starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The reader's states; which of them holds at each step, `[B * T]`; and the new memory."""

        def pick(tensor: Tensor, rows: Ints) -> Tensor:
            return tensor.index_select(0, beside(rows, tensor))

        numbers = decode_instruction_indices(steps["instruction"].cpu().numpy().astype(np.int64))
        fresh, horizon = starts.cpu().numpy(), starts.shape[1]
        plan = plan_ticks(fresh, steps["done"].cpu().numpy().reshape(fresh.shape) > 0)
        before, cue, after = memory.split(self.parts, dim=1)
        if torch.is_grad_enabled():
            used, numbers = np.unique(numbers, return_inverse=True)
            encoded = self.encode(self.texts.take(used))
            after = self.reader(before, cue, encoded, numbers[::horizon])
        else:
            encoded = self.encoded

        ticks, previous = [(before, cue, after)], functional.pad(after, (0, 0, 0, 1))
        for at, sources in plan.rounds:
            before, cue = pick(previous, sources), self._cue(steps, beside(at, memory))
            previous = self.reader(before, cue, encoded, numbers[at])
            ticks.append((before, cue, previous))
        parts = [torch.cat(each) for each in zip(*ticks, strict=True)]
        memory = torch.cat([pick(each, plan.current[:, -1]) for each in parts], dim=1)
        return parts[-1], beside(plan.current.ravel(), memory), memory

    def _cue(self, steps: Observation, at: Tensor) -> Tensor:
        """What the reader is told: the map pooled as perception pools it, and the other fields."""
        planes, inventory, position, done = (
            steps[name].index_select(0, at) for name in ("map", "inventory", "position", "done")
        )
        pooled = planes[:, :-1].flatten(2).sum(2, dtype=torch.float32)
        return torch.cat([pooled, inventory, position / self.body.side, done.clamp(max=3)], dim=1)

    def hidden_matrices(self) -> list[nn.Parameter]:
        inner = (*self.encoder.parameters(), *self.reader.parameters())
        return [*self.body.hidden_matrices(), *(each for each in inner if each.ndim == 2)]
