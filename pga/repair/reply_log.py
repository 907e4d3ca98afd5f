"""Keeps a model's replies on disk, so that a repeated evaluation does not request them again."""

import hashlib
import json
from collections import defaultdict, deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from pga.utils.endpoint import Endpoint, Message, Reply
from pga.utils.files import report_read_errors, report_write_errors


class ReplyLog:
    """Each stored reply is used once, since a model may answer equal requests differently."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stored: dict[str, deque[Reply]] = defaultdict(deque)
        with report_read_errors(path):
            for line in path.read_bytes().splitlines() if path.exists() else ():
                with suppress(ValueError):  # a killed process leaves a partial line
                    key, text, problem = json.loads(line)
                    self._stored[key].append(Reply(text, problem))

    def request_reply(
        self, endpoint: Endpoint, messages: list[Message], max_tokens: int, schema: Any
    ) -> Reply:
        """Return the next stored reply to this request, or request one and store it."""
        request = json.dumps([endpoint.model, messages, max_tokens, schema])
        key = hashlib.sha256(request.encode()).hexdigest()
        if self._stored[key]:
            return self._stored[key].popleft()
        reply = endpoint.request_reply(messages, max_tokens, schema)
        with report_write_errors(self.path), self.path.open("a") as file:
            file.write(f"\n{json.dumps([key, *reply])}")
        return reply
