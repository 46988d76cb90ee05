"""A function for each operation of the catalogue, or a class if it remembers frames.

One that keeps its buffers has both.

`python -m lumat._stubs` writes their types, `_operations.pyi`.
"""

from __future__ import annotations

from inspect import Parameter, Signature
from typing import Any, Callable

from . import _native, _signatures
from ._native import Operation


def _function(operation: Operation) -> Callable[..., Any]:
    call = operation.call

    def function(*inputs: Any, **keywords: Any) -> Any:
        return call(inputs, keywords)

    def batch(images: Any, boxes: Any = None, *, out: Any = None, **options: Any) -> Any:
        return _native.preprocess(images, boxes, out, options)

    chosen: Any = batch if operation.name == "preprocess" else function
    chosen.__name__ = chosen.__qualname__ = operation.name
    chosen.__module__ = "lumat"
    chosen.__doc__ = _signatures.docstring(operation)
    chosen.__signature__ = _signatures.call_signature(
        operation, _signatures.option_parameters(operation)
    )
    result: Callable[..., Any] = chosen
    return result


class _Stateful:
    """It pickles as its options, without what it remembers."""

    _operation: Operation

    def __init__(self, *misplaced: Any, **options: Any) -> None:
        if misplaced:
            name = type(self).__name__
            raise TypeError(
                f"{name}() takes options by keyword, and makes an object to call on images: "
                f"lm.{name}({self._operation.options[0][0]}=...)(image)"
            )
        self.__setstate__((options,))

    def reset(self) -> None:
        """Forgets all frames, and frees its memory."""
        self.__setstate__(self.__getstate__())

    def __getstate__(self) -> tuple[dict[str, Any]]:
        # An empty state would never be set, so the options are wrapped.
        return (self._options,)

    def __setstate__(self, state: tuple[dict[str, Any]]) -> None:
        (self._options,) = state
        self._step = _native.Step(self._operation, self._options)

    def __call__(self, *inputs: Any, **keywords: Any) -> Any:
        return self._step.call(inputs, keywords)

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self._options.items())
        return f"lumat.{type(self).__name__}({options})"


def _recalling(output: str) -> Callable[[_Stateful], Any]:
    def method(self: _Stateful) -> Any:
        return self._step.recall(output)

    method.__name__, method.__doc__ = output, f"The {output}, from the frames so far."
    return method


def _class(operation: Operation) -> type:
    options: list[Parameter] = _signatures.option_parameters(operation)
    members = {
        "_operation": operation,
        "__module__": "lumat",
        "__doc__": _signatures.docstring(operation),
        "__signature__": Signature(options),
        **{output: _recalling(output) for output in _signatures.recalled(operation)},
    }
    return type(_signatures.class_name(operation), (_Stateful,), members)


def _all() -> dict[str, Any]:
    made: dict[str, Any] = {}
    for operation in _native.operations():
        if operation.remembers_frames and not operation.keeps_buffers:
            made[operation.name] = made[_signatures.class_name(operation)] = _class(operation)
        else:
            made[operation.name] = _function(operation)
            if operation.keeps_buffers:
                made[_signatures.class_name(operation)] = _class(operation)
    return made


_MADE = _all()
__all__ = list(_MADE)
globals().update(_MADE)
