#include "core/diagnose/doubts.h"

#include "core/diagnose/wording.h"

namespace onnxscope {

std::vector<std::string> doubtLines(const Model& model, const Unbaking& unbaking) {
  std::vector<std::string> lines;
  std::set<std::pair<ValueId, NodeId>> seen;
  for (const auto& [node, holder, number, meaning] : unbaking.doubts) {
    if (!seen.emplace(holder, holder ? NodeId{} : node).second) continue;
    lines.push_back(fmt::format("{}{} in {} may have been computed from {}, and the fix leaves it as it is",
                                holder ? model.value(holder).name : "an attribute",
                                number ? fmt::format(" = {:.6g}", *number) : "", nodeText(model, node), meaning));
  }
  return shortened(std::move(lines), 3);
}

}  // namespace onnxscope
