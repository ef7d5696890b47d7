#include "app/services/blame.h"
#include "core/base/text.h"
#include "core/diagnose/runtime_gist.h"
#include "providers/api/python_scripts.h"

namespace onnxscope {

std::string Blame::headline() const {
  const std::string_view effect = fails ? "fail" : "change its results";
  switch (outcome) {
    case Outcome::NoChange: return "The optimiser does not change this run";
    case Outcome::FailsAnyway: return "The optimiser is not to blame: the model fails with optimisation off too";
    case Outcome::Level: return fmt::format("Optimisation makes the model {}, though no one pass does", effect);
    case Outcome::Passes: break;
  }
  return fmt::format("{} {} the model {}", listed(passes), passes.size() == 1 ? "makes" : "each make", effect);
}

std::vector<std::string> Blame::explanation() const {
  if (outcome == Outcome::NoChange && !nanOutput.empty())
    return {fmt::format("{} holds NaN with optimisation on and off alike. Any other values agree.", nanOutput)};
  if (outcome == Outcome::NoChange) return {fmt::format("The outputs agree with those of a run {}.", referenceSetting)};
  if (outcome == Outcome::FailsAnyway) return {"ONNX Runtime said: " + runtimeGist(symptom)};
  std::vector<std::string> lines{fails ? "ONNX Runtime said: " + runtimeGist(symptom) : symptom + '.'};
  if (untruths.empty()) {
    lines.push_back(fails ? "No shape that the model states explains it, so this may be a fault of ONNX Runtime."
                          : "No shape that the model states explains it: this is a fault of ONNX Runtime, or rounding "
                            "that the model magnifies.");
  } else {
    const size_t more = untruths.size() - std::min<size_t>(untruths.size(), 2);
    lines.push_back(fmt::format("The model misled the optimiser: {}{}.",
                                joined({untruths.begin(), untruths.end() - static_cast<ptrdiff_t>(more)}, "; "),
                                more > 0 ? fmt::format("; and {} more", more) : ""));
    lines.push_back("Without these claims the run is right with every pass on, so repairing the model is the cure.");
  }
  if (!alternatives.empty()) lines.push_back(fmt::format("Turning off {} also avoids it.", listed(alternatives, "or")));
  return lines;
}

std::vector<std::pair<std::string, std::string>> Blame::settings() const {
  if (outcome == Outcome::Level) {
    const std::string_view level = ortLevelName(cured.optimization);
    return {{"Python", fmt::format("options.graph_optimization_level = ort.GraphOptimizationLevel.{}", level)},
            {"C++", fmt::format("options.SetGraphOptimizationLevel({});", level)},
            {"onnxscope", fmt::format("--optimize {}", optimizationName(cured.optimization))}};
  }
  if (outcome != Outcome::Passes) return {};
  const std::vector<std::string>& off = cured.disabledPasses;
  return {{"Python", fmt::format("ort.InferenceSession(path, disabled_optimizers={})", pythonList(off))},
          {"C++", fmt::format(R"(options.AddConfigEntry("optimization.disable_specified_optimizers", "{}");)",
                              joined(off, ";"))},
          {"onnxscope", "--disable-pass " + joined(off, " --disable-pass ")}};
}

}  // namespace onnxscope
