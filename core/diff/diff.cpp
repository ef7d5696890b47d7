#include "core/diff/diff.h"

#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/diff/findings.h"

namespace onnxscope {

Result<ModelDiff> diffModels(const ModelPtr& before, const ModelPtr& after, const Progress& progress) {
  return guarded([&] {
    progress.report("Matching the graphs");
    diff::WeightComparer weights(*before, *after, progress);
    ModelDiff result{before, after, diff::matchModels(*before, *after, weights, progress)};
    progress.report("Comparing nodes and weights");
    diff::compareInterfaces(result);
    diff::compareGraphs(result, weights);
    diff::compareShapes(result, progress);
    result.unread = weights.unread();
    if (!result.unread.empty())
      result.notes.push_back(fmt::format("{} could not be read and compared. The first: {}.",
                                         counted(std::ssize(result.unread), "weight"), result.unread.front()));
    return result;
  });
}

}  // namespace onnxscope
