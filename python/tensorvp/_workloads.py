"""Workloads and their inputs, as the words of a command line and tensors."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ._channel import Reply
from ._errors import InputError
from ._options import File
from ._tensors import Tensor, as_tensor
from ._torch import ModuleCall, is_module

# Any stands for onnx.ModelProto and torch.nn.Module, whose packages need not be installed.
Workload = File | Any

_LARGEST_PROTOBUF = 2**31 - 1


@dataclass
class Inputs:
    tensors: dict[str, Tensor] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)  # for those in files
    call: ModuleCall | None = None  # for a PyTorch module


def inputs_for(workload: Workload, given: object) -> Inputs:
    if is_module(workload):
        call = ModuleCall(workload, given)
        return Inputs({name: as_tensor(name, it) for name, it in call.tensors.items()}, [], call)
    if given is None:
        return Inputs()
    if isinstance(given, str | os.PathLike):
        return Inputs(arguments=[f"--input={os.fsdecode(given)}"])
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise InputError(
            "inputs takes a dict of arrays by their names, or the path of an .npz file"
        )
    inputs = Inputs()
    for name, value in given.items():
        if isinstance(value, str | os.PathLike):
            inputs.arguments.append(f"--input={name}={os.fsdecode(value)}")
        else:
            inputs.tensors[name] = as_tensor(name, value)
    return inputs


class Staged(NamedTuple):
    words: list[str]  # one for each workload
    folder: str  # of the models that came from memory; empty if none did

    def without_folder(self, reply: Reply) -> Reply:
        """Reports call such a model by its file's name alone, which is the same in every run."""
        if not self.folder:
            return reply
        prefix = os.fsencode(self.folder + os.sep)
        return reply._replace(
            texts={key: it.replace(prefix, b"") for key, it in reply.texts.items()}
        )

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        """Errors do the same."""
        try:
            yield
        except InputError as error:
            if self.folder:
                error.args = (str(error).replace(self.folder + os.sep, ""),)
            raise


@contextmanager
def staged(workloads: Sequence[Workload], inputs: Inputs) -> Iterator[Staged]:
    """Saves the models that are in memory as files, which last as long as the block."""
    if all(isinstance(workload, str | os.PathLike) for workload in workloads):
        yield Staged([_word_of(workload) for workload in workloads], "")
        return
    with tempfile.TemporaryDirectory(prefix="tensorvp-") as folder:
        files = Staged([_saved(workload, inputs, Path(folder)) for workload in workloads], folder)
        with files.in_errors():
            yield files


def _word_of(workload: File) -> str:
    word = os.fsdecode(workload)
    return os.path.join(os.curdir, word) if word.startswith("-") else word


def _saved(workload: Workload, inputs: Inputs, folder: Path) -> str:
    if isinstance(workload, str | os.PathLike):
        return _word_of(workload)
    onnx = sys.modules.get("onnx")
    if is_module(workload):
        if inputs.call is None:
            raise InputError("put a PyTorch module first among the workloads: it names the inputs")
        file = _free_file(folder, type(workload).__name__)
        inputs.call.export(workload, file)
    elif onnx is not None and isinstance(workload, onnx.ModelProto):
        file = _free_file(folder, workload.graph.name)
        file.write_bytes(_serialised(workload))
    else:
        raise InputError(
            "a workload is a path, a text such as gemm:MxNxK, an onnx.ModelProto or a "
            f"torch.nn.Module, not a {type(workload).__name__}"
        )
    return str(file)


def _serialised(model: Any) -> bytes:
    advice = "the model is over 2 GiB: save it with external data, and give its path"
    try:
        contents: bytes = model.SerializeToString()
    except (ValueError, sys.modules["google.protobuf.message"].EncodeError) as error:
        raise InputError(advice) from error
    if len(contents) > _LARGEST_PROTOBUF:
        raise InputError(advice)
    return contents


def _free_file(folder: Path, name: str) -> Path:
    stem = re.sub(r"\W", "_", name[:64], flags=re.ASCII) or "model"
    file, number = folder / f"{stem}.onnx", 1
    while file.exists():
        number += 1
        file = folder / f"{stem}_{number}.onnx"
    return file
