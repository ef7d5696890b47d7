"""Keeps the inputs of a program's sessions as samples."""

from __future__ import annotations

import itertools
import os
import threading
import weakref
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import hooks
from .feeds import copy_feeds
from .session_folder import SessionFolder

# Calls that are copied and wait to be written. The program waits when there are more.
_MOST_WAITING = 8
# With the failing call that may follow, these are as many as the program opens.
_MOST_CALLS = 99_999


@dataclass
class _Track:
    """The calls of one model, however many sessions the program makes of it."""

    folder: SessionFolder
    calls: int = 0
    is_full: bool = False
    has_failed: bool = False


class Recording(hooks.Observer):
    def __init__(self, folder: Path, limit: int, max_bytes: int) -> None:
        self._folder = folder
        self._limit = limit
        self._bytes_left = max_bytes
        self._by_model: dict[str | bytes, _Track] = {}
        self._by_session: weakref.WeakKeyDictionary[Any, _Track] = weakref.WeakKeyDictionary()
        self._lock = threading.Lock()
        self._waiting = threading.Semaphore(_MOST_WAITING)
        self._writer = ThreadPoolExecutor(1, "onnxscope recording")
        self._process = os.getpid()

    @property
    def folders(self) -> list[Path]:
        """One for each model, in the order of their first calls. Each can be given as `samples`."""
        return [track.folder.path for track in self._by_model.values()]

    def __enter__(self) -> Recording:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        hooks.add(self)
        return self

    def __exit__(self, *exception: object) -> None:
        hooks.remove(self)
        if os.getpid() != self._process:
            return
        self._writer.shutdown()
        for track in self._by_model.values():
            track.folder.describe(track.calls)

    def before_run(self, session: Any, feeds: Mapping[str, Any]) -> None:
        if os.getpid() != self._process:
            return
        with self._lock:
            track = self._track_of(session)
            track.calls += 1
            track.is_full = track.is_full or track.calls > self._limit
            if track.is_full:
                return
            if not feeds and session.get_inputs():
                raise ValueError("its inputs were bound before the recording began")
            copies = copy_feeds(session, feeds)
            size = sum(array.nbytes for array in copies.values())
            if size > self._bytes_left:
                track.is_full = True
                hooks.complain(f"{track.folder.path} keeps no call from number {track.calls} on: max_bytes is reached")
                return
            self._bytes_left -= size
            self._save(track, copies)

    def run_failed(self, session: Any, feeds: Mapping[str, Any], error: Exception) -> None:
        if os.getpid() != self._process:
            return
        with self._lock:
            track = self._track_of(session)
            if track.is_full and not track.has_failed:
                track.has_failed = True
                self._save(track, copy_feeds(session, feeds))

    def _track_of(self, session: Any) -> _Track:
        if session not in self._by_session:
            setup = hooks.setup_of(session)
            if setup.model not in self._by_model:
                name = Path(setup.model).stem if isinstance(setup.model, str) else "model"
                self._by_model[setup.model] = _Track(SessionFolder(self._new_folder(name), setup))
            self._by_session[session] = self._by_model[setup.model]
        return self._by_session[session]

    def _new_folder(self, name: str) -> Path:
        """An earlier recording is never written over."""
        names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        path = next(self._folder / free for free in names if not os.path.lexists(self._folder / free))
        path.mkdir(0o700)
        return path

    def _save(self, track: _Track, feeds: dict[str, Any]) -> None:
        self._waiting.acquire()
        self._writer.submit(self._write, track.folder, track.calls, feeds)

    def _write(self, folder: SessionFolder, number: int, feeds: dict[str, Any]) -> None:
        try:
            folder.save_call(number, feeds)
        except OSError as error:
            hooks.complain(f"a call could not be saved in {folder.path}: {error.strerror}")
        finally:
            self._waiting.release()


def record(folder: str | os.PathLike[str], *, limit: int = 100, max_bytes: int = 2**30) -> Recording:
    """Inside `with record(folder):`, keeps the inputs of each model's first `limit` calls, up to `max_bytes` in all.

    The first call that fails after those is kept too. Each model gets a folder of its own in `folder`.
    """
    if not 1 <= limit <= _MOST_CALLS:
        raise ValueError(f"the limit is the number of calls to keep, and must be at least 1 and at most {_MOST_CALLS}")
    return Recording(Path(folder).absolute(), limit, max_bytes)
