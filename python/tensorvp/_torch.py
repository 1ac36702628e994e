"""PyTorch modules, which reach the simulator through PyTorch's own exporter to ONNX."""

import io
import logging
import sys
import threading
import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import InputError, optional_module
from ._module_arguments import bound_arguments, constant_key, positional_names
from ._tensors import as_tensor

_CHATTY_LOGGERS = "torch", "torch.onnx", "torch.export", "torch.fx", "onnxscript", "onnx_ir"

# The exporter keeps its state in globals.
_exporting = threading.Lock()


def is_module(workload: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(workload, torch.nn.Module)


class ModuleCall:
    """The arguments of a module's forward(). Tensors become inputs, and the rest constants."""

    def __init__(self, module: Any, given: object, loaded: "ModuleCall | None" = None) -> None:
        bound = bound_arguments(module, given, loaded._arguments if loaded else {})
        self._arguments: Mapping[str, Any] = bound.arguments
        torch, tree = _modules()
        parameters = positional_names(bound)
        paths, self._structure = tree.tree_flatten_with_path((bound.args, bound.kwargs))
        self._leaves = [leaf for _, leaf in paths]
        self._places: list[int] = []  # of the tensors among the leaves
        self.tensors: dict[str, Any] = {}
        for place, ((group, argument, *inside), leaf) in enumerate(paths):
            key = _key_of(argument)
            name = ".".join(
                [parameters[int(key)] if group.idx == 0 else key, *map(_key_of, inside)]
            )
            if isinstance(leaf, np.ndarray):
                type, data = as_tensor(name, leaf)
                leaf = torch.from_numpy(data.copy()).view(getattr(torch, type))
            if isinstance(leaf, torch.Tensor):
                self._places.append(place)
                self.tensors[name] = leaf

    def constants(self) -> Hashable | None:
        """Stands for all that an export fixes, besides the tensors' shapes and types.

        It is None if an argument is an object, whose contents cannot be compared.
        """
        rest = [leaf for place, leaf in enumerate(self._leaves) if place not in self._places]
        keys = tuple(map(constant_key, rest))
        return None if None in keys else (str(self._structure), tuple(self._places), keys)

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
