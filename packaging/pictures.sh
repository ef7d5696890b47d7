#!/usr/bin/env bash
# pictures.sh PROGRAM FOLDER: takes the manual's pictures.
set -euo pipefail

program=$1
pictures=$2
examples=$(cd "$(dirname "$0")/../resources/examples" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_CONFIG_HOME=$scratch XDG_DATA_HOME=$scratch
mkdir -p "$pictures"

take() { "$program" --screenshot "$pictures/$1.png" --size 1440x860 "${@:2}"; }

take failure --example shared-symbol --run
take opened "$examples/shared-symbol/model.onnx"
"$program" fix "$examples/shared-symbol/model.onnx" --feed "$examples/shared-symbol/bad.npz" -o "$scratch/fixed.onnx" >/dev/null
take repaired "$scratch/fixed.onnx" --feed "$examples/shared-symbol/bad.npz" --run
take requirements --example cache-mask --run --theme dark
