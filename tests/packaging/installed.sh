#!/usr/bin/env bash
# installed.sh BUILD_DIR: installs into a scratch folder, moves it, and runs the main job from there.
set -euo pipefail

examples=$(cd "$(dirname "$0")/../../resources/examples" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_CONFIG_HOME=$scratch/config XDG_DATA_HOME=$scratch/data XDG_CACHE_HOME=$scratch/cache
unset DISPLAY WAYLAND_DISPLAY LD_LIBRARY_PATH

cmake --install "$1" --prefix "$scratch/first" >/dev/null
prefix="$scratch/moved elsewhere"
mv "$scratch/first" "$prefix"
onnxscope=$prefix/bin/onnxscope
cd "$scratch"

fail() { echo "FAIL: $*" >&2 && exit 1; }

"$onnxscope" fix "$examples/shared-symbol/model.onnx" --feed "$examples/shared-symbol/bad.npz" -o fixed.onnx
for provider in onnxruntime openvino eigen; do
  LD_DEBUG=files LD_DEBUG_OUTPUT=$scratch/loader \
    "$onnxscope" run fixed.onnx --feed "$examples/shared-symbol/bad.npz" --provider $provider
done
sed -n 's/.*calling init: //p' loader.* | sort -u >loaded
grep -q "^$prefix/.*cpu_plugin" loaded || fail "OpenVINO's plug-in did not come from the package"
! grep -Ev "^($prefix|/lib|/usr/lib)" loaded || fail "these libraries are neither the package's nor the system's"

"$onnxscope" providers | grep -F 'ONNX Runtime 1.26' || fail "the package has another ONNX Runtime"

"$onnxscope" --example shared-symbol --run --screenshot window.png
[[ -s window.png ]] || fail "no picture of the window"

for file in applications/onnxscope.desktop mime/packages/onnxscope.xml icons/hicolor/scalable/apps/onnxscope.svg \
  metainfo/org.onnxscope.onnxscope.metainfo.xml zsh/vendor-completions/_onnxscope \
  doc/onnxscope/licenses/{onnxruntime,libopenvino,libonnx}/LICENSE doc/onnxscope/licenses/onnxruntime/ThirdPartyNotices.txt; do
  [[ -s $prefix/share/$file ]] || fail "$file is missing"
done
grep -qF 'store\-shapes' "$prefix/share/man/man1/onnxscope.1" || fail "the man page lacks an option"

rm "$prefix/libexec/onnxscope/onnxscope-checker"
! "$onnxscope" fix "$examples/shared-symbol/model.onnx" -o unproven.onnx 2>refusal || fail "a proof passed with no checker"
grep -q 'onnxscope-checker.*is missing' refusal || fail "the missing checker was not named"

# completes EXPECTED WORD...
completes() {
  COMP_WORDS=(onnxscope "${@:2}")
  COMP_CWORD=$(($# - 1))
  _onnxscope onnxscope "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" 2>/dev/null || true
  [[ ${COMPREPLY[*]} == "$1" ]] || fail "completing '${*:2}' gave '${COMPREPLY[*]}'"
}
# shellcheck source=/dev/null
source "$prefix/share/bash-completion/completions/onnxscope"
completes shapes sha
completes fixed.onnx run fix
completes --store-shapes edit --sto
completes openvino run --provider op
