#include "core/passes/axis_role.h"

#include <algorithm>
#include <cctype>

#include "core/feeds/input_type.h"

namespace onnxscope {

AxisRole roleOf(const Symbol& symbol) {
  const std::string& name = symbol.name;
  if (hasWord(name, {"frames", "height", "len", "length", "samples", "seq", "seqlen", "sequence", "steps", "t", "time",
                     "tokens", "width"})) {
    return AxisRole::Other;
  }
  if (name == "b" || name == "B" || hasWord(name, {"batch", "batchsize", "bs", "bsz"})) return AxisRole::Batch;
  return leads(symbol) ? AxisRole::Leading : AxisRole::Other;
}

bool leads(const Symbol& symbol) {
  return !symbol.axes.empty() && std::ranges::all_of(symbol.axes, [](Place axis) { return axis.index == 0; });
}

bool isCacheLength(const Model& model, const Symbol& symbol) {
  if (symbol.axes.empty() || roleOf(symbol) == AxisRole::Batch) return false;
  return hasWord(symbol.name + " " + model.value(symbol.axes.front().value).name, {"cache", "past"});
}

bool isWord(std::string_view name) {
  return name != "None" && std::ranges::any_of(name, [](unsigned char c) { return std::isalpha(c) != 0 || c >= 0x80; });
}

}  // namespace onnxscope
