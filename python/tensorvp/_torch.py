"""PyTorch modules, which reach the simulator through PyTorch's own exporter to ONNX."""

import inspect
import io
import logging
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import InputError, optional_module
from ._tensors import as_tensor

_CHATTY_LOGGERS = "torch", "torch.onnx", "torch.export", "torch.fx", "onnxscript", "onnx_ir"

# The exporter keeps its state in globals.
_exporting = threading.Lock()


def is_module(workload: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(workload, torch.nn.Module)


class ModuleCall:
    """The arguments of a module's forward(). Tensors become inputs, and the rest constants."""

    def __init__(self, module: Any, given: object) -> None:
        if given is None:
            raise InputError("a PyTorch module needs its inputs, as in inputs=(x,)")
        torch, tree = _modules()
        if isinstance(given, Mapping):
            positional, keywords = (), dict(given)
        else:
            positional, keywords = tuple(given) if isinstance(given, tuple | list) else (given,), {}
        parameters = _positional_names(module, positional, keywords)
        paths, self._structure = tree.tree_flatten_with_path((positional, keywords))
        self._leaves = [leaf for _, leaf in paths]
        self._places: list[int] = []  # of the tensors among the leaves
        self.tensors: dict[str, Any] = {}
        for place, ((_, argument, *inside), leaf) in enumerate(paths):
            key = _key_of(argument)
            name = ".".join([parameters[int(key)] if positional else key, *map(_key_of, inside)])
            if isinstance(leaf, np.ndarray):
                type, data = as_tensor(name, leaf)
                leaf = torch.from_numpy(data.copy()).view(getattr(torch, type))
            if isinstance(leaf, torch.Tensor):
                self._places.append(place)
                self.tensors[name] = leaf

    def constants(self) -> str:
        """Stands for all that an export fixes, besides the tensors' shapes and types."""
        rest = [leaf for place, leaf in enumerate(self._leaves) if place not in self._places]
        return f"{self._structure} {rest!r}"

    def export(self, module: Any, file: Path) -> None:
        """Exports it in eval mode. The weights go beside the file, so they may have any size."""
        torch, _ = _modules()
        optional_module("onnxscript", "a PyTorch module", "onnx onnxscript")
        output_names: list[str] = []
        # One tensor that is passed twice would become one input.
        examples = tuple(tensor.detach().clone() for tensor in self.tensors.values())
        with _exporting, _in_eval_mode(module), _quietly(), torch.no_grad():
            try:
                flat = self._flattened(module, output_names).eval()
                program = torch.export.export(flat, examples, strict=False)
                exported = torch.onnx.export(
                    program,
                    input_names=list(self.tensors),
                    output_names=output_names,
                    dynamo=True,
                    verbose=False,
                )
            except Exception as error:
                cause = str(error.__cause__ or error).strip().partition("\n")[0]
                name = type(module).__name__
                raise InputError(f"{name}: PyTorch cannot export it: {cause}") from error
            exported.save(file, external_data=True)

    def _flattened(self, module: Any, output_names: list[str]) -> Any:
        """A module that takes and returns only tensors. Calling it fills `output_names`."""
        torch, tree = _modules()
        call = self

        class Flat(torch.nn.Module):  # type: ignore[name-defined]
            def __init__(self) -> None:
                super().__init__()
                self.model = module

            def forward(self, *tensors: Any) -> tuple[Any, ...]:
                leaves = list(call._leaves)
                for place, tensor in zip(call._places, tensors, strict=True):
                    leaves[place] = tensor
                positional, keywords = tree.tree_unflatten(leaves, call._structure)
                paths, _ = tree.tree_flatten_with_path(self.model(*positional, **keywords))
                named = {
                    _output_name(path, call.tensors): leaf.clone()  # it may be an input, or repeat
                    for path, leaf in paths
                    if isinstance(leaf, torch.Tensor)
                }
                if not named:
                    raise ValueError("its forward() returns no tensor")
                output_names[:] = named
                return tuple(named.values())

        return Flat()


def _modules() -> tuple[Any, Any]:
    return sys.modules["torch"], sys.modules["torch.utils._pytree"]


def _key_of(step: Any) -> str:
    """The index, key or attribute in one step of a path into nested containers."""
    return str(next(getattr(step, it) for it in ("idx", "key", "name") if hasattr(step, it)))


def _positional_names(
    module: Any, positional: Sequence[Any], keywords: dict[str, Any]
) -> list[str]:
    try:
        signature = inspect.signature(module.forward)
        bound = signature.bind(*positional, **keywords)
    except (TypeError, ValueError) as error:
        name = type(module).__name__
        raise InputError(f"{name}: the inputs do not suit its forward(): {error}") from error
    names = []
    for name, value in bound.arguments.items():
        is_rest = signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
        names += [f"{name}.{number}" for number in range(len(value))] if is_rest else [name]
    return names


def _output_name(path: Sequence[Any], inputs: Mapping[str, Any]) -> str:
    """`output` for a tensor, `output0`... for a tuple's, and a dict's own keys."""
    name = ".".join(map(_key_of, path))
    if not name or name[0].isdigit():
        name = "output" + name
    return "output." + name if name in inputs else name


@contextmanager
def _in_eval_mode(module: Any) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, is_training in modes:
            part.training = is_training


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own affairs, and prints the graph so far if it fails."""
    levels = {logger: logger.level for logger in map(logging.getLogger, _CHATTY_LOGGERS)}
    try:
        for logger in levels:
            logger.setLevel(logging.CRITICAL)
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
