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
take wrong-numbers --example baked-length --run
take second-token --example position-offset --run --theme dark
take target --example ml-operators --run

classifier=$examples/fixed-batch
"$program" simplify "$classifier/model.onnx" -o "$scratch/simple.onnx" >/dev/null
"$program" convert "$scratch/simple.onnx" --to int8 --samples "$classifier/samples" -o "$scratch/int8.onnx" >/dev/null
take int8 "$scratch/int8.onnx" --against "$scratch/simple.onnx" --samples "$classifier/samples"
