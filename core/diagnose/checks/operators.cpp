#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/diagnose/refusals/opsets.h"
#include "core/diagnose/refusals/trials.h"
#include "core/diagnose/refusals/unknown_operators.h"
#include "core/model/queries.h"
#include "core/ops/ops.h"
#include "core/passes/repairs/aten.h"
#include "core/shapes/rules/rules.h"

namespace onnxscope {
namespace {

// Later releases of the standard have added attributes to this opset, and may add to those after it.
constexpr int64_t firstAmendedOpset = 25;
// The runtime is asked about no more operators outside the standard.
constexpr size_t mostOperatorsAsked = 256;

// Operators outside the standard that runtimes are known to have.
bool isRuntimeExtension(const Node& node) {
  if (node.domain.empty()) return ops::has(node, ops::Unofficial);
  if (node.domain == "com.microsoft.extensions") return false;  // Those need a library of their own.
  return node.domain.starts_with("com.microsoft") || node.domain == "org.openvinotoolkit";
}

// The attribute that the schema lacks, where a runtime that is newer than onnxscope may have it.
const Attribute* laterAttribute(const Examination& exam, const Node& node, const OperatorSchema& schema) {
  if (exam.runtime.newestOpset <= newestKnownOpset() || exam.model.opsetOf(node) < firstAmendedOpset) return nullptr;
  const auto found = std::ranges::find_if(
      node.attributes, [&](const Attribute& attribute) { return !formalAttribute(&schema, attribute.name); });
  return found == node.attributes.end() ? nullptr : &*found;
}

class OperatorCheck {
 public:
  explicit OperatorCheck(Examination& exam) : exam_(exam), model_(exam.model) {}

  void run() {
    for (const NodeId id : model_.allNodes()) sort(model_.node(id));
    if (!atenNodes_.empty()) exam_.report(atenFault(exam_, exam_.withFocusFirst(atenNodes_)));
    // A runtime stops at the first in the file.
    for (const auto& [fault, nodes] : faults_) reportFault(fault, exam_.withFocusFirst(nodes));
    if (!extensions_.empty()) reportExtensions(exam_.withFocusFirst(extensions_));
  }

 private:
  void sort(const Node& node) {
    const int64_t opset = model_.opsetOf(node);
    // Which version of the standard's domains a runtime then takes is not known.
    const bool lacksStandardImport = opset <= 0 && newestKnownOpset(node.domain) > 0;
    if (lacksStandardImport || model_.functionOf(node)) return;
    const OperatorSchema* schema = findSchema(node.domain, node.opType, opset);
    if (!schema) return sortUnknown(node);
    const std::string fault = schema->deprecated ? "" : faultOfForm(node, *schema);
    if ((!schema->deprecated && fault.empty()) || isNewerThanKnown(model_, node)) return;
    if (const Attribute* later = schema->deprecated ? nullptr : laterAttribute(exam_, node, *schema)) {
      return noteLaterAttribute(node, *later);
    }
    if (!fault.empty()) exam_.explainedNodes.insert(node.id);
    add(node, fault);
  }

  void sortUnknown(const Node& node) {
    if (isNewerThanKnown(model_, node) && !isRuntimeExtension(node)) return;
    const std::optional<bool> isAtHome = runtimeHas(node);
    if (isAtHome == true) return;
    const bool mayBeThere = !isAtHome && isRuntimeExtension(node);
    if (!mayBeThere) exam_.explainedNodes.insert(node.id);
    if (!atenOperatorOf(node).empty()) {
      atenNodes_.push_back(node.id);
    } else if (mayBeThere) {
      extensions_.push_back(node.id);
    } else {
      add(node, {});
    }
  }

  // Nothing where that is not known.
  std::optional<bool> runtimeHas(const Node& node) {
    // The rules of inference for operators outside the standard are all for ONNX Runtime's. If this release lacks one,
    // checkLoading finds that.
    if (isRuntimeExtension(node) && exam_.runtime.hasContribOperators && shapes::findRule(node.domain, node.opType))
      return true;
    const std::pair key(node.domain, node.opType);
    if (const auto known = operatorsOfRuntime_.find(key); known != operatorsOfRuntime_.end()) return known->second;
    const bool mayAsk = exam_.loader && exam_.countOf(codes::versionTooNew) == 0 && node.opType != "EPContext";
    if (!mayAsk || operatorsOfRuntime_.size() == mostOperatorsAsked) return {};
    return operatorsOfRuntime_[key] = runtimeHasOperator(exam_, node.domain, node.opType, model_.opsetOf(node));
  }

  // `fault` is empty for an operator that is unknown or retired.
  void add(const Node& node, const std::string& fault) {
    const auto [index, isNew] = indexOfFault_.try_emplace({operatorText(node), fault}, faults_.size());
    if (isNew) faults_.emplace_back(fault, std::vector<NodeId>());
    faults_[index->second].second.push_back(node.id);
  }

  void noteLaterAttribute(const Node& node, const Attribute& later) {
    if (!laterAttributes_.emplace(node.opType, later.name).second) return;
    exam_.report({.code = codes::newerThanKnown,
                  .severity = Severity::Note,
                  .message = fmt::format("onnxscope does not know the attribute {} of {}", later.name, node.opType),
                  .node = node.id,
                  .advice = {"run the model, and the runtime, which is newer, decides whether it is valid"}});
  }

  void reportFault(const std::string& fault, const std::vector<NodeId>& nodes) {
    const Node& node = model_.node(nodes.front());
    if (!fault.empty()) {
      return exam_.report(codes::invalidNode, Severity::Error, [&] {
        Diagnostic found{.message = fault, .node = node.id};
        if (nodes.size() > 1) found.details.push_back(alikeText(nodes.size()));
        suggestOpset(exam_, node, found);
        return found;
      });
    }
    if (exam_.countOf(codes::unknownOperator) < static_cast<int>(mostOperatorsAsked)) {
      exam_.report(unknownOperatorFault(exam_, nodes));
    } else {
      exam_.report({.code = codes::unknownOperator,
                    .severity = node.domain.empty() ? Severity::Error : Severity::Warning,
                    .message = operatorText(node) + " is not an operator of the model's opset",
                    .node = node.id});
    }
  }

  void reportExtensions(const std::vector<NodeId>& nodes) {
    std::vector<std::string> names;
    std::set<std::string> seen;
    for (const NodeId id : nodes) {
      if (const auto [name, isNew] = seen.insert(operatorText(model_.node(id))); isNew) names.push_back(*name);
    }
    Diagnostic found{.code = codes::unknownOperator,
                     .severity = Severity::Note,
                     .message = fmt::format("only some runtimes have {}, which the model's opset lacks", listed(names)),
                     .node = nodes.front()};
    if (nodes.size() > 1) found.details.push_back(alikeText(nodes.size()));
    exam_.report(std::move(found));
  }

  Examination& exam_;
  const Model& model_;
  std::vector<std::pair<std::string, std::vector<NodeId>>> faults_;
  std::map<std::pair<std::string, std::string>, size_t> indexOfFault_;
  std::vector<NodeId> atenNodes_;
  std::vector<NodeId> extensions_;
  std::set<std::pair<std::string, std::string>> laterAttributes_;
  std::map<std::pair<std::string, std::string>, bool> operatorsOfRuntime_;
};

}  // namespace

void checkOperators(Examination& exam) { OperatorCheck(exam).run(); }

}  // namespace onnxscope
