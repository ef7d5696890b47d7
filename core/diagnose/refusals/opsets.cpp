#include "core/diagnose/refusals/opsets.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/exporter.h"
#include "core/ops/ops.h"
#include "core/passes/by_hand/values.h"
#include "core/passes/change_opset.h"
#include "core/passes/repairs/repairs.h"

namespace onnxscope {
namespace {

std::string parameterFault(const std::vector<ValueId>& values, const std::vector<FormalParameter>& formals,
                           std::string_view noun) {
  using Presence = FormalParameter::Presence;
  if (values.size() > formals.size() && (formals.empty() || formals.back().presence != Presence::Variadic)) {
    return fmt::format("it has {}, but takes at most {}", counted(std::ssize(values), noun), formals.size());
  }
  for (size_t i = 0; i < formals.size(); ++i) {
    if (formals[i].presence == Presence::Required && (i >= values.size() || !values[i])) {
      return fmt::format("its {} {} is missing", noun, formals[i].name);
    }
  }
  return {};
}

bool fitsFormOf(const Node& node, int64_t opset) {
  const OperatorSchema* schema = findSchema(node.domain, node.opType, opset);
  return schema && !schema->deprecated && faultOfForm(node, *schema).empty();
}

bool fitsTypesOf(const Shapes& shapes, const Node& node, int64_t opset) {
  const OperatorSchema& schema = *findSchema(node.domain, node.opType, opset);
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (!node.inputs[slot]) continue;
    const ValueShape& input = shapes.of(node.inputs[slot]);
    const std::vector<ElementType>& taken = schema.input(slot)->tensorTypes;
    const bool isTyped = input.kind == ValueKind::Tensor && input.element != ElementType::Undefined;
    if (isTyped && !taken.empty() && std::ranges::count(taken, input.element) == 0) return false;
  }
  return true;
}

// The nearest that the node fits in form and types, or else in form alone.
std::optional<int64_t> writtenOpset(const Examination& exam, const Node& node) {
  const std::vector<int64_t> fitting = fittingOpsets(node, exam.model.opsetOf(node));
  const auto typed = std::ranges::find_if(fitting, [&](int64_t at) { return fitsTypesOf(exam.symbolic, node, at); });
  if (typed != fitting.end()) return *typed;
  return fitting.empty() ? std::nullopt : std::optional(fitting.front());
}

bool isOfStandard(const Model& model, const Node& node) {
  return node.domain.empty() && !model.functionOf(node) &&
         (findSchema(model, node) || !ops::has(node, ops::Unofficial));
}

// The nodes that are written for another opset than the model's, with that opset. Nothing if one fits none.
std::optional<std::map<NodeId, int64_t>> strayNodes(const Examination& exam) {
  std::map<NodeId, int64_t> strays;
  for (const NodeId id : exam.model.allNodes()) {
    const Node& node = exam.model.node(id);
    const int64_t imported = exam.model.opsetOf(node);
    if (!isOfStandard(exam.model, node) || (fitsFormOf(node, imported) && fitsTypesOf(exam.symbolic, node, imported)))
      continue;
    const auto written = writtenOpset(exam, node);
    if (!written || (exam.runtime.newestOpset > 0 && *written > exam.runtime.newestOpset)) return {};
    if (*written != imported) strays[id] = *written;
  }
  return strays;
}

}  // namespace

std::string faultOfForm(const Node& node, const OperatorSchema& schema) {
  if (const auto checked = checkAttributes(schema, node.attributes); !checked) return checked.error().message;
  const std::string fault = parameterFault(node.inputs, schema.inputs, "input");
  return fault.empty() ? parameterFault(node.outputs, schema.outputs, "output") : fault;
}

std::vector<int64_t> fittingOpsets(const Node& node, int64_t near) {
  std::vector<int64_t> fitting;
  for (int64_t opset = oldestConvertibleOpset; node.domain.empty() && opset <= newestKnownOpset(); ++opset) {
    if (fitsFormOf(node, opset)) fitting.push_back(opset);
  }
  std::ranges::stable_sort(fitting, {}, [&](int64_t opset) { return std::abs(opset - near); });
  return fitting;
}

Cause importCause(std::string message) {
  return {.kind = Cause::Kind::Model, .name = "opset_import", .message = std::move(message)};
}

void suggestOpset(const Examination& exam, const Node& node, Diagnostic& found) {
  const Model& model = exam.model;
  const int64_t imported = model.opsetOf(node);
  const std::optional<int64_t> written = writtenOpset(exam, node);
  if (!written || *written == imported) return;
  const bool fitsForm = fitsFormOf(node, imported);
  found.causes.push_back(
      importCause(fmt::format("{} opset {}, but the model imports {}",
                              fitsForm ? "it takes that type from" : "the node is written for", *written, imported)));
  if (exam.runtime.newestOpset > 0 && *written > exam.runtime.newestOpset) return;
  if (*written > imported) found.advice.push_back(opsetAdvice(model, *written) + " or higher");

  // A script that stamps another opset on a model leaves all its nodes in the form of the old one.
  const bool allFit = !fitsForm && std::ranges::all_of(model.allNodes(), [&](NodeId id) {
    return !isOfStandard(model, model.node(id)) || fitsFormOf(model.node(id), *written);
  });
  if (allFit) {
    found.fixes.push_back(
        Fix::guess(declareOpset(*written), fmt::format("every node was written for opset {}", *written)));
    return;
  }
  // Merging two models leaves nodes of both.
  if (const auto strays = strayNodes(exam); strays && imported >= oldestConvertibleOpset) {
    found.fixes.push_back(Fix::guess(unifyOpsets(model, *strays),
                                     fmt::format("every node that fits opset {} was written for it", imported)));
  }
}

}  // namespace onnxscope
