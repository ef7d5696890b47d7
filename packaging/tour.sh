#!/usr/bin/env bash
# tour.sh PROGRAM FOLDER: the main story in the terminal, for a machine with no display.
set -euo pipefail

program=$1
examples=$(cd "$(dirname "$0")/../resources/examples" && pwd)
mkdir -p "$2"
cd "$2"
cp "$examples/shared-symbol/model.onnx" "$examples/shared-symbol/bad.npz" .

# step STATUS TITLE ARGS...
step() {
  local expected=$1 status=0
  printf '\n== %s\n$ onnxscope %s\n' "$2" "${*:3}"
  "$program" "${@:3}" || status=$?
  ((status == expected)) || { echo "tour: that exited with $status, not $expected" >&2 && exit 1; }
}

step 1 "A decoder fails on ONNX Runtime, and this is why" run model.onnx --feed bad.npz
step 0 "Repair it" fix model.onnx --feed bad.npz -o fixed.onnx
step 0 "The repaired model passes" run fixed.onnx --feed bad.npz
step 0 "The same failure in the window" model.onnx --feed bad.npz --run --screenshot window.png
echo "There is no display, so the window's picture is in $PWD/window.png"
