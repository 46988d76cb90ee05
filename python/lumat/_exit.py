"""Stops daemon threads from entering the native module once the interpreter is about to end."""

import atexit

from ._native import stop_other_threads


class _LastHandler:
    """Other exit handlers may need their threads. They have all run when handlers are released."""

    is_exiting = False

    def __call__(self) -> None:
        self.is_exiting = True

    def __del__(self) -> None:
        if self.is_exiting:
            stop_other_threads()


def install() -> None:
    atexit.register(_LastHandler())
