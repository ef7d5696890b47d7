"""The `onnxscope` command, which becomes the program inside this package."""

import os
import signal
import sys


def program_path() -> str:
    """ONNXSCOPE_PROGRAM names another one, such as that of a build folder."""
    return os.environ.get("ONNXSCOPE_PROGRAM") or os.path.join(os.path.dirname(__file__), "program", "bin", "onnxscope")


def environment() -> dict[str, str]:
    """Tells the program where to find the user's packages."""
    return {"ONNXSCOPE_PYTHON": sys.executable, **os.environ}


def main() -> None:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execve(program_path(), [program_path(), *sys.argv[1:]], environment())
    except OSError as error:
        print(f"onnxscope: cannot start {program_path()}: {error.strerror}", file=sys.stderr)
        sys.exit(2)
