#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/model/links.h"
#include "core/model/schema.h"
#include "core/passes/repairs/repairs.h"

namespace onnxscope {
namespace {

struct Unreadable {
  NodeId node;
  ValueId value;
  std::string reason;
  int count = 0;
};

void reportUnreadable(Examination& exam, const std::string& file, const Unreadable& first) {
  const Model& model = exam.model;
  const std::string name = first.value ? model.value(first.value).name : "its tensor";
  Diagnostic found{.code = codes::unreadableWeight,
                   .message = first.count > 1 ? fmt::format("{} cannot be read", counted(first.count, "weight"))
                                              : fmt::format("{} cannot be read", name),
                   .node = first.node,
                   .value = first.value};
  found.causes = {first.value ? valueCause(model, first.value, first.reason)
                              : nodeCause(model, first.node, first.reason)};
  if (file.empty()) {
    found.advice.emplace_back("the file is damaged, or a script changed the weight's shape without its data");
  } else if (unfollowedLinks(model).empty()) {
    found.advice.push_back(fmt::format("put the whole of {} beside the model, as it was exported", file));
  } else {
    found.advice.emplace_back("if you trust where the links lead, load the model again with --follow-links");
  }
  exam.report(std::move(found));
}

// The weights of one missing file are one fault.
void checkData(Examination& exam) {
  const Model& model = exam.model;
  std::map<std::string, Unreadable> byFile;
  const auto check = [&](const WeightPtr& weight, NodeId node, ValueId value) {
    const auto checked = weight ? weight->check() : Result<>();
    if (checked) return;
    // A newer version of the format may have more element types.
    if (weight->type() == ElementType::Undefined && model.header().irVersion > newestKnownIrVersion()) return;
    const Unreadable fault{node, value, checked.error().message};
    if (value) {
      for (const Use reader : model.uses(value)) exam.explainedNodes.insert(reader.node);
    }
    exam.explainedNodes.insert(node);
    if (weight->externalFile().empty()) return reportUnreadable(exam, "", fault);
    ++byFile.try_emplace(weight->externalFile(), fault).first->second.count;
  };
  for (const ValueId id : model.allValues()) check(model.value(id).weight, {}, id);
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    for (const Attribute& attribute : node.attributes) {
      for (const WeightPtr& weight : attribute.tensors)
        check(weight, id, node.is("Constant") ? node.output(0) : ValueId{});
    }
  }
  for (const auto& [file, first] : byFile) reportUnreadable(exam, file, first);
}

// -1 is a common way to write "any size".
void checkDeclaredSizes(Examination& exam) {
  for (const ValueId id : exam.model.allValues()) {
    const Value& value = exam.model.value(id);
    const auto isInvalid = [](const DeclaredDim& dim) { return dim.size.value_or(0) < -1; };
    if (!value.declared.shape || std::ranges::none_of(*value.declared.shape, isInvalid)) continue;
    exam.report({.code = codes::invalidSize,
                 .severity = Severity::Warning,
                 .message = fmt::format("{} is declared with a negative size", value.name),
                 .value = id,
                 .causes = {valueCause(exam.model, id, "the file says " + declaredTypeText(value.declared))},
                 .advice = {"runtimes differ on what that means: give an axis of any size a name"}});
  }
}

void checkUse(Examination& exam) {
  const Model& model = exam.model;
  std::vector<ValueId> unused;
  std::vector<std::string> names;
  int64_t bytes = 0;
  for (const ValueId id : model.allValues()) {
    const Value& value = model.value(id);
    if (!value.weight || model.hasDefault(id) || !model.uses(id).empty() || model.isGraphOutput(id)) continue;
    unused.push_back(id);
    names.push_back(value.name);
    if (__builtin_add_overflow(bytes, value.weight->byteSize(), &bytes)) bytes = std::numeric_limits<int64_t>::max();
  }
  // Beside broken wiring, an unused weight is a clue and not clutter.
  if (unused.empty() || exam.countOf(codes::danglingName) + exam.countOf(codes::duplicateName) > 0) return;
  exam.report({.code = codes::unusedWeight,
               .severity = Severity::Note,
               .message = "nothing reads " + listed(names, "and", 3),
               .details = {fmt::format("{} of {}", counted(std::ssize(unused), "weight"), byteSizeText(bytes))},
               .value = unused.front(),
               .fixes = {Fix::certain(removeUnreadWeights(unused))}});
}

}  // namespace

void checkWeights(Examination& exam) {
  checkData(exam);
  checkDeclaredSizes(exam);
  checkUse(exam);
}

}  // namespace onnxscope
