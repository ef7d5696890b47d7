#!/usr/bin/env bash
# run.sh PROGRAM FOLDER [ARGS]: runs one folder of the Python package's tests, with the Python that ./dev installs.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
export ONNXSCOPE_PROGRAM=$1 PYTHONPATH=$here/../../../app/python PYTHONDONTWRITEBYTECODE=1 ORT_DISABLE_TELEMETRY=1
exec timeout 1200 "${TEST_PYTHON:?run this through ./dev test}" -m pytest -q "$here/$2" "${@:3}"
