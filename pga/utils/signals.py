"""Holds back the signals that would end a run until it has saved."""

import signal
import threading
from typing import Any, Self

# Ctrl-C, `kill` and `scancel`, and the two that Slurm sends before it pre-empts a job.
NAMES = ("SIGINT", "SIGTERM", "SIGUSR1", "SIGUSR2")


class HeldSignals:
    def __init__(self) -> None:
        self.pending: list[int] = []
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name) for name in NAMES if hasattr(signal, name)):
                self._handlers[number] = signal.signal(
                    number, lambda got, _: self.pending.append(got)
                )
        return self

    def __exit__(self, *_: object) -> None:
        """Hands each signal to whoever had it before: Python, the system, or submitit."""
        for number, handler in self._handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)
        while self.pending:
            signal.raise_signal(self.pending.pop(0))

    def deliver(self) -> None:
        """Returns only if the earlier handlers let the run go on."""
        self.__exit__()
        self.__enter__()
