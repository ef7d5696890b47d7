#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/model/schema.h"
#include "core/ops/ops.h"
#include "core/passes/by_hand/values.h"
#include "core/passes/repairs/repairs.h"
#include "core/shapes/rules/rules.h"

namespace onnxscope {
namespace {

constexpr int64_t oldestOpset = 7;
// Later releases of the standard have added attributes to this opset, and may add to those after it.
constexpr int64_t firstAmendedOpset = 25;

// Operators outside the standard that runtimes are known to have.
bool isRuntimeExtension(const Node& node) {
  if (node.domain.empty()) return ops::has(node, ops::Unofficial);
  return node.domain.starts_with("com.microsoft") || node.domain == "org.openvinotoolkit";
}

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

std::string faultOf(const Node& node, const OperatorSchema& schema) {
  if (const auto checked = checkAttributes(schema, node.attributes); !checked) return checked.error().message;
  const std::string fault = parameterFault(node.inputs, schema.inputs, "input");
  return fault.empty() ? parameterFault(node.outputs, schema.outputs, "output") : fault;
}

bool fitsOpset(const Node& node, int64_t opset) {
  const OperatorSchema* schema = findSchema(node.domain, node.opType, opset);
  return schema && !schema->deprecated && faultOf(node, *schema).empty();
}

// A script that stamps another opset on a model leaves nodes in the form of the old one.
void suggestOpset(const Examination& exam, const Node& node, Diagnostic& found) {
  const Model& model = exam.model;
  const int64_t imported = model.opsetOf(node);
  std::vector<int64_t> fitting;
  for (int64_t opset = oldestOpset; opset <= newestKnownOpset(); ++opset) {
    if (fitsOpset(node, opset)) fitting.push_back(opset);
  }
  if (!node.domain.empty() || fitting.empty()) return;
  std::ranges::stable_sort(fitting, {}, [&](int64_t opset) { return std::abs(opset - imported); });
  found.causes.push_back({.kind = Cause::Kind::Model,
                          .name = "opset_import",
                          .message = fmt::format("the node is written for opset {}, but the model imports {}",
                                                 fitting.front(), imported)});
  if (exam.runtime.newestOpset > 0 && fitting.front() > exam.runtime.newestOpset) return;
  const bool allFit = std::ranges::all_of(model.allNodes(), [&](NodeId id) {
    const Node& other = model.node(id);
    return !other.domain.empty() || isRuntimeExtension(other) || fitsOpset(other, fitting.front());
  });
  if (!allFit) return;
  found.fixes.push_back(
      Fix::guess(declareOpset(fitting.front()), fmt::format("every node was written for opset {}", fitting.front())));
}

// The attribute that the schema lacks, where a runtime that is newer than onnxscope may have it.
const Attribute* laterAttribute(const Examination& exam, const Node& node, const OperatorSchema& schema) {
  if (exam.runtime.newestOpset <= newestKnownOpset() || exam.model.opsetOf(node) < firstAmendedOpset) return nullptr;
  const auto found = std::ranges::find_if(node.attributes, [&](const Attribute& attribute) {
    return std::ranges::count(schema.attributes, attribute.name, &FormalAttribute::name) == 0;
  });
  return found == node.attributes.end() ? nullptr : &*found;
}

std::string operatorName(const Node& node) {
  return node.domain.empty() ? node.opType : node.domain + "." + node.opType;
}

// The rules of inference for operators outside the standard are all for ONNX Runtime's.
bool isAtHome(const Node& node, const RuntimeTraits& runtime) {
  return runtime.hasContribOperators && shapes::findRule(node.domain, node.opType);
}

void reportExtensions(Examination& exam, const std::vector<NodeId>& nodes) {
  const NodeId first = std::ranges::count(nodes, exam.focus) > 0 ? exam.focus : nodes.front();
  std::vector<std::string> names{operatorName(exam.model.node(first))};
  std::set<std::string> seen{names.front()};
  for (const NodeId id : nodes) {
    if (const auto [name, isNew] = seen.insert(operatorName(exam.model.node(id))); isNew) names.push_back(*name);
  }
  Diagnostic found{.code = codes::unknownOperator,
                   .severity = Severity::Note,
                   .message = fmt::format("only some runtimes have {}, which the model's opset lacks", listed(names)),
                   .node = first};
  if (nodes.size() > 1) found.details.push_back(counted(std::ssize(nodes), "node") + " are like this one");
  exam.report(std::move(found));
}

Diagnostic unknownOperator(const Node& node, const OperatorSchema* retired) {
  const std::string name = operatorName(node);
  Diagnostic found{codes::unknownOperator, Severity::Error, name + " is not an operator of the model's opset"};
  if (retired) {
    found.severity = Severity::Warning;
    found.message = fmt::format("{} was retired in opset {}", name, retired->sinceVersion);
  } else if (!node.domain.empty()) {
    found.severity = Severity::Warning;
    found.message = name + " is a custom operator, which runs only with its own library";
    found.advice.emplace_back("load its library with --custom-op-library, or export it as standard operators");
  }
  return found;
}

}  // namespace

void checkOperators(Examination& exam) {
  const Model& model = exam.model;
  std::map<std::pair<std::string, std::string>, std::vector<NodeId>> nodesByFault;
  std::vector<NodeId> extensions;
  std::set<std::pair<std::string, std::string>> laterAttributes;
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (model.opsetOf(node) <= 0 || model.functionOf(node)) continue;
    const OperatorSchema* schema = findSchema(model, node);
    if (!schema && isRuntimeExtension(node)) {
      if (!isAtHome(node, exam.runtime)) extensions.push_back(id);
      continue;
    }
    const bool isKnown = schema && !schema->deprecated;
    const std::string fault = isKnown ? faultOf(node, *schema) : "";
    if ((isKnown && fault.empty()) || isNewerThanKnown(model, node)) continue;
    if (const Attribute* later = isKnown ? laterAttribute(exam, node, *schema) : nullptr) {
      if (!laterAttributes.emplace(node.opType, later->name).second) continue;
      exam.report({.code = codes::newerThanKnown,
                   .severity = Severity::Note,
                   .message = fmt::format("onnxscope does not know the attribute {} of {}", later->name, node.opType),
                   .node = id,
                   .advice = {"run the model, and the runtime, which is newer, decides whether it is valid"}});
      continue;
    }
    if (!fault.empty()) exam.explainedNodes.insert(id);
    nodesByFault[{node.domain + "." + node.opType, fault}].push_back(id);
  }
  for (const auto& [key, nodes] : nodesByFault) {
    const Node& node = model.node(std::ranges::count(nodes, exam.focus) > 0 ? exam.focus : nodes.front());
    Diagnostic found = key.second.empty() ? unknownOperator(node, findSchema(model, node))
                                          : Diagnostic{codes::invalidNode, Severity::Error, key.second};
    found.node = node.id;
    if (nodes.size() > 1) found.details.push_back(counted(std::ssize(nodes), "node") + " are like this one");
    exam.report(found.code, found.severity, [&] {
      suggestOpset(exam, node, found);
      return found;
    });
  }
  if (!extensions.empty()) reportExtensions(exam, extensions);
}

}  // namespace onnxscope
