#!/usr/bin/env bash
# clean_root.sh PACKAGES ROOT: as root, tries the tarball and the wheel in a minimal Debian 13 that has no Qt, no fonts
# and no X library. It makes ROOT with debootstrap unless that exists, and leaves pictures of the window in ROOT/try.
set -euo pipefail

examples=$(cd "$(dirname "$0")/../../resources/examples" && pwd)
root=$2
[[ -d $root ]] || timeout 1200 debootstrap --variant=minbase --include=python3-venv trixie "$root" >/dev/null
rm -rf "$root/try"
mkdir "$root/try"
cp "$1"/*.whl "$examples"/shared-symbol/{model.onnx,bad.npz} "$root/try"
tar xf "$1"/*.tar.gz -C "$root/try" --strip-components=1 --one-top-level=tarball
python3 -m pip download -q --only-binary :all: --python-version 3.13 --platform manylinux_2_28_x86_64 -d "$root/try" \
  numpy onnxruntime

cat >"$root/try/failing.py" <<'END'
import numpy, onnxruntime
onnxruntime.InferenceSession("model.onnx").run(None, dict(numpy.load("bad.npz")))
END
cat >"$root/try/inside.sh" <<'END'
set -eux
cd /try
mkdir -m 700 run
python3 -m venv env
env/bin/pip install -q --no-index --find-links . onnxscope onnxruntime
env/bin/python -m onnxscope failing.py 2>&1 | grep -F 'error[shared-symbol]'
for folder in tarball env; do
  $folder/bin/onnxscope fix model.onnx --feed bad.npz -o fixed.onnx
  for provider in onnxruntime openvino eigen; do $folder/bin/onnxscope run fixed.onnx --feed bad.npz --provider $provider; done
  $folder/bin/onnxscope model.onnx --feed bad.npz --run &
  sleep 5
  kill -0 $!
  echo $folder >shown
  read -r _ <taken
  kill $!
done
echo >shown
END

# The X server and the camera stay outside.
mkfifo "$root/try/shown" "$root/try/taken"
take_pictures() {
  local name
  while name=$(timeout 300 cat "$root/try/shown") && [[ $name ]]; do
    import -window root "$root/try/$name.png"
    echo >"$root/try/taken"
  done
}
exec 3< <(exec timeout 600 Xvfb -displayfd 1 -screen 0 1366x768x24 2>/dev/null)
trap 'kill $(jobs -p) '$!' 2>/dev/null || true' EXIT
read -r number <&3
export DISPLAY=:$number
take_pictures &
timeout 600 unshare --mount-proc="$root/proc" chroot "$root" env -i PATH=/usr/bin HOME=/try XDG_RUNTIME_DIR=/try/run DISPLAY="$DISPLAY" sh /try/inside.sh
