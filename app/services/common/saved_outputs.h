#pragma once

#include <optional>

#include "core/model/model.h"
#include "core/tensor/npy.h"

namespace onnxscope {

// The arrays of a file that are named after modules of the user's program. They are read when they are needed.
struct ModuleArrayFile {
  std::optional<NpzReader> file;
  std::vector<std::string> names;
};

struct SavedOutputs {
  NamedData tensors;  // The model's outputs, and perhaps inner tensors.
  ModuleArrayFile modules;
};

// Reads an npz, whose arrays go by name. Those of numpy.savez(path, *outputs), and a lone array for a lone output, go
// by position. Throws its Error.
SavedOutputs readSavedOutputs(const std::string& path, const Model& model);

}  // namespace onnxscope
