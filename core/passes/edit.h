#pragma once

#include <concepts>
#include <functional>

#include "core/base/progress.h"
#include "core/base/result.h"
#include "core/model/ids.h"

namespace onnxscope {

// One undo step. It leaves the stored shapes true to the edited graph. The snapshot that it gives remembers where its
// parts came from: see lineageBetween().
class Edit {
 public:
  Edit() = default;
  // Work that may take long reports its progress, and can be cancelled.
  template <std::invocable<const ModelPtr&, const Progress&> Work>
  Edit(std::string title, Work work) : title(std::move(title)), work_(std::move(work)) {}
  template <std::invocable<const ModelPtr&> Work>
  Edit(std::string title, Work work)
      : title(std::move(title)),
        work_([work = std::move(work)](const ModelPtr& model, const Progress&) { return work(model); }) {}

  Result<ModelPtr> apply(const ModelPtr& model, const Progress& progress = {}) const { return work_(model, progress); }

  std::string title;  // Starts with its verb: "Rename axis 1 of encoder_output".

 private:
  std::function<Result<ModelPtr>(const ModelPtr&, const Progress&)> work_;
};

}  // namespace onnxscope
