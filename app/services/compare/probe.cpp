#include <algorithm>

#include "app/services/compare/sides.h"
#include "core/model/editor.h"

namespace onnxscope {
namespace {

constexpr double mostBytesAtOnce = 1 << 30;

// Values that a fusion swallows are left out, since asking for one would undo the fusion.
std::vector<ValueId> valuesToProbe(const Sides& sides, const Experiment& experiment) {
  const CompareRequest& request = sides.request;
  const ModelPtr actual = experiment.run(request.model, sides.feeds, request.config, true).optimizedModel;
  const ModelPtr reference =
      experiment.run(request.referenceModel, sides.referenceFeeds, request.referenceConfig, true).optimizedModel;
  const StepState& stepped = sides.actual->state();
  std::vector<ValueId> values;
  for (const NodeId node : stepped.done) {
    for (const ValueId id : sides.model().node(node).outputs) {
      const ValueId former = sides.counterpart(id);
      if (!former || sides.model().value(id).graph != sides.model().mainGraph().id) continue;
      const bool survives = (!actual || actual->findValue(sides.model().value(id).name)) &&
                            (!reference || reference->findValue(sides.referenceModel().value(former).name));
      const auto seen = stepped.observed.find(id);
      if (survives && seen != stepped.observed.end() && seen->second.kind == Datum::Kind::Tensor) values.push_back(id);
    }
  }
  return values;
}

ModelPtr withOutputs(const ModelPtr& model, const std::vector<ValueId>& values) {
  ModelEditor editor(model);
  for (const ValueId id : values)
    if (!model->isGraphOutput(id)) editor.mainGraph().outputs.push_back(id);
  return editor.finish();
}

// Evenly spaced, to fit in memory, and ending with the last.
std::vector<ValueId> sample(const Sides& sides, const std::vector<ValueId>& values) {
  double bytes = 0;
  for (const ValueId id : values) {
    const Observation& seen = sides.actual->state().observed.at(id);
    bytes += static_cast<double>(elementCount(seen.dims).value_or(0)) * elementBytes(seen.type);
  }
  const size_t stride = std::min(static_cast<size_t>(bytes / mostBytesAtOnce) + 1, (values.size() + 1) / 2);
  std::vector<ValueId> chosen;
  for (size_t i = (values.size() - 1) % stride; i < values.size(); i += stride) chosen.push_back(values[i]);
  return chosen;
}

std::map<ValueId, ValuePair> runExposing(const Sides& sides, const Experiment& experiment,
                                         const std::vector<ValueId>& values) {
  const CompareRequest& request = sides.request;
  std::vector<ValueId> formers;
  for (const ValueId id : values) formers.push_back(sides.counterpart(id));
  const ModelPtr exposed = withOutputs(request.model, values);
  const RunResult reference =
      experiment.run(withOutputs(request.referenceModel, formers), sides.referenceFeeds, request.referenceConfig);
  return sides.pairOutputs(*exposed, reference.outputs, experiment.run(exposed, sides.feeds, request.config).outputs);
}

}  // namespace

std::vector<NodeDifference> probeWholeRuns(Sides& sides, const Experiment& experiment) {
  experiment.report("Looking inside the whole runs");
  std::vector<ValueId> open = valuesToProbe(sides, experiment);
  const std::vector<ValueId> all = open;
  std::map<ValueId, NodeDifference> found;
  bool differs = false;
  // Each round narrows `open` to what lies between the last value that agrees and the first that does not.
  while (!open.empty()) {
    const std::vector<ValueId> chosen = sample(sides, open);
    const std::map<ValueId, ValuePair> pairs = runExposing(sides, experiment, chosen);
    for (const auto& [id, pair] : pairs) found[id] = {sides.model().producer(id), id, sides.differenceAt(id, pair)};
    const auto first =
        std::ranges::find_if(chosen, [&](ValueId id) { return pairs.contains(id) && !found[id].total.agrees(); });
    if (first == chosen.end()) break;
    differs = true;
    sides.fromWholeRuns[*first] = pairs.at(*first);
    if (chosen.size() == open.size()) break;
    const auto begin = first == chosen.begin() ? open.begin() : std::ranges::find(open, first[-1]) + 1;
    open = {begin, std::ranges::find(open, *first)};
  }
  std::vector<NodeDifference> nodes;
  for (const ValueId id : all) {
    if (!differs || !found.contains(id)) continue;
    if (nodes.empty() || nodes.back().node != found[id].node)
      nodes.push_back(found[id]);
    else if (nodes.back().total.agrees())
      nodes.back() = found[id];
  }
  return nodes;
}

}  // namespace onnxscope
