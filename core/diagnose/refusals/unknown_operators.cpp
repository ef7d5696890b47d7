#include "core/diagnose/refusals/unknown_operators.h"

#include <algorithm>

#include "core/base/letter_case.h"
#include "core/base/text.h"
#include "core/diagnose/exporter.h"
#include "core/diagnose/refusals/opsets.h"
#include "core/diagnose/refusals/trials.h"
#include "core/diagnose/runtime_gist.h"
#include "core/ops/ops.h"
#include "core/passes/repairs/aten.h"
#include "core/passes/repairs/operators.h"

namespace onnxscope {
namespace {

// The version of a domain that the node would have there.
int64_t versionOfDomain(const Model& model, const std::string& domain) {
  constexpr int64_t widelyReadOfMachineLearning = 3;
  if (model.opset(domain) > 0) return model.opset(domain);
  return domain == "ai.onnx.ml" ? widelyReadOfMachineLearning : 1;
}

bool domainHas(const Examination& exam, const Node& node, const std::string& domain) {
  const int64_t version = versionOfDomain(exam.model, domain);
  if (const OperatorSchema* schema = findSchema(domain, node.opType, version)) {
    return !schema->deprecated && faultOfForm(node, *schema).empty();
  }
  if (domain != "com.microsoft") return false;
  return exam.loader ? runtimeHasOperator(exam, domain, node.opType, version)
                     : ops::findDescription(domain, node.opType) != nullptr;
}

bool suggestDomain(const Examination& exam, const std::vector<NodeId>& nodes, Diagnostic& found) {
  const Node& node = exam.model.node(nodes.front());
  for (const std::string domain : {"", "ai.onnx.ml", "com.microsoft"}) {
    if (domain == node.domain || !domainHas(exam, node, domain)) continue;
    const int64_t version = versionOfDomain(exam.model, domain);
    Cause cause{.kind = Cause::Kind::Model,
                .name = domainText(domain),
                .message = fmt::format("{} has an operator {}, but the node's domain is {}", domainText(domain),
                                       node.opType, domainText(node.domain))};
    const auto inputs = exam.loader ? inputTypesOf(exam.symbolic, node) : std::nullopt;
    LoneNode moved{node, version, inputs.value_or(std::vector<DeclaredType>())};
    moved.node.domain = domain;
    if (const auto refusal = inputs ? refusalOf(exam, moved) : std::nullopt) {
      cause.details = {fmt::format("{} refuses the node in that domain too: {}", exam.runtime.name,
                                   runtimeGist(NodeLoader::withRealNames(refusal->message, exam.model, node)))};
    }
    found.causes.push_back(std::move(cause));
    found.fixes.push_back(Fix::guess(moveToDomain(nodes, domain, version),
                                     fmt::format("the {} of {} was meant", node.opType, domainText(domain))));
    return true;
  }
  return false;
}

void suggestSpelling(const Examination& exam, const Node& node, Diagnostic& found) {
  for (const std::string& name : operatorNames(node.domain, exam.model.opsetOf(node))) {
    if (lowerCase(name) == lowerCase(node.opType)) found.advice.push_back("the standard spells it " + name);
  }
}

std::string libraryAdvice(const std::string& domain) {
  if (domain == "ai.onnx.contrib" || domain == "com.microsoft.extensions") {
    return "that is the domain of onnxruntime-extensions: give its get_library_path() to --custom-op-library";
  }
  if (domain.starts_with("qonnx.") || domain.starts_with("finn.") || domain == "onnx.brevitas") {
    return "that is a domain of QONNX: run the model with the qonnx package, or export it as standard operators";
  }
  return "load its library with --custom-op-library, or export it as standard operators";
}

}  // namespace

Diagnostic unknownOperatorFault(const Examination& exam, const std::vector<NodeId>& nodes) {
  const Model& model = exam.model;
  const Node& node = model.node(nodes.front());
  const std::string name = operatorText(node);
  Diagnostic found{
      .code = codes::unknownOperator, .message = name + " is not an operator of the model's opset", .node = node.id};
  if (nodes.size() > 1) found.details.push_back(alikeText(nodes.size()));
  if (const OperatorSchema* retired = findSchema(model, node)) {
    const bool isRefused = exam.loader && inputTypesOf(exam.symbolic, node) &&
                           !loads(exam, {node, model.opsetOf(node), *inputTypesOf(exam.symbolic, node)});
    found.severity = isRefused ? Severity::Error : Severity::Warning;
    found.message = fmt::format("{} was retired in opset {}", name, retired->sinceVersion);
  } else if (node.domain == "com.microsoft") {
    found.message = fmt::format("{} has no operator {}", runtimeText(exam.runtime), name);
    found.advice.emplace_back("use a release of the runtime that is as new as the tool that made the model");
  } else if (!node.domain.empty() && newestKnownOpset(node.domain) == 0) {
    // The user's own program may well load the library.
    found.severity = Severity::Warning;
    found.message = name + " is a custom operator, which runs only with its own library";
    found.advice.push_back(libraryAdvice(node.domain));
    if (model.opsetOf(node) <= 0) found.details.push_back("the model does not import " + node.domain + " either");
    return found;
  }
  suggestOpset(exam, node, found);
  if (!found.causes.empty() || suggestDomain(exam, nodes, found)) return found;
  suggestSpelling(exam, node, found);
  const bool isInSomeOpset = findSchema(node.domain, node.opType, newestKnownOpset(node.domain)) != nullptr;
  found.causes.push_back(
      nodeCause(model, node.id,
                isInSomeOpset ? "the standard's " + node.opType + " of other opsets has other inputs or attributes"
                              : "neither the standard nor a function of the model defines " + name));
  if (found.advice.empty() && !isInSomeOpset)
    found.advice.emplace_back(
        "if it is a plugin or a custom operator, give it a domain of its own and load its library");
  return found;
}

Diagnostic atenFault(const Examination& exam, const std::vector<NodeId>& nodes) {
  const Model& model = exam.model;
  std::map<std::string, NodeId> firstOfOperator;
  std::vector<std::string> names;
  for (const NodeId id : nodes) {
    const std::string name = "aten::" + atenOperatorOf(model.node(id));
    if (firstOfOperator.emplace(name, id).second) names.push_back(name);
  }
  // ONNX Runtime's builds for training call PyTorch for such nodes.
  const Node& first = model.node(nodes.front());
  const bool isRefused = first.domain.empty() || exam.loader;
  Diagnostic found{.code = codes::unknownOperator,
                   .severity = isRefused ? Severity::Error : Severity::Warning,
                   .message = fmt::format("only PyTorch can run {}", listed(names)),
                   .node = first.id};
  if (nodes.size() > 1) found.details.push_back(alikeText(nodes.size()));
  for (const std::string& name : std::span(names).first(std::min<size_t>(names.size(), 3))) {
    found.causes.push_back(
        nodeCause(model, firstOfOperator.at(name), fmt::format("the exporter fell back to ATen for {}", name)));
  }
  const AtenReplacement replacement = replaceAtenNodes(exam.snapshot);
  if (replacement.edit) found.fixes.push_back(Fix::certain(*replacement.edit));
  if (!replacement.remaining.empty()) {
    found.details.push_back("onnxscope cannot replace " + listed(replacement.remaining, "or"));
  }
  found.advice.emplace_back("export without operator_export_type and at a newer opset, or with dynamo=True");
  return found;
}

}  // namespace onnxscope
