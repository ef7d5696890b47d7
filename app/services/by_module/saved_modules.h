#pragma once

#include <optional>

#include "core/tensor/npy.h"

namespace onnxscope {

// What the name of a saved array says: "encoder.layer.0", or with more detail "encoder.layer.0@2:1" for the second
// tensor that its second call gave, and "encoder.layer.0@2:in0" for the first tensor that this call was given.
struct ModuleArrayName {
  std::string module;
  int call = 1;
  bool isInput = false;
  bool isDetailed = false;  // It has an "@", so it can be nothing but a module's.

  static ModuleArrayName parse(const std::string& name);
};

// A few elements of a tensor, by which it is told from others without holding them all.
struct Fingerprint {
  Dims dims;
  std::vector<double> elements;

  static Fingerprint of(const Tensor& tensor);
  // From 0 for equal elements to 1 for unrelated ones. Nothing for another shape.
  std::optional<double> distanceTo(const Fingerprint& other) const;
  auto operator<=>(const Fingerprint&) const = default;
};

struct ModuleArray {
  std::string name;  // In the file.
  Fingerprint fingerprint;
};

// One call of a module in the user's program.
struct SavedCall {
  std::vector<ModuleArray> inputs;
  std::vector<ModuleArray> outputs;

  // As a Dropout outside training.
  bool changesNothing() const {
    return inputs.size() == 1 && outputs.size() == 1 && inputs.front().fingerprint == outputs.front().fingerprint;
  }
};

// By module, and then by the number of the call.
using SavedModules = std::map<std::string, std::map<int, SavedCall>>;

// Reads the named arrays one at a time, and leaves out the empty ones and strings. Throws its Error.
SavedModules readSavedModules(const NpzReader& file, const std::vector<std::string>& names);

}  // namespace onnxscope
