# What Debian 12 lacks or has too old. ./dev installs it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libonnx=1.22.0
  - onnxruntime-cpp=1.24.2=*cpu
  - libopenvino=2026.4.0
  - libopenvino-onnx-frontend
  - libopenvino-intel-cpu-plugin
