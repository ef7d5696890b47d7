"""Tells observers of each session's loading and running. Nothing that goes wrong here reaches the user's program."""

from __future__ import annotations

import functools
import importlib.abc
import os
import sys
import weakref
from collections.abc import Callable, Mapping
from typing import Any

from .feeds import Buffer, bound_inputs
from .setup import HiddenOptions, Setup, hidden_options


class Observer:
    def before_run(self, session: Any, feeds: Mapping[str, Any]) -> None: ...

    def run_failed(self, session: Any, feeds: Mapping[str, Any], error: Exception) -> None: ...

    def load_failed(self, setup: Setup, error: Exception) -> None: ...


_observers: list[Observer] = []
_originals: list[tuple[type, str, Any]] = []
_setups: weakref.WeakKeyDictionary[Any, Setup] = weakref.WeakKeyDictionary()
_complaints: set[str] = set()


def setup_of(session: Any) -> Setup:
    return _setups.get(session) or Setup.of_session(session)


def add(observer: Observer) -> None:
    """ONNX Runtime is not imported for this. If the program imports it later, it is hooked then."""
    _observers.append(observer)
    if len(_observers) > 1:
        return
    if "onnxruntime" in sys.modules:
        _install(sys.modules["onnxruntime"])
    else:
        sys.meta_path.insert(0, _import_watcher)


def remove(observer: Observer) -> None:
    _observers.remove(observer)
    if _observers:
        return
    if _import_watcher in sys.meta_path:
        sys.meta_path.remove(_import_watcher)
    while _originals:
        setattr(*_originals.pop())


def complain(message: str) -> None:
    if message not in _complaints:
        _complaints.add(message)
        print(f"onnxscope: {message}", file=sys.stderr)


class _ImportWatcher(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "onnxruntime":
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, others), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_install(module: Any) -> None:
            execute(module)
            if module.__name__ == name and _observers:
                _guarded(_install, module)

        spec.loader.exec_module = execute_and_install
        return spec


_import_watcher = _ImportWatcher()
_Hook = Callable[..., None]


def _guarded(hook: _Hook | None, /, *args: Any, **kwargs: Any) -> None:
    try:
        if hook is not None:
            hook(*args, **kwargs)
    except Exception as error:
        complain(f"a call of ONNX Runtime could not be saved: {error}")


def _wrap(
    kind: type, name: str, *, before: _Hook | None = None, after: _Hook | None = None, failed: _Hook | None = None
) -> None:
    """The hooks get the method's arguments, and `failed` gets the exception before them."""
    owner = next(base for base in kind.__mro__ if name in vars(base))
    original = getattr(owner, name)

    @functools.wraps(original)
    def method(*args: Any, **kwargs: Any) -> Any:
        _guarded(before, *args, **kwargs)
        try:
            result = original(*args, **kwargs)
        except Exception as error:
            # Arguments that do not fit the method are the program's own mistake, which its traceback explains.
            inner = error.__traceback__.tb_next if error.__traceback__ else None
            if inner is not None:
                _guarded(failed, error, *args, **kwargs)
            error.__traceback__ = inner
            raise
        _guarded(after, *args, **kwargs)
        return result

    _originals.append((owner, name, vars(owner)[name]))
    setattr(owner, name, method)


def _wrap_run(session_class: type, name: str, feeds_of: Callable[..., Mapping[str, Any] | None]) -> None:
    def before(session: Any, *args: Any, **kwargs: Any) -> None:
        feeds = feeds_of(*args, **kwargs)
        for observer in list(_observers) if feeds is not None else []:
            observer.before_run(session, feeds or {})

    def failed(error: Exception, session: Any, *args: Any, **kwargs: Any) -> None:
        feeds = feeds_of(*args, **kwargs)
        for observer in list(_observers):
            observer.run_failed(session, feeds or {}, error)

    _wrap(session_class, name, before=before, failed=failed)


def _given_feeds(output_names: Any = None, input_feed: Any = None, *others: Any, **named: Any) -> Any:
    feeds = named.get("input_dict_ort_values", input_feed)
    return feeds if isinstance(feeds, Mapping) else None


def _bound_feeds(iobinding: Any = None, run_options: Any = None) -> Mapping[str, Any]:
    return bound_inputs.get(iobinding, {})


def _loaded(session: Any, *args: Any, **kwargs: Any) -> None:
    _setups[session] = Setup.of_arguments(*args, **kwargs)


def _load_failed(error: Exception, session: Any, path_or_bytes: Any, *args: Any, **kwargs: Any) -> None:
    if isinstance(path_or_bytes, (str, bytes, os.PathLike)):
        for observer in list(_observers):
            observer.load_failed(Setup.of_arguments(path_or_bytes, *args, **kwargs), error)


def _bind_value(binding: Any, name: str, arr_on_cpu: Any = None, ortvalue: Any = None) -> None:
    bound_inputs.setdefault(binding, {})[name] = ortvalue if arr_on_cpu is None else arr_on_cpu


def _bind_buffer(binding: Any, *args: Any, **kwargs: Any) -> None:
    buffer = Buffer(*args, **kwargs)
    _bind_value(binding, buffer.name, buffer)


def _clear_bound(binding: Any) -> None:
    bound_inputs.pop(binding, None)


def _add_entry(options: Any, key: str, value: str) -> None:
    hidden_options.setdefault(options, HiddenOptions()).entries[key] = value


def _add_library(options: Any, path: str) -> None:
    hidden_options.setdefault(options, HiddenOptions()).custom_op_libraries.append(os.path.abspath(path))


def _add_devices(options: Any, devices: Any, settings: Mapping[str, str]) -> None:
    hidden_options.setdefault(options, HiddenOptions()).devices.append((devices[0], dict(settings)))


def _install(runtime: Any) -> None:
    _wrap(runtime.InferenceSession, "__init__", after=_loaded, failed=_load_failed)
    _wrap_run(runtime.InferenceSession, "run", _given_feeds)
    _wrap_run(runtime.InferenceSession, "run_with_ort_values", _given_feeds)
    _wrap_run(runtime.InferenceSession, "run_with_iobinding", _bound_feeds)
    _wrap(runtime.IOBinding, "bind_cpu_input", after=_bind_value)
    _wrap(runtime.IOBinding, "bind_ortvalue_input", after=_bind_value)
    _wrap(runtime.IOBinding, "bind_input", after=_bind_buffer)
    _wrap(runtime.IOBinding, "clear_binding_inputs", after=_clear_bound)
    _wrap(runtime.SessionOptions, "add_session_config_entry", after=_add_entry)
    _wrap(runtime.SessionOptions, "register_custom_ops_library", after=_add_library)
    if hasattr(runtime.SessionOptions, "add_provider_for_devices"):
        _wrap(runtime.SessionOptions, "add_provider_for_devices", after=_add_devices)
