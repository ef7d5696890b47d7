// Attributes with which a node loads, so that asking the runtime shows nothing, but then fails on every input.

#include <algorithm>

#include "core/diagnose/checks/checks.h"
#include "core/model/schema.h"
#include "core/passes/repairs/operators.h"

namespace onnxscope {
namespace {

Diagnostic remainderOfFloats(const Examination& exam, const Node& node) {
  const ValueId input = node.input(0);
  return {.message = "Mod needs fmod = 1 for floats",
          .causes = {nodeCause(exam.model, node.id, "its fmod is 0, which the standard allows only for integers"),
                     valueCause(exam.model, input,
                                fmt::format("{} is {}", exam.model.value(input).name,
                                            typeName(exam.symbolic.of(input).element)))},
          .fixes = {Fix::guess(changeAttributes({node.id}, {Attribute::ofInt("fmod", 1)}, {}),
                               "the result may have the sign of the dividend, as in C and unlike Python's %")}};
}

bool isRemainderOfFloats(const Examination& exam, const Node& node) {
  const Attribute* fmod = node.is("Mod") ? node.attribute("fmod") : nullptr;
  return node.is("Mod") && node.input(0) && isFloating(exam.symbolic.of(node.input(0)).element) &&
         (!fmod || node.intAttribute("fmod") == 0) && !isNewerThanKnown(exam.model, node);
}

bool hasOtherThanOnes(const Node& node, std::string_view attribute) {
  return std::ranges::any_of(node.intsAttribute(attribute).value_or(Dims()), [](int64_t size) { return size != 1; });
}

// Only ONNX Runtime has its contributed operators.
bool isDilatedWithAutomaticPads(const Examination& exam, const Node& node) {
  return exam.runtime.hasContribOperators && node.is("Conv") &&
         node.stringAttribute("auto_pad").value_or("").starts_with("SAME_") && hasOtherThanOnes(node, "dilations");
}

// With a stride, they would depend on the input's size.
std::optional<Dims> explicitPads(const Examination& exam, const Node& node) {
  constexpr int64_t largest = 1 << 20;
  const Dims dilations = *node.intsAttribute("dilations");
  const auto weight = node.input(1) ? exam.symbolic.of(node.input(1)).dims() : std::nullopt;
  if (hasOtherThanOnes(node, "strides") || !weight || weight->size() != dilations.size() + 2) return {};
  Dims pads(2 * dilations.size());
  for (size_t axis = 0; axis < dilations.size(); ++axis) {
    const int64_t kernel = (*weight)[axis + 2];
    if (kernel < 1 || kernel > largest || dilations[axis] < 1 || dilations[axis] > largest) return {};
    const int64_t total = (kernel - 1) * dilations[axis];
    pads[axis] = node.stringAttribute("auto_pad") == "SAME_UPPER" ? total / 2 : total - total / 2;
    pads[axis + dilations.size()] = total - pads[axis];
  }
  return pads;
}

Diagnostic dilatedWithAutomaticPads(const Examination& exam, const Node& node) {
  Diagnostic found{
      .message = fmt::format("{} does not take auto_pad = {} together with dilations", exam.runtime.name,
                             attributeText(*node.attribute("auto_pad"))),
      .causes = {nodeCause(exam.model, node.id, "its dilations are " + attributeText(*node.attribute("dilations")))}};
  if (const auto pads = explicitPads(exam, node)) {
    found.fixes.push_back(Fix::certain(changeAttributes({node.id}, {Attribute::ofInts("pads", *pads)}, {"auto_pad"})));
  } else {
    found.advice.emplace_back("give the convolution explicit pads");
  }
  return found;
}

}  // namespace

void checkAttributeValues(Examination& exam) {
  for (const NodeId id : exam.model.allNodes()) {
    const Node& node = exam.model.node(id);
    const auto describe = isRemainderOfFloats(exam, node)          ? remainderOfFloats
                          : isDilatedWithAutomaticPads(exam, node) ? dilatedWithAutomaticPads
                                                                   : nullptr;
    if (!describe || exam.explainedNodes.contains(id)) continue;
    // A subgraph may not run.
    const bool surelyRuns = node.graph == exam.model.mainGraph().id || id == exam.focus;
    exam.report(codes::invalidAttribute, surelyRuns ? Severity::Error : Severity::Warning, [&] {
      Diagnostic found = describe(exam, node);
      found.node = id;
      return found;
    });
  }
}

}  // namespace onnxscope
