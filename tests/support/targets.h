#pragma once

#include <QtGlobal>

#include "core/platform/python.h"
#include "providers/api/config.h"
#include "tests/support/paths.h"

namespace onnxscope {

// Chooses a Python for as long as it lives.
class PythonChoice {
 public:
  explicit PythonChoice(std::string python = testPythonPath()) { choosePython(std::move(python)); }
  PythonChoice(const PythonChoice&) = delete;
  ~PythonChoice() { choosePython({}); }
};

// The Python that has OpenCV and TensorRT. Only `./dev test-targets` names one.
inline std::string targetsPythonPath() { return qgetenv("TARGETS_PYTHON").toStdString(); }

// A provider in Python whose options say what it refuses: see its script.
inline ProviderConfig simulator(std::map<std::string, std::string> options = {}) {
  return {
      .provider = "python", .device = sourcePath("tests/providers/python/simulator.py"), .options = std::move(options)};
}

}  // namespace onnxscope
