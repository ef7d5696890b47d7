#include "core/diagnose/analysis.h"
#include "core/model/load.h"
#include "core/model/model.h"
#include "core/model/save.h"
#include "core/passes/changes.h"
#include "core/passes/stored_shapes.h"
#include "core/shapes/infer.h"
#include "tests/fuzz/fuzzer.h"

using namespace onnxscope;

namespace {

// An edit may refuse, but what it gives must be saved and open again.
void tryEdit(const ModelPtr& model, const Edit& edit) {
  const auto edited = edit.apply(model);
  if (!edited) return;
  describeChanges(*model, **edited);
  if (const auto saved = serializeModel(**edited)) parseModel(*saved).value();
}

}  // namespace

void exercise(std::string_view bytes) {
  const auto model = parseModel(bytes);
  if (!model) return;
  const ShapesPtr symbolic = inferShapes(**model).value();
  FeedPlan plan;
  for (size_t size = bytes.size(); const Symbol& symbol : symbolic->symbols()) {
    if (bytes.size() % 3 != 0 && !symbol.axes.empty()) plan.sizes[symbol.identifier] = static_cast<int64_t>(size++ % 5);
  }
  const RuntimeTraits runtime{.name = "A runtime",
                              .newestIrVersion = 10,
                              .newestOpset = 21,
                              .needsInputRanks = true,
                              .needsUniqueNodeNames = true,
                              .trustsStoredShapes = true};
  const AnalysisPtr analysis = analyse(*model, plan, runtime, symbolic).value();
  markdownReport(**model, analysis->diagnostics);
  for (const Diagnostic& found : analysis->diagnostics) {
    for (const Fix& fix : found.fixes) tryEdit(*model, fix.edit);
  }
  tryEdit(*model, storeInferredShapes());
  for (const NodeId node : (*model)->allNodes()) {
    if (node.index != static_cast<int>(bytes.size() % (*model)->allNodes().size())) continue;
    std::ignore = explainPastedError(
        *analysis, fmt::format("Non-zero status code returned while running {} node. Name:'{}' {{1,3,2}} != {{1,4,2}}",
                               (*model)->node(node).opType, (*model)->node(node).name));
  }
}
