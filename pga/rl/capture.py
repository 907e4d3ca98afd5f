"""Runs a function of fixed buffers as a CUDA graph where it can, and as it is where it cannot."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

import torch

from pga.rl.tracing import Trace

# "check" traces the first calls as "capture" does, and reports the same blockers, on any device.
# "capture_untraced" is for code from torch.compile, whose kernels a trace does not see.
type CaptureMode = Literal["off", "check", "capture", "capture_untraced"]


class GraphRecorder:
    """Makes the `CapturedFunction`s of one learner, and collects why any of them runs uncaptured.

    Args:
        device: Where the functions compute.
        mode: Whether to capture them.

    Attributes:
        blockers: For each name of a function that runs uncaptured, the reason.
        graph_count: The number of graphs captured so far.
    """

    def __init__(self, device: torch.device, mode: CaptureMode = "off") -> None:
        self.device = device
        self.mode = mode
        self.blockers: dict[str, str] = {}
        self.graph_count = 0
        self._first_graphs: dict[torch.cuda.Stream, torch.cuda.CUDAGraph] = {}

    def wrap[Result](
        self, name: str, function: Callable[[], Result], concurrent: bool = False
    ) -> Callable[[], Result]:
        """Return a replacement for `function`.

        Args:
            name: For messages. Functions that run the same code share one.
            function: It reads and writes only tensors that keep their addresses.
            concurrent: Whether it may run while another graph runs on another stream.
        """
        return (
            function if self.mode == "off" else CapturedFunction(self, name, function, concurrent)
        )

    def record_graph[Result](
        self, function: Callable[[], Result]
    ) -> tuple[Callable[[], None], Result]:
        """Record the kernels of `function` on the current stream, without running them.

        Returns:
            A function that replays the kernels, and the tensors that each replay fills.
        """
        stream, graph = torch.cuda.current_stream(), torch.cuda.CUDAGraph()
        # Graphs on one stream never overlap, so their temporaries can share memory.
        pool = self._first_graphs[stream].pool() if stream in self._first_graphs else None
        graph.capture_begin(pool, capture_error_mode="thread_local")
        try:
            _set_sync_debug_mode("error")  # an actual wait would spoil the stream
            result = function()
        except BaseException:
            with suppress(RuntimeError), warnings.catch_warnings(action="ignore"):
                graph.capture_end()
            _reset_capture_state()
            raise
        finally:
            _set_sync_debug_mode("default")
        graph.capture_end()
        self._first_graphs.setdefault(stream, graph)
        return graph.replay, result


class CapturedFunction[Result]:
    """A function that becomes a graph at its third call.

    The first call initialises whatever is lazy, and the second is traced. The third is traced while
    it is recorded, and its graph is kept if the two traces agree. Every call has its full effect,
    so no state has to be restored after a warm-up. Call it on one stream, not the default one.
    """

    def __init__(
        self, recorder: GraphRecorder, name: str, function: Callable[[], Result], concurrent: bool
    ) -> None:
        self._recorder = recorder
        self._name = name
        self._function = function
        self._concurrent = concurrent
        self._call_count = 0
        self._previous_trace: Trace | None = None
        self._graph: tuple[Callable[[], None], Result] | None = None

    def __call__(self) -> Result:
        if self._graph:
            replay, result = self._graph
            replay()
            return result
        recorder = self._recorder
        self._call_count += 1
        if self._call_count == 1 or self._name in recorder.blockers:
            return self._function()
        if self._call_count == 2 or recorder.mode == "check":
            return self._run_traced()
        try:
            graph = recorder.record_graph(self._run_traced)
        except RuntimeError as error:
            recorder.blockers.setdefault(self._name, str(error).strip().partition("\n")[0])
        if self._name not in recorder.blockers:
            self._graph, self._previous_trace = graph, None
            recorder.graph_count += 1
        return self()

    def _run_traced(self) -> Result:
        recorder = self._recorder
        if recorder.mode == "capture_untraced":
            return self._function()
        with Trace(recorder.device, allow_random=not self._concurrent) as trace:
            result = self._function()
        previous, self._previous_trace = self._previous_trace, trace
        if blocker := trace.blocker or (previous and trace.find_difference(previous)):
            recorder.blockers.setdefault(self._name, blocker)
        return result


def _reset_capture_state() -> None:
    """After a spoilt capture, torch's random generator refuses to draw until one succeeds."""
    with suppress(RuntimeError):
        torch.zeros(1, device="cuda")  # consumes the pending error
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin(capture_error_mode="thread_local")
    torch.zeros(1, device="cuda")
    graph.capture_end()


def _set_sync_debug_mode(mode: str) -> None:
    with warnings.catch_warnings(action="ignore"):  # torch says that the mode is a prototype
        torch.cuda.set_sync_debug_mode(mode)
