"""`python -m onnxscope SCRIPT [ARGS]` runs a script, and explains an ONNX Runtime session that fails in it."""

import os
import sys

from . import launcher

USAGE = """\
usage: python -m onnxscope SCRIPT [ARGS]
       python -m onnxscope -m MODULE [ARGS]

Runs your program unchanged. When an ONNX Runtime session fails in it, the cause is printed under the traceback.
Any other arguments go to the onnxscope command: see onnxscope --help."""


def is_script(argument: str) -> bool:
    return argument.endswith(".py") or (os.path.isfile(argument) and not argument.lower().endswith(".onnx"))


def main(arguments: list[str]) -> None:
    if arguments in (["-h"], ["--help"]):
        print(USAGE)
    elif arguments in ([], ["-m"]):
        print(USAGE, file=sys.stderr)
        sys.exit(2)
    elif arguments[0] == "-m" or is_script(arguments[0]):
        from .sessions import failures, script

        failures.watch()
        script.run(arguments)
    else:
        launcher.main()


if __name__ == "__main__":
    main(sys.argv[1:])
