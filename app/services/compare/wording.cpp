#include "core/diagnose/wording.h"

#include <algorithm>
#include <cmath>

#include "app/services/compare.h"
#include "core/base/text.h"
#include "core/diagnose/runtime_gist.h"

namespace onnxscope {
namespace {

std::string failureLine(const Model& model, const std::string& side, const RunFailure& failure) {
  const std::string place = failure.node ? " at " + model.displayName(failure.node) : "";
  return fmt::format("The run of {} fails{}: {}", side, place, runtimeGist(failure.message));
}

void explainFirst(const Comparison& comparison, const NodeDifference& first, std::vector<std::string>& lines) {
  const Model& model = *comparison.model;
  lines.push_back(fmt::format("{}: {}.", model.value(first.value).name, first.total.text()));
  if (!first.own) return;
  if (!first.own->agrees()) {
    lines.push_back("The node makes this error itself: it differs even when both sides get the same inputs.");
    return;
  }
  lines.push_back(
      "The node only inherits it: given the same inputs, both sides agree. It magnifies small differences.");
  if (comparison.maker)
    lines.push_back(fmt::format("The first node that makes an error itself is {}.", nodeText(model, comparison.maker)));
}

void explainDrift(const Comparison& comparison, std::vector<std::string>& lines) {
  const Model& model = *comparison.model;
  double largestOwn = 0;
  for (const NodeDifference& node : comparison.nodes)
    if (node.own && node.own->agrees()) largestOwn = std::max(largestOwn, node.own->worstRelative);
  lines.push_back(fmt::format("On the same inputs the nodes on the way agree within {:.2g}{}.", largestOwn,
                              largestOwn <= comparison.rounding
                                  ? ". That is rounding, which the model magnifies, and no fault of either side"
                                  : ", and the model magnifies that"));

  const NodeDifference& first = *comparison.find(comparison.magnifiers.front());
  lines.push_back(
      fmt::format("It first passes the tolerance at {}: {}.", nodeText(model, first.node), first.total.text()));
  std::vector<std::string> leaps;
  for (const NodeId id : std::span(comparison.magnifiers).subspan(1)) {
    const double error = comparison.find(id)->total.worstRelative;
    leaps.push_back(
        fmt::format("at {}{}", nodeText(model, id), std::isfinite(error) ? fmt::format(" to {:.3g}", error) : ""));
  }
  if (!leaps.empty()) lines.push_back(fmt::format("The relative error then leaps {}.", listed(leaps)));
}

}  // namespace

std::string_view NodeDifference::verdict() const {
  if (own && !own->agrees()) return "makes the error";
  if (total.agrees()) return {};
  return own ? "inherits the error" : "differs";
}

std::string Comparison::headline() const {
  const std::string sides = fmt::format("{} and {}", referenceName, actualName);
  if (agrees()) return fmt::format("No difference between {}", sides);
  if (referenceFailure && actualFailure) return fmt::format("Both {} fail", sides);
  if (!magnifiers.empty()) return fmt::format("The runs of {} drift apart, though no node makes the error", sides);
  if (!first) return fmt::format("The runs of {} differ", sides);
  return fmt::format("The runs of {} first differ at {}", sides, nodeText(*model, first));
}

std::vector<std::string> Comparison::explanation() const {
  std::vector<std::string> lines;
  if (!borrowed.empty())
    lines.push_back(fmt::format("Eigen gives no opinion on {}, which it left to ONNX Runtime.", listed(borrowed)));
  if (agrees()) {
    lines.push_back(fmt::format("{} within the relative tolerance of {:g}.",
                                outputs.size() == 1 ? "The output agrees" : "All outputs agree", tolerance));
    const auto inner = std::ranges::count_if(nodes, [](const NodeDifference& node) { return !node.total.agrees(); });
    if (inner > 0)
      lines.push_back(
          fmt::format("{} past it, with no effect on the outputs.", counted(inner, "node is", "nodes are")));
    return lines;
  }
  if (!magnifiers.empty()) {
    explainDrift(*this, lines);
  } else if (const NodeDifference* node = find(first); node && !node->total.agrees()) {
    explainFirst(*this, *node, lines);
  }
  if (referenceFailure) lines.push_back(failureLine(*model, referenceName, *referenceFailure));
  if (actualFailure) lines.push_back(failureLine(*model, actualName, *actualFailure));
  if (onlyWhenWhole)
    lines.push_back(
        "Node by node they agree, so this comes from running the model as a whole: from the optimiser, whose "
        "fused nodes also round differently, or from the re-use of buffers.");
  return lines;
}

}  // namespace onnxscope
