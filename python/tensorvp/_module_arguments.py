"""The arguments of a PyTorch module's forward(), and the copies that a program keeps."""

import copy
import enum
import inspect
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import InputError

_PLAIN_TYPES = type(None), bool, int, float, complex, str, bytes


def bound_arguments(
    module: Any, given: object, loaded: Mapping[str, Any]
) -> inspect.BoundArguments:
    """The same for a tuple and a dict. `loaded` stands in for those that `given` leaves out."""
    if given is None:
        raise InputError("a PyTorch module needs its inputs, as in inputs=(x,)")
    try:
        signature = inspect.signature(module.forward)
        if isinstance(given, Mapping):
            bound = signature.bind_partial(**given)
        else:
            bound = signature.bind_partial(*(given if isinstance(given, tuple | list) else [given]))
        for name, value in loaded.items():
            if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                bound.arguments[name] = value | bound.arguments.get(name, {})
            else:
                bound.arguments.setdefault(name, value)
        return signature.bind(*bound.args, **bound.kwargs)
    except (TypeError, ValueError) as error:
        name = type(module).__name__
        raise InputError(f"{name}: the inputs do not suit its forward(): {error}") from error


def positional_names(bound: inspect.BoundArguments) -> list[str]:
    names = []
    for name, value in bound.arguments.items():
        is_rest = bound.signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
        names += [f"{name}.{number}" for number in range(len(value))] if is_rest else [name]
    return names


def constant_key(value: object) -> tuple[object, object] | None:
    """Equal only for equal constants. None for an object, which may change unseen."""
    torch = sys.modules["torch"]
    if type(value) in _PLAIN_TYPES:
        return type(value), repr(value)  # 0.0 and -0.0 are equal, but their texts are not
    if isinstance(value, np.number | np.bool_):
        return value.dtype, value.tobytes()
    if isinstance(value, enum.Enum | np.dtype | torch.dtype | torch.device):
        return type(value), value
    return None


def private_copy(value: Any) -> Any:
    """Of a module or its arguments, which later changes to the original do not reach."""
    torch, tree = sys.modules["torch"], sys.modules["torch.utils._pytree"]
    parts = [vars(it) for it in value.modules()] if isinstance(value, torch.nn.Module) else value
    # PyTorch refuses to deep-copy a tensor that autograd has computed.
    computed = [it for it in tree.tree_leaves(parts) if torch.is_tensor(it) and not it.is_leaf]
    try:
        return copy.deepcopy(value, {id(it): it.detach().clone() for it in computed})
    except (TypeError, RuntimeError, copy.Error) as error:
        raise InputError(
            f"load() cannot copy the module or its inputs: {error}; tensorvp.run() needs no copy"
        ) from error
