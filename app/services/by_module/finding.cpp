#include "app/services/by_module/finding.h"

#include "core/base/text.h"
#include "core/diagnose/wording.h"

namespace onnxscope {

std::string ModuleDifference::title() const {
  return module + (call > 0 ? fmt::format(" (call {})", call) : "") +
         (mergedModule.empty() ? "" : fmt::format(" (with {})", mergedModule));
}

std::string ModuleFinding::place() const {
  if (!first) return "";
  const std::string source = first->makesError() ? ", which makes the error"
                             : !first->own       ? ""
                             : maker             ? ", which inherits the error from " + maker->title()
                                                 : ", which inherits the error";
  return fmt::format("first in the module {}{}", first->title(), source);
}

std::vector<std::string> ModuleFinding::explanation(const Model& model) const {
  if (compared == 0)
    return {"No saved module was found among the names of the nodes, so the place where the runs part is not known."};
  std::vector<std::string> lines;
  if (first) {
    lines.push_back(fmt::format("Its output {}: {}.", model.value(first->value).name, first->total.text()));
    lines.emplace_back(first->makesError() ? "It differs even when it is given the saved inputs."
                       : first->own        ? "Given the saved inputs, it agrees."
                                           : "Its inputs were not all saved, so it may only inherit the error.");
  } else {
    lines.emplace_back("Every module on the way to the outputs agrees.");
  }
  if (maker && !maker->mergedModule.empty())
    lines.push_back(fmt::format("{} has no nodes of its own: it was merged into {}, or is missing.",
                                maker->mergedModule, maker->module));
  std::vector<std::string> names;
  for (const NodeId id : suspects) names.push_back(nodeText(model, id));
  if (!names.empty()) {
    lines.push_back(fmt::format("Between it and the last values that agree {} {}.", names.size() == 1 ? "is" : "are",
                                listed(names)));
    if (!first) lines.back() = fmt::format("After them, the runs part at {}.", listed(names, "or"));
  } else if (first && first->own && !maker) {
    lines.emplace_back("Its inputs are within the tolerance, so it magnifies small differences.");
  }
  lines.push_back(fmt::format("{} compared{}.", counted(compared, "module was", "modules were"),
                              uncompared.empty() ? ""
                                                 : fmt::format("; no tensor of the graph stands for the output of {}",
                                                               listed(uncompared, "or", 3))));
  return lines;
}

}  // namespace onnxscope
