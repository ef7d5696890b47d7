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
  // From its file, where that holds the same.
  Session(const Library& library, const OrtSessionOptions& options, const Model& model);

  // A lent output saves a copy, but holds all the memory that the session has ever needed.
  enum class Outputs { Copied, Lent };

  // Sets `seconds` to the time spent in the runtime.
  std::vector<Datum> run(const NamedData& feeds, const std::vector<std::string>& outputs, double* seconds = nullptr,
                         Outputs handover = Outputs::Copied);
  // For a session that logged all while it loaded, so that logging does not slow its runs.
  void logOnlyWarnings();
  // Empty unless the options had it recorded.
  std::vector<Assignment> assignments() const;
  // The path of the profile, which the options must have asked for.
  std::string endProfiling();

 private:
  Owned<OrtValue> inputValue(const std::string& name, const Datum& datum) const;

  const Library* library_;
  Owned<OrtSession> session_;
  Owned<OrtRunOptions> runOptions_{nullptr, nullptr};
  std::map<std::string, ElementType> itemTypes_;  // Of the inputs that are sequences of tensors.
};

}  // namespace onnxscope::ort
