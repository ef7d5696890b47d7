#pragma once

#include "core/model/format/wire.h"
#include "core/model/model.h"
#include "core/platform/source_file.h"

namespace onnxscope {

// A TensorProto or a SparseTensorProto, less its type and shape.
struct Weight::Storage {
  std::string name;
  std::string extra;

  // The TensorProto field whose encoding the data has; 0 if there is no data. External data is Raw.
  uint32_t field = 0;
  int64_t length = 0;
  // The data is in one of these four. For strings, `bytes` holds whole fields.
  std::string bytes;
  std::shared_ptr<const SourceFile> file;
  std::optional<Tensor> tensor;
  std::function<Result<Tensor>()> compute;
  int64_t offset = 0;

  bool isExternal = false;
  Metadata externalEntries;
  std::string externalProblem;  // Why it has no file.

  bool isSparse = false;
  WeightPtr sparseValues;
  WeightPtr sparseIndices;

  mutable uint64_t digest = 0;  // Of the data, once a patch has needed it.
};

namespace format {

// Weights up to this size are held in memory, and are shown to the onnx library.
inline constexpr int64_t smallWeightBytes = 4096;

// Hands over the data as it is stored, piece by piece. Throws.
void streamStored(const Weight& weight, const Sink& sink);
// "weight \"name\"".
std::string weightLabel(const Weight& weight);

}  // namespace format
}  // namespace onnxscope
