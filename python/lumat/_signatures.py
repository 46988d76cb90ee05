"""An operation's signature and docstring, from its entry in the catalogue."""

from __future__ import annotations

import textwrap
from inspect import Parameter, Signature

from ._native import Operation

# An annotation for each kind of option and of input. `_types` has the names.
_ANNOTATIONS = {
    "Flag": "bool",
    "Integer": "int",
    "Number": "float",
    "PerChannel": "Numbers",
    "Size": "Size",
    "WindowSize": "int | Size",
    "Matrix": "Rows",
    "Records": "Rows",
    "Point": "Numbers",
    "Rect": "Box",
    "Text": "Text",
    "Path": "Path",
    "Image": "ImageLike",
    "Descriptors": "Descriptors | ImageLike",
    "Operand": "ImageLike | Numbers",
}


class _Source(str):
    """An annotation that prints as its source, without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _parameter(
    name: str,
    annotation: str,
    default: object = Parameter.empty,
    *,
    positional: bool = False,
) -> Parameter:
    kind = Parameter.POSITIONAL_OR_KEYWORD if positional else Parameter.KEYWORD_ONLY
    annotation += " | None" if default is None else ""
    return Parameter(name, kind, default=default, annotation=_Source(annotation))


def _default(kind: str, text: str | None) -> object:
    if text is None or kind in ("Choice", "Text", "Path", "Matrix"):
        return text
    if kind == "Flag":
        return text == "true"
    numbers = [float(part) for part in text.replace("x", ",").split(",")]
    plain = tuple(int(number) if number.is_integer() else number for number in numbers)
    return plain if len(plain) > 1 else plain[0]


def option_parameters(operation: Operation) -> list[Parameter]:
    parameters = []
    for name, kind, choices, default, _ in operation.options:
        annotation = "DType" if "u8" in choices else "str" if choices else _ANNOTATIONS[kind]
        parameters.append(_parameter(name, annotation, _default(kind, default)))
    return parameters


def call_signature(operation: Operation, options: list[Parameter]) -> Signature:
    """That of a call which takes `options` besides its inputs and `out`."""
    kinds = [kind for _, kind, _ in operation.outputs]
    if operation.name == "preprocess":
        inputs = [
            _parameter("images", "ImageLike | Iterable[ImageLike]", positional=True),
            _parameter("boxes", "Boxes", None, positional=True),
        ]
        out = _parameter("out", "ImageLike", None)
        return Signature(
            [*inputs, *options, out],
            return_annotation=_Source("tuple[Tensor, list[Placement]]"),
        )

    inputs = [_parameter("image", "ImageLike", positional=True)] if operation.reads_image else []
    for name, kind, optional in operation.operands:
        inputs.append(
            _parameter(
                name,
                _ANNOTATIONS[kind],
                None if optional else Parameter.empty,
                positional=True,
            )
        )
    targets = []
    is_kept = operation.keeps_buffers or operation.remembers_frames
    if set(kinds) == {"Image"}:
        several = "ImageLike | " * is_kept + "Sequence[ImageLike]"
        targets.append(_parameter("out", "ImageLike" if len(kinds) == 1 else several, None))
        if all(parameter.name != "mask" for parameter in inputs):
            targets.append(_parameter("mask", "ImageLike", None))
    if any(optional for _, _, optional in operation.outputs):
        # An option decides between an image and a tuple, which a signature cannot say.
        some = f"tuple[{' | '.join(dict.fromkeys(kinds))}, ...]"
        result = "Any" if is_kept else some
    else:
        result = kinds[0] if len(kinds) == 1 else f"tuple[{', '.join(kinds)}]"
    return Signature([*inputs, *options, *targets], return_annotation=_Source(result))


_COMMON = {
    "images": "An image, a list of them, or an array of shape (N, H, W, C).",
    "boxes": "(x, y, width, height) for each item, rounded and cut to its image: of the one image, "
    "or for each image a box or a list of them.",
    "out": "What to write to and give back, in place of a new result.",
}
_MASK = "With `out`, only pixels where this 8-bit image is not zero are written."


def docstring(operation: Operation) -> str:
    described = dict(_COMMON)
    if all(name != "mask" for name, _, _ in operation.operands):
        described["mask"] = _MASK
    for name, _, choices, _, description in operation.options:
        described[name] = description + (f" One of: {', '.join(choices)}." if choices else "")
    parameters = call_signature(operation, option_parameters(operation)).parameters
    lines = [
        textwrap.fill(
            f"{name}: {described[name]}",
            96,
            initial_indent="    ",
            subsequent_indent="        ",
        )
        for name in parameters
        if name in described
    ]
    return operation.description + ("\n\nArgs:\n" + "\n".join(lines) if lines else "")


def recalled(operation: Operation) -> list[str]:
    """The outputs that its class also gives through methods."""
    optional = [name for name, _, is_optional in operation.outputs if is_optional]
    return optional if operation.remembers_frames else []


def class_name(operation: Operation) -> str:
    return operation.name.title().replace("_", "")
