#pragma once

#include <vector>

#include "core/passes/edit.h"

namespace onnxscope {

// Several edits as one undo step. If one fails, none is made.
inline Edit inTurn(std::string title, std::vector<Edit> edits) {
  return {std::move(title), [edits = std::move(edits)](const ModelPtr& model, const Progress& progress) {
            Result<ModelPtr> edited = model;
            for (size_t done = 0; done < edits.size() && edited; ++done) {
              if (progress.cancelled()) return Result<ModelPtr>(cancelled());
              progress.report("Editing", static_cast<double>(done) / static_cast<double>(edits.size()));
              edited = edits[done].apply(*edited, {.isCancelled = progress.isCancelled});
            }
            return edited;
          }};
}

}  // namespace onnxscope
