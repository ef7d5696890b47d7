#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/platform/python_process.h"
#include "providers/api/config.h"
#include "providers/api/run.h"

namespace onnxscope::python {

// The user's Python with a provider's script in it, started again after it dies. host.py is the other end.
// A model's fault is thrown as a RunFailure that names no node, and any other as an Error.
class Host {
 public:
  Host(const ProviderConfig& config, std::string file, std::string source);

  const ProviderInfo& info() const { return info_; }

  // Gives a key, which is good until the process dies.
  int64_t load(const std::string& path, const NamedData& feeds);
  bool holds(int64_t key) const { return key >= firstKeyOfProcess_ && !process_->ending(); }
  NamedData run(int64_t key, const NamedData& feeds);
  void release(int64_t key) { released_.push_back(key); }
  // What the script and its libraries printed during the last call.
  std::string output() const { return process_->output(); }

 private:
  void start();
  // The reply's JSON, with its arrays taken out into `arrays`.
  nlohmann::json call(nlohmann::json request, const NamedData* feeds, RunFailure::Stage stage, NamedData& arrays);
  std::string endingText() const;

  ProviderConfig config_;
  std::string file_;
  std::string source_;
  int mostSeconds_;
  ProviderInfo info_;
  std::optional<PythonProcess> process_;
  int64_t nextKey_ = 1;
  int64_t firstKeyOfProcess_ = 1;
  std::vector<int64_t> released_;
};

}  // namespace onnxscope::python
