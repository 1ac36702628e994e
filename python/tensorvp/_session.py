"""One machine that stays up, for many launches."""

import os
import weakref
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self, Unpack

from ._options import File, LaunchOptions, LoadOptions, SessionOptions, arguments_of
from ._progress import Progress
from ._result import Result, result_of
from ._run import wants_timeline
from ._torch import is_module
from ._worker import Worker
from ._workloads import Inputs, Staged, Workload, inputs_for, staged

# The command line wants a workload, also where a request has no use for one.
_NO_WORKLOAD = ["run", "none"]
_MOST_SHAPES_KEPT = 8


class Session:
    """One simulated machine, in a process of its own. Use it in a `with` block, or close it.

    The keywords say what the machine is: `platform`, `set`, `slice`, `twist`, `check_memory`, and
    the `faults` of chips and links. Threads may share a session, and then take turns.
    """

    __module__ = "tensorvp"

    def __init__(self, platform: File | None = None, **options: Unpack[SessionOptions]) -> None:
        chosen = {"platform": platform, **options}
        known = {"platform", *SessionOptions.__annotations__}
        self._arguments = arguments_of("Session()", chosen, known)
        self._unused: deque[int] = deque()  # executables that the next load drops
        self._worker = Worker()
        try:
            words = _NO_WORKLOAD + self._arguments
            self._worker.request({"do": "open", "arguments": words, "folder": os.getcwd()}, {})
        except BaseException:
            self.close()
            raise

    def load(
        self, workload: Workload, inputs: object = None, **options: Unpack[LoadOptions]
    ) -> "Program":
        """Compiles a workload. `inputs` settle its shapes, and stand in for any a launch lacks.

        The keywords are `precision`, `dims`, `parallel`, `dump_tensors`, `seed` and `timing_only`.
        A PyTorch module without `inputs` is compiled at its first launch.
        """
        return Program(self, workload, inputs, options)

    def close(self) -> None:
        """Ends the process, and any launch that another thread waits for. Results stay valid."""
        self._worker.close()

    @property
    def closed(self) -> bool:
        return self._worker.is_closed

    @property
    def pid(self) -> int:
        """Of the simulator's process."""
        return self._worker.pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self.closed else f"in process {self.pid}"
        return f"<{' '.join(['Session', *self._arguments])}, {state}>"


@dataclass
class _Executable:
    """A workload as compiled for one set of shapes."""

    id: int
    shapes: dict[str, tuple[int, ...]]
    files: Staged


class Program:
    """A workload that a session has loaded. It is unloaded once nothing refers to it."""

    __module__ = "tensorvp"

    def __init__(
        self, session: Session, workload: Workload, inputs: object, options: LoadOptions
    ) -> None:
        self._session, self._workload = session, workload
        self._arguments = arguments_of("load()", options, LoadOptions.__annotations__)
        self._folder = os.getcwd()
        self._first: _Executable | None = None
        self._by_shapes: dict[Hashable, _Executable] = {}  # the one used last is at the end
        self._fixed_inputs: set[str] = set()  # they decide a shape, so their values are compiled in
        self._examples = Inputs()
        session._worker.check_open()
        if inputs is not None or not is_module(workload):
            self._examples = inputs_for(workload, inputs)
            tensors = self._examples.tensors
            tensors.update({name: tensor.copy() for name, tensor in tensors.items()})
            self._first = self._compile(self._examples, options.get("progress"))
            self._by_shapes[self._key_of(self._examples)] = self._first

    def run(self, inputs: object = None, **options: Unpack[LaunchOptions]) -> Result:
        """Launches it. Inputs of new shapes compile it again, and the last few versions are kept.

        The keywords are `timing_only`, `max_cycles`, `check_hazards`, and `faults` of memories.
        """
        arguments = arguments_of("run()", options, LaunchOptions.__annotations__)
        is_as_loaded = inputs is None and self._first is not None
        given = Inputs() if is_as_loaded else inputs_for(self._workload, inputs)
        arguments += given.arguments
        worker, progress = self._session._worker, options.get("progress")
        with worker.lock:
            executable = self._executable_for(given, progress)
            request = {"do": "launch", "id": executable.id, "timeline": wants_timeline(options)}
            if arguments:
                request |= {"arguments": _NO_WORKLOAD + arguments, "folder": os.getcwd()}
            with executable.files.in_errors():
                reply = worker.request(request, given.tensors, progress)
        return result_of(executable.files.without_folder(reply))

    def _executable_for(self, given: Inputs, progress: Progress) -> _Executable:
        first, examples = self._first, self._examples
        whole = given
        if first is not None and given.call is None:
            shapes = ((first.shapes.get(name), it.data.shape) for name, it in given.tensors.items())
            # Firmware lists no inputs, and takes them by their symbols.
            if not first.shapes or all(compiled == shape for compiled, shape in shapes):
                return first
            # An executable keeps the inputs that it was compiled with. Its key has the names of
            # those from this launch, so every later launch of it replaces them.
            words = [it for it in examples.arguments if it.split("=")[1] not in given.tensors]
            whole = Inputs(examples.tensors | given.tensors, words)
        executable = self._by_shapes.pop(self._key_of(given), None) or self._compile(
            whole, progress
        )
        self._by_shapes[self._key_of(given)] = executable
        if len(self._by_shapes) > _MOST_SHAPES_KEPT:
            del self._by_shapes[next(iter(self._by_shapes))]
        return executable

    def _key_of(self, inputs: Inputs) -> Hashable:
        tensors = frozenset(
            (name, type, data.shape, data.tobytes() if name in self._fixed_inputs else None)
            for name, (type, data) in inputs.tensors.items()
        )
        return tensors, inputs.call and inputs.call.constants()

    def _compile(self, inputs: Inputs, progress: Progress) -> _Executable:
        worker, unused = self._session._worker, self._session._unused
        with staged([self._workload], inputs) as files, worker.lock:
            request = {
                "do": "load",
                "arguments": ["run", *files.words, *self._arguments, *inputs.arguments],
                "folder": self._folder,
                "unload": [unused.popleft() for _ in range(len(unused))],
            }
            reply = worker.request(request, inputs.tensors, progress).fields
        self._fixed_inputs.update(reply["fixed_inputs"])
        shapes = {name: tuple(shape) for name, shape in reply["inputs"].items()}
        executable = _Executable(reply["id"], shapes, files)
        # The collector may run in any thread, in the middle of a request, so it only leaves a note.
        weakref.finalize(executable, unused.append, executable.id)
        return executable
