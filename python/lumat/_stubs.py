"""Prints `_operations.pyi`, the types of the functions that are made from the catalogue."""

from __future__ import annotations

import textwrap
from inspect import Parameter, Signature

from . import _native, _signatures

_HEAD = """# Written by `python -m lumat._stubs`.
# fmt: off
# ruff: noqa
from collections.abc import Iterable, Sequence
from typing import Any

from ._native import Descriptors, Image, Placement, Records, Scalars, Tensor
from ._types import Box, Boxes, DType, ImageLike, Numbers, Path, Rows, Size, Text
"""
_SELF = Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)


def _quoted(text: str) -> str:
    return textwrap.indent('r"""' + text + '\n"""', "    ")


def text() -> str:
    names, parts = [], []
    for operation in _native.operations():
        options, doc = (
            _signatures.option_parameters(operation),
            _quoted(_signatures.docstring(operation)),
        )
        names.append(operation.name)
        is_only_class = operation.remembers_frames and not operation.keeps_buffers
        if not is_only_class:
            parts.append(
                f"def {operation.name}{_signatures.call_signature(operation, options)}:\n{doc}\n"
            )
            if not operation.keeps_buffers:
                continue
        name, call = (
            _signatures.class_name(operation),
            _signatures.call_signature(operation, []),
        )
        names.append(name)
        parts.append(
            f"class {name}:\n{doc}\n"
            f"    def __init__{Signature([_SELF, *options], return_annotation=None)}: ...\n"
            f"    def __call__{call.replace(parameters=[_SELF, *call.parameters.values()])}: ...\n"
            "    def reset(self) -> None: ...\n"
            + "".join(
                f"    def {it}(self) -> Image: ...\n" for it in _signatures.recalled(operation)
            )
        )
        if is_only_class:
            parts.append(f"{operation.name} = {name}\n")
    return "\n".join(
        [
            _HEAD,
            textwrap.fill(f"__all__ = {names}", 100, subsequent_indent="    ") + "\n",
            *parts,
        ]
    )


if __name__ == "__main__":
    print(text(), end="")
