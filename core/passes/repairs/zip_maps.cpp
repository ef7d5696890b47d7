#include "core/passes/repairs/zip_maps.h"

#include <algorithm>

#include "core/passes/by_hand/outputs.h"
#include "core/passes/finish_edit.h"

namespace onnxscope {
namespace {

constexpr int mostIdentitiesAfterZipMap = 8;

Result<ModelPtr> withoutZipMaps(const ModelPtr& model) {
  Rewriter rewriter(model);
  std::vector<ValueId> outputs;
  std::map<ValueId, ValueId> listOfScores;
  for (const ValueId output : model->mainGraph().outputs) {
    const NodeId zipMap = zipMapBehind(*model, output);
    const ValueId scores = zipMap ? model->node(zipMap).input(0) : output;
    // Scores that are an output already need not become one again.
    if (zipMap && (model->isGraphOutput(scores) || !listOfScores.emplace(scores, output).second)) continue;
    outputs.push_back(scores);
  }
  if (outputs == model->mainGraph().outputs) return fail("No output of the model comes from a ZipMap");
  rewriter.setGraphOutputs(model->mainGraph().id, outputs);
  for (const ValueId output : model->mainGraph().outputs) rewriter.prune(output);
  for (const auto& [scores, list] : listOfScores) {
    if (!model->isGraphInput(scores) && !rewriter.isRead(list))
      rewriter.editor().value(scores).name = model->value(list).name;
  }
  return declarePorts(rewriter.editor(), outputs).and_then([&] { return finishEdit(rewriter); });
}

}  // namespace

NodeId zipMapBehind(const Model& model, ValueId output) {
  for (int steps = 0; steps < mostIdentitiesAfterZipMap && model.producer(output); ++steps) {
    const Node& node = model.node(model.producer(output));
    if (node.opType == "ZipMap" && node.domain == "ai.onnx.ml" && node.input(0)) return node.id;
    if (!node.is("Identity")) break;
    output = node.input(0);
  }
  return {};
}

Edit removeZipMaps() { return {"Remove the ZipMap, and return its scores as a tensor", withoutZipMaps}; }

}  // namespace onnxscope
