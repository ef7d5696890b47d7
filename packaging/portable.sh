#!/usr/bin/env bash
# portable.sh BUILD_DIR PREFIX EXPAT_PREFIX: installs the program with Qt, two fonts and every library but the C library,
# so that the folder runs on any Linux with glibc 2.35 or later. The wheel and the tarball are made of it.
set -euo pipefail

prefix=$2
libraries=$prefix/lib/onnxscope
licenses=$prefix/share/doc/onnxscope/licenses
newest_glibc=2.35
qt_plugins=/usr/lib/$(gcc -print-multiarch)/qt6/plugins
plugins=(platforms/libq{xcb,offscreen,wayland-generic}.so imageformats/libq{gif,jpeg,svg}.so iconengines/libqsvgicon.so
  platforminputcontexts/lib{compose,ibus}platforminputcontextplugin.so
  wayland-shell-integration/libxdg-shell.so wayland-decoration-client/libbradient.so)
fonts=(/usr/share/fonts/opentype/inter/Inter-{Regular,SemiBold,Bold}.otf
  /usr/share/fonts/truetype/dejavu/DejaVuSans{,Mono,Mono-Bold}.ttf)
copied=()

# copy FILE TARGET
copy() {
  install -D -m 644 "$1" "$2"
  copied+=("$(realpath "$1")")
}

elf_files() { find "$prefix"/{bin,lib,libexec} -type f \( -name '*.so*' -o -name 'onnxscope*' \) -print0; }

copy_libraries() {
  local library
  while read -r library; do
    [[ $(basename "$library") =~ ^lib(c|m|dl|rt|pthread|resolv|mvec)\.so || -e $libraries/$(basename "$library") ]] ||
      copy "$library" "$libraries/$(basename "$library")"
  done < <(elf_files | xargs -0 ldd | sed -n 's|.* => \(\(/usr\)\?/lib/[^ ]*\) .*|\1|p' | sort -u)
}

# An RPATH comes before LD_LIBRARY_PATH, which may name the Qt or the protobuf of a conda environment. By the manylinux
# rules, libstdc++.so.6 means the system's, so ours gets another file name. It keeps its soname, and so also serves a
# runtime of the user's that the worker loads.
link_to_own_libraries() {
  local file
  mv "$libraries/libstdc++.so.6" "$libraries/libstdc++-onnxscope.so.6"
  while read -r -d '' file; do
    patchelf --replace-needed libstdc++.so.6 libstdc++-onnxscope.so.6 "$file"
    patchelf --force-rpath --set-rpath "\$ORIGIN/$(realpath --relative-to="$(dirname "$file")" "$libraries")" "$file"
  done < <(elf_files)
  elf_files | xargs -0 /usr/bin/python3 -B "$(dirname "$0")/drop_version_needs.py"
}

copy_licenses() {
  local package
  printf '\nThe others, and the fonts, come from these packages of Debian, which also has their sources:\n\n' \
    >>"$licenses/README"
  # dpkg knows some files only under /lib.
  for package in $({ dpkg -S "${copied[@]}" "${copied[@]#/usr}" 2>/dev/null || true; } | cut -d: -f1 | sort -u); do
    install -D -m 644 "/usr/share/doc/$package/copyright" "$licenses/$package/copyright"
    dpkg-query -W -f '${Package} ${Version}\n' "$package" >>"$licenses/README"
  done
  cp -rL /usr/share/common-licenses "$licenses/common-licenses"
}

check_glibc() {
  local file needed
  while read -r -d '' file; do
    needed=$({ echo $newest_glibc && readelf -V "$file" | sed -n 's/.*Name: GLIBC_\([0-9.]*\) .*/\1/p'; } | sort -V | tail -n 1)
    [[ $needed == "$newest_glibc" ]] || { echo "$file needs glibc $needed, which is past $newest_glibc" >&2 && exit 1; }
  done < <(elf_files)
}

rm -rf "$prefix"
cmake --install "$1" --prefix "$prefix" --strip >/dev/null
for plugin in "${plugins[@]}"; do copy "$qt_plugins/$plugin" "$libraries/qt/$plugin"; done
for font in "${fonts[@]}"; do copy "$font" "$libraries/fonts/$(basename "$font")"; done
cp "$(dirname "$0")/fonts.conf" "$libraries/fonts"
# Debian's is the one library that needs a newer glibc.
install -m 644 "$3/lib/libexpat.so.1" "$libraries"
install -D -m 644 /usr/share/doc/libexpat1/copyright "$licenses/libexpat/copyright"
copy_libraries
elf_files | xargs -0 strip --strip-unneeded
link_to_own_libraries
copy_licenses
check_glibc
