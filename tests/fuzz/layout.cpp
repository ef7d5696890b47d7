#include "core/layout/scene.h"
#include "core/model/load.h"
#include "core/shapes/infer.h"
#include "tests/fuzz/fuzzer.h"

using namespace onnxscope;

void exercise(std::string_view bytes) {
  const auto model = parseModel(bytes);
  if (!model) return;
  const layout::StructurePtr structure = layout::findStructure(*model, inferShapes(**model).value());
  layout::TextMetrics metrics;
  for (auto& face : metrics.faces) face.ascii.fill(7);
  for (const GraphId graph : (*model)->allGraphs()) {
    const size_t choice = bytes.size() + graph.index;
    const layout::ViewState state{.graph = graph,
                                  .opening = static_cast<layout::ViewState::Opening>(choice % 3),
                                  .shapeArithmetic = (choice & 1) != 0,
                                  .attributes = (choice & 2) != 0,
                                  .horizontal = (choice & 4) != 0};
    const layout::ScenePtr scene = layout::makeScene(structure, state, metrics).value();
    for (const NodeId node : (*model)->allNodes()) scene->rectOf({.node = node});
    scene->hit({50, 50}, 4);
  }
}
