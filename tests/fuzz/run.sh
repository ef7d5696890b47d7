#!/usr/bin/env bash
# run.sh BUILD_DIR NODE_TESTS_DIR SECONDS [FUZZER...]
# Runs each fuzzer for that long. Its corpus, log and findings stay in BUILD_DIR/fuzzing/FUZZER.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build_dir=$1 node_tests=$2 seconds=$3
shift 3
(($#)) || set -- tensor_files loading shapes layout repairs passes messages side_files

# protobuf and onnx are built without the sanitizer, so their containers cannot be checked.
export ASAN_OPTIONS=detect_container_overflow=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1

seeds_of() {
  local examples=$here/../../resources/examples
  case $1 in
    tensor_files) printf '%s\n' "$here/seeds/$1"/* "$examples"/*/bad.npz "$node_tests"/test_{cast,seq,str}*/*/input_0.pb ;;
    messages | side_files) printf '%s\n' "$here/seeds/$1"/* ;;
    # The expanded tests are slow under the sanitizers, and hold no other operators.
    *) printf '%s\n' "$examples"/*/model.onnx "$node_tests"/*/model.onnx | grep -v _expanded ;;
  esac
}

status=0
for fuzzer; do
  mkdir -p "$build_dir/fuzzing/$fuzzer/corpus"
  cd "$build_dir/fuzzing/$fuzzer"
  seeds_of "$fuzzer" | paste -sd, | tr -d '\n' >seeds
  if "$build_dir/bin/fuzz_$fuzzer" corpus -seed_inputs=@seeds -max_total_time="$seconds" -max_len=65536 -timeout=20 \
    -print_funcs=0 >log 2>&1; then
    echo "$fuzzer: $(tail -n 1 log)"
  else
    grep -v '^#[0-9]' log | head -n 40
    echo "$fuzzer: FAILED; the input and the log are in $PWD"
    status=1
  fi
done
exit $status
