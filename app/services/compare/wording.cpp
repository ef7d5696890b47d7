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
  if (comparison.uncompared > 0)
    lines.push_back(fmt::format("{} before it could not be compared, so the cause may lie there.",
                                counted(comparison.uncompared, "node")));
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

std::vector<std::string> outputsWhere(const Comparison& comparison, bool (*holds)(const Difference&)) {
  std::vector<std::string> names;
  for (const auto& [value, difference] : comparison.outputs)
    if (holds(difference)) names.push_back(comparison.model->value(value).name);
  return names;
}

std::vector<std::string> outputsWithNan(const Comparison& comparison) {
  return outputsWhere(comparison, [](const Difference& difference) { return difference.nanInBoth > 0; });
}

void explainAgreement(const Comparison& comparison, std::vector<std::string>& lines) {
  const bool isPartial = !comparison.lostOutputs.empty() || !comparison.extraOutputs.empty();
  const bool isLone = comparison.outputs.size() == 1;
  lines.push_back(fmt::format("{}{} {} within the relative tolerance of {:g}.", isLone ? "The output" : "All outputs",
                              isPartial ? " that both have" : "", isLone ? "agrees" : "agree", comparison.tolerance));
  const auto inner =
      std::ranges::count_if(comparison.nodes, [](const NodeDifference& node) { return !node.total.agrees(); });
  if (inner > 0)
    lines.push_back(fmt::format("{} past it, with no effect on the outputs.", counted(inner, "node is", "nodes are")));
}

void explainDifference(const Comparison& comparison, std::vector<std::string>& lines) {
  const Model& model = *comparison.model;
  const bool fails = comparison.referenceFailure || comparison.actualFailure;
  if (comparison.modules) {
    std::ranges::move(comparison.modules->explanation(model), std::back_inserter(lines));
  } else if (!comparison.magnifiers.empty()) {
    explainDrift(comparison, lines);
  } else if (const NodeDifference* node = comparison.find(comparison.first); node && !node->total.agrees()) {
    explainFirst(comparison, *node, lines);
  } else if (comparison.nodes.empty() && !fails && !comparison.onlyWhenWhole) {
    lines.emplace_back("Only the outputs could be compared, so the node at which the runs part is not known.");
  }
  if (comparison.referenceFailure)
    lines.push_back(failureLine(model, comparison.referenceName, *comparison.referenceFailure));
  if (comparison.actualFailure) lines.push_back(failureLine(model, comparison.actualName, *comparison.actualFailure));
  if (comparison.onlyWhenWhole)
    lines.push_back(fmt::format(
        "Run node by node, {}, so this comes from running the model as a whole: from the optimiser, whose fused nodes "
        "also round differently, or from the re-use of buffers.",
        fails ? "nothing fails" : "the outputs agree"));
}

void explainSamples(const Comparison& comparison, std::vector<std::string>& lines) {
  const Samples& samples = comparison.samples;
  if (samples.empty()) return;
  const std::string& name = samples.name(comparison.sample);
  const std::string all = counted(static_cast<int64_t>(samples.size()), "sample");
  if (!comparison.accuracy) return lines.push_back(fmt::format("This is on the sample {}.", name));
  lines.push_back(
      comparison.differingSamples == 0
          ? fmt::format("They agree on all {}. This is on {}, which comes closest to differing.", all, name)
          : fmt::format("They differ on {} of {}. This is on the worst, {}.", comparison.differingSamples, all, name));
}

void explainQuality(const Comparison& comparison, std::vector<std::string>& lines) {
  const Quality& quality = comparison.quality;
  if (!comparison.accuracy || (!quality.cosine && !quality.snrDb)) return;
  lines.push_back(
      fmt::format("That {} {}.", quality.isReachedBy(*comparison.accuracy) ? "reaches" : "misses", quality.text()));
}

void explainAccuracy(const Comparison& comparison, std::vector<std::string>& lines) {
  const ModelAccuracy& accuracy = *comparison.accuracy;
  const Culprits& culprits = *comparison.culprits;
  explainQuality(comparison, lines);
  if (culprits.inTrueHalf) {
    lines.push_back(fmt::format("The provider hides an error by computing in float32. In true float16: {}.",
                                culprits.inTrueHalf->text()));
  }
  if (accuracy.outputs().size() > 1) {
    lines.push_back(fmt::format("Each figure is the worst of {}. The noisiest is {}.",
                                counted(std::ssize(accuracy.outputs()), "output"), accuracy.worst().name));
  }
  if (comparison.samples.size() > 1) {
    lines.push_back(fmt::format("The worst of {} is {}, with {}.",
                                counted(static_cast<int64_t>(comparison.samples.size()), "sample"),
                                comparison.samples.name(accuracy.worstSample()),
                                decibelText(accuracy.worst().accuracy.snrDbOf(accuracy.worstSample()))));
  }
  if (!comparison.feeds.generated.empty())
    lines.emplace_back("The inputs were generated, so these figures prove little. Give real samples.");
  if (culprits.weightsSnrDb && culprits.activationsSnrDb) {
    lines.push_back(fmt::format("{} only the weights gives {}, and only the activations {}.",
                                comparison.samples.size() > 1 ? "On that sample, rounding" : "Rounding",
                                decibelText(*culprits.weightsSnrDb), decibelText(*culprits.activationsSnrDb)));
  }
  lines.insert(lines.end(), culprits.notes.begin(), culprits.notes.end());
}

}  // namespace

std::string_view NodeDifference::verdict() const {
  if (own && !own->agrees()) return "makes the error";
  if (total.agrees()) return {};
  return own ? "inherits the error" : "differs";
}

std::string Comparison::headline() const {
  const std::string sides = fmt::format("{} and {}", referenceName, actualName);
  if (culprits) return fmt::format("{} against {}: {}", actualName, referenceName, accuracy->text());
  if (!runsDiffer()) {
    const std::vector<std::string> withNan = outputsWithNan(*this);
    if (!lostOutputs.empty())
      return fmt::format("{} lacks the output{} {} of {}", actualName, lostOutputs.size() == 1 ? "" : "s",
                         listed(lostOutputs), referenceName);
    if (!withNan.empty()) return fmt::format("Both {} give NaN in {}", sides, listed(withNan));
    return fmt::format("No difference between {}{}", sides,
                       extraOutputs.empty() ? "" : " in the outputs that both have");
  }
  if (referenceFailure && actualFailure) return fmt::format("Both {} fail", sides);
  if (!magnifiers.empty()) return fmt::format("The runs of {} drift apart, though no node makes the error", sides);
  if (modules && modules->first) return fmt::format("The runs of {} differ {}", sides, modules->place());
  if (!first || modules) return fmt::format("The runs of {} differ", sides);
  return fmt::format("The runs of {} first differ at {}{}", sides, uncompared > 0 ? "or before " : "",
                     nodeText(*model, first));
}

std::vector<std::string> Comparison::explanation() const {
  std::vector<std::string> lines;
  if (!borrowed.empty())
    lines.push_back(fmt::format("Eigen gives no opinion on {}, which it left to ONNX Runtime.", listed(borrowed)));
  const std::vector<std::string> allNan =
      outputsWhere(*this, [](const Difference& difference) { return difference.isAllNan(); });
  if (culprits) {
    explainAccuracy(*this, lines);
  } else {
    explainSamples(*this, lines);
    if (runsDiffer()) explainDifference(*this, lines);
    if (!runsDiffer() && allNan.empty()) explainAgreement(*this, lines);
    if (accuracy) lines.push_back(fmt::format("The accuracy is {}.", accuracy->text()));
    explainQuality(*this, lines);
  }
  if (!allNan.empty())
    lines.push_back(
        fmt::format("Nothing but NaN is in {}, so this run cannot show that the two agree.", listed(allNan)));
  if (!lostOutputs.empty() && (runsDiffer() || culprits))
    lines.push_back(fmt::format("{} lacks {}, which {} gives.", actualName, listed(lostOutputs), referenceName));
  if (!extraOutputs.empty())
    lines.push_back(fmt::format("{} has nothing to compare with {}.", referenceName, listed(extraOutputs)));
  lines.insert(lines.end(), notes.begin(), notes.end());
  return lines;
}

}  // namespace onnxscope
