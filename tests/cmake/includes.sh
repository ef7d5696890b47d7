#!/usr/bin/env bash
# includes.sh CMAKE: builds a toy project with our module rules, and checks which includes stop the build.
set -euo pipefail

cmake=$1
rules=$(cd "$(dirname "$0")/../../cmake" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

for module in base hidden middle top; do
  mkdir -p core/$module
  touch core/$module/{api.h,code.cpp}
done
ln -s "$rules" cmake
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(toy CXX)
include(cmake/modules.cmake)
include(cmake/includes.cmake)
onnxscope_module(core/base)
onnxscope_module(core/hidden)
onnxscope_module(core/middle USES core_base PRIVATE core_hidden)
onnxscope_module(core/top USES core_middle)
add_include_checks()
END
"$cmake" -G Ninja -S . -B build >/dev/null

# expect MODULE INCLUDE [MESSAGE]: the module builds with that include, or else fails with the message.
expect() {
  local output
  echo "#include $2" >"core/$1/api.h"
  rm -f build/includes/*.checked
  if output=$("$cmake" --build build --target "core_$1" 2>&1); then
    [[ -z ${3:-} ]] || { echo "FAIL: $1 may include $2" && exit 1; }
  else
    [[ -n ${3:-} && $(tr -s ' \n' ' ' <<<"$output") == *"$3"* ]] || { echo "FAIL: $1 with $2: $output" && exit 1; }
  fi
  : >"core/$1/api.h"
}

expect top '"core/base/api.h"'
expect middle '"core/hidden/api.h"'
expect top '"core/hidden/api.h"' 'does not declare that it uses core/hidden'
expect base '<core/top/api.h>' 'does not declare that it uses core/top'
expect base '"../top/api.h"' 'from the root'
expect base '<QString>' 'must not use Qt'
expect base '<unistd.h>' 'belong in core/platform'
