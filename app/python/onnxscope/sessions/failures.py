"""Saves a session that fails, and prints its diagnosis once the program has printed its traceback."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import hooks
from .feeds import copy_feeds
from .setup import Setup

if TYPE_CHECKING:
    from .explanation import Failure

# A server may fail on every request, and each saved failure stays on the disk.
_MOST_CAUGHT = 3
# A program that still runs this long after a failure has caught it, and may never exit.
_SECONDS_TO_EXIT = 2


class _FailureWatcher(hooks.Observer):
    def __init__(self) -> None:
        self._seen: set[tuple[str | bytes, str]] = set()
        self._unexplained: list[Failure] = []
        self._printing = threading.Lock()

    def load_failed(self, setup: Setup, error: Exception) -> None:
        self._note(error, setup, None, [])

    def run_failed(self, session: Any, feeds: Mapping[str, Any], error: Exception) -> None:
        remarks = [
            f"{name} is a {type(value).__module__}.{type(value).__name__}, but ONNX Runtime takes numpy arrays."
            for name, value in feeds.items()
            if type(value).__module__.split(".")[0] in ("torch", "tensorflow", "pandas")
        ]
        remarks += [f"{name} is None." for name, value in feeds.items() if value is None]
        try:
            copies = copy_feeds(session, feeds)
        except (TypeError, ValueError, RuntimeError) as problem:
            copies = None
            remarks.append(f"The feeds could not be saved: {problem}.")
        self._note(error, hooks.setup_of(session), copies, remarks)

    def _note(self, error: Exception, setup: Setup, feeds: dict[str, Any] | None, remarks: list[str]) -> None:
        from .explanation import Failure

        failure = Failure(str(error), setup, feeds, remarks)
        # By which the one that ends the program is known, however many were caught before it.
        error._onnxscope_failure = failure  # type: ignore[attr-defined]
        if (setup.model, failure.message) in self._seen or len(self._seen) >= _MOST_CAUGHT:
            return
        self._seen.add((setup.model, failure.message))
        self._unexplained.append(failure)
        timer = threading.Timer(_SECONDS_TO_EXIT, self.explain)
        timer.daemon = True
        timer.start()

    def add_fatal(self, error: BaseException | None) -> None:
        while error is not None and not hasattr(error, "_onnxscope_failure"):
            error = error.__cause__ or error.__context__
        failure = getattr(error, "_onnxscope_failure", None)
        if failure is not None:
            others = [other for other in self._unexplained if other.message != failure.message]
            self._unexplained = [*others, failure]

    def explain(self) -> None:
        with self._printing:
            while self._unexplained:
                try:
                    print(self._unexplained.pop(0).explain(), file=sys.stderr, flush=True)
                except Exception as error:
                    hooks.complain(f"a session failed, but could not be diagnosed: {error}")

    def forget(self) -> None:
        """A forked child explains only its own failures."""
        self._unexplained = []
        self._printing = threading.Lock()


_watcher = _FailureWatcher()
add_fatal = _watcher.add_fatal


def watch() -> None:
    hooks.add(_watcher)
    atexit.register(_watcher.explain)
    os.register_at_fork(after_in_child=_watcher.forget)
