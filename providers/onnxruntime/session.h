#pragma once

#include "core/model/ids.h"
#include "core/tensor/datum.h"
#include "providers/onnxruntime/library.h"

namespace onnxscope::ort {

// A node of the graph as the runtime changed it.
struct Assignment {
  std::string name;
  std::string opType;
  std::string executionProvider;
};

// A model that the runtime has loaded.
class Session {
 public:
  Session(const Library& library, const OrtSessionOptions& options, std::string_view serializedModel);
  // From its file, where that holds the same.
  Session(const Library& library, const OrtSessionOptions& options, const Model& model);

  // Sets `seconds` to the time spent in the runtime.
  std::vector<Datum> run(const NamedData& feeds, const std::vector<std::string>& outputs, double* seconds = nullptr);
  // Empty unless the options had it recorded.
  std::vector<Assignment> assignments() const;
  // The path of the profile, which the options must have asked for.
  std::string endProfiling();

 private:
  const Library* library_;
  Owned<OrtSession> session_;
};

}  // namespace onnxscope::ort
