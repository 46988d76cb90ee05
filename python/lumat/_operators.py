"""An image's operators, each of which is one operation."""

from __future__ import annotations

from typing import Any, Callable

from . import _operations
from ._native import Image

_BINARY = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
}
_NOT_COMMUTATIVE = ("subtract", "divide")
# Their right side is an option, and cannot be an image.
_WITH_NUMBER = {
    "pow": ("pow", "exponent"),
    "lshift": ("shift_left", "bits"),
    "rshift": ("shift_right", "bits"),
}
_PROTOCOLS = ("__array__", "__dlpack__", "__array_interface__", "__cuda_array_interface__")
_RELATIONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}


def _is_operand(value: object) -> bool:
    return isinstance(value, (Image, int, float, tuple, list)) or any(
        hasattr(value, protocol) for protocol in _PROTOCOLS
    )


def _binary(
    name: str, keyword: str = "other", in_place: bool = False, **options: object
) -> Callable[[Image, Any], Any]:
    operation = getattr(_operations, name)

    def method(image: Image, other: Any) -> Any:
        if not _is_operand(other):
            return NotImplemented
        return operation(image, out=image if in_place else None, **{keyword: other}, **options)

    return method


def _refuse_truth(image: Image) -> bool:
    raise ValueError("an image is neither true nor false; ask `numpy().any()` or `is None`")


def install() -> None:
    methods: dict[str, object] = {
        "abs": lambda image: _operations.abs(image),
        "invert": lambda image: _operations.bitwise_not(image),
        "neg": lambda image: _operations.convert(image, scale=-1),
        "bool": _refuse_truth,
        # `==` gives a mask, as in NumPy.
        "hash": None,
    }
    for symbol, name in _BINARY.items():
        methods[symbol] = _binary(name)
        methods[f"i{symbol}"] = _binary(name, in_place=True)
        methods[f"r{symbol}"] = (
            _binary(name, reverse=True) if name in _NOT_COMMUTATIVE else _binary(name)
        )
    for symbol, (name, keyword) in _WITH_NUMBER.items():
        methods[symbol] = _binary(name, keyword)
        methods[f"i{symbol}"] = _binary(name, keyword, in_place=True)
    for symbol, relation in _RELATIONS.items():
        methods[symbol] = _binary("compare", relation=relation)
    for symbol, method in methods.items():
        setattr(Image, f"__{symbol}__", method)
