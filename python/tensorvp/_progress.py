"""Shows how far a long run has come, on a terminal or in a notebook."""

import html
import sys
import time
from collections.abc import Callable
from typing import Any, Self

from ._errors import InputError
from ._notebook import is_in_notebook

# None shows a bar if somebody is watching. A function is told the share done, and the layer's name.
Progress = bool | Callable[[float, str], object] | None

_SECONDS_BEFORE_SHOWING = 0.5
_BAR_WIDTH = 24
_LABEL_WIDTH = 32


class Display:
    """This base shows nothing."""

    is_wanted = False

    def update(self, share: float, label: str) -> None:
        pass

    def redraw(self) -> None:
        """Is called now and then, while there is no news."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


class _Callback(Display):
    is_wanted = True

    def __init__(self, callback: Callable[[float, str], object]) -> None:
        self._callback = callback

    def update(self, share: float, label: str) -> None:
        self._callback(share, label)


class _Bar(Display):
    """Appears only once a run has lasted a while, and goes at its end."""

    is_wanted = True

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._share, self._label = 0.0, ""
        self._is_shown = False

    def update(self, share: float, label: str) -> None:
        self._share = min(max(share, 0.0), 1.0)
        self._label = "".join(filter(str.isprintable, label[:_LABEL_WIDTH]))
        self.redraw()

    def redraw(self) -> None:
        seconds = time.monotonic() - self._start
        if seconds >= _SECONDS_BEFORE_SHOWING:
            self._is_shown = True
            self._draw(f"{self._share:4.0%} {seconds:4.0f} s  {self._label}")

    def __exit__(self, *_: object) -> None:
        if self._is_shown:
            self._erase()

    def _draw(self, text: str) -> None:
        filled = "#" * int(self._share * _BAR_WIDTH)
        print(f"\r\033[K[{filled:{_BAR_WIDTH}}] {text}", end="", file=sys.stderr, flush=True)

    def _erase(self) -> None:
        print("\r\033[K", end="", file=sys.stderr, flush=True)


class _NotebookBar(_Bar):
    _handle: Any = None

    def _draw(self, text: str) -> None:
        self._show(f'<progress value="{self._share:.3f}"></progress> {html.escape(text)}')

    def _erase(self) -> None:
        self._show("")

    def _show(self, markup: str) -> None:
        bundle = {"text/html": markup, "text/plain": ""}
        if self._handle is None:
            self._handle = sys.modules["IPython.display"].display(bundle, raw=True, display_id=True)
        else:
            self._handle.update(bundle, raw=True)


def check_progress(progress: object) -> None:
    if not (progress is None or isinstance(progress, bool) or callable(progress)):
        raise InputError(f"progress is True, False, None or a function, not {progress!r}")


def progress_display(progress: Progress) -> Display:
    if callable(progress):
        return _Callback(progress)
    if progress is False:
        return Display()
    if is_in_notebook():
        return _NotebookBar()
    is_watched = progress or (sys.stderr is not None and sys.stderr.isatty())
    return _Bar() if is_watched else Display()
