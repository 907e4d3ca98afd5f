"""The chooser that asks a language model, and holds it to the candidates."""

import json
from dataclasses import dataclass

from pga.repair.choosers import CheapestChooser, Decision
from pga.repair.reply_log import ReplyLog
from pga.utils.endpoint import Endpoint, extract_json

ASKS, MAX_TOKENS = 3, 2_000  # doubled at each attempt, since a model may reason before it answers
SHOWN = 20  # of the subtasks done, and of the program's lines on each side of the current one
ROLE = (
    "An agent is following a program, and one of its subtasks is blocked. Choose the candidate "
    'that is best done first. Answer with JSON alone: {"choice": "<one candidate, exactly>"}'
)
UNANSWERED = "the model named no candidate, so this is the cheapest"


@dataclass(frozen=True)
class ModelChooser:
    endpoint: Endpoint
    log: ReplyLog | None = None

    def choose(self, decision: Decision) -> int:
        names = [str(each.subtask) for each in decision.candidates]
        schema = {
            "type": "object",
            "properties": {"choice": {"type": "string", "enum": list(dict.fromkeys(names))}},
            "required": ["choice"],
            "additionalProperties": False,
        }
        messages = [
            {"role": "system", "content": ROLE},
            {"role": "user", "content": format_prompt(decision)},
        ]
        request_reply = self.log.request_reply if self.log else Endpoint.request_reply
        for attempt in range(ASKS):
            reply, problem = request_reply(self.endpoint, messages, MAX_TOKENS << attempt, schema)
            match extract_json(reply):
                case {"choice": choice} if choice in names:
                    return names.index(choice)
            messages += [
                {"role": "assistant", "content": reply[:500] or "(nothing)"},
                {"role": "user", "content": f"That is not one of {json.dumps(names)}. {ROLE}"},
            ]
        decision.note = f"{UNANSWERED}: {problem}" if problem else UNANSWERED
        return CheapestChooser().choose(decision)


def format_prompt(decision: Decision) -> str:
    first = max(0, decision.line - 1 - SHOWN)
    lines = enumerate(decision.program[first : decision.line + SHOWN], first + 1)
    parts = {
        "The program, with > at the current line; what follows that is left to do": [
            f"{'>' if number == decision.line else ' '} {line[:200]}" for number, line in lines
        ],
        "Subtasks done": decision.done()[-SHOWN:],
        "Recent actions": [", ".join(decision.recent())],
        "Last error": [decision.error],
        "Blocked": [decision.blocked],
        "Candidates": [
            f"{each.subtask}, to bring about {each.test}" for each in decision.candidates
        ],
    }
    return "\n\n".join(f"{title}:\n" + ("\n".join(rows) or "none") for title, rows in parts.items())
