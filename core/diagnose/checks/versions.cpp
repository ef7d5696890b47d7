#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/model/schema.h"
#include "core/passes/repairs/repairs.h"

namespace onnxscope {
namespace {

Cause modelCause(std::string field, std::string message) {
  return {.kind = Cause::Kind::Model, .name = std::move(field), .message = std::move(message)};
}

// Operators that the runtime's newest opset does not have at all.
std::vector<NodeId> nodesTooNew(const Model& model, int64_t opset) {
  std::vector<NodeId> nodes = nodesChangedByOpset(model, opset);
  std::erase_if(nodes, [&](NodeId id) { return findSchema("", model.node(id).opType, opset) != nullptr; });
  return nodes;
}

void checkLimits(Examination& exam) {
  const RuntimeTraits& runtime = exam.runtime;
  const int64_t irVersion = exam.model.header().irVersion;
  const int64_t opset = exam.model.opset();
  const int64_t toIr = runtime.newestIrVersion > 0 && irVersion > runtime.newestIrVersion ? runtime.newestIrVersion : 0;
  const int64_t toOpset = runtime.newestOpset > 0 && opset > runtime.newestOpset ? runtime.newestOpset : 0;
  if (toIr == 0 && toOpset == 0) return;

  Diagnostic found{codes::versionTooNew, Severity::Error,
                   "the model is too new for " + runtime.name + (runtime.version.empty() ? "" : " " + runtime.version)};
  if (toIr > 0) {
    found.causes.push_back(
        modelCause("ir_version", fmt::format("it has IR version {}, and the runtime reads up to {}", irVersion, toIr)));
  }
  if (toOpset > 0) {
    found.causes.push_back(
        modelCause("opset_import", fmt::format("it imports opset {}, and the runtime has up to {}", opset, toOpset)));
    found.advice.push_back(fmt::format("export with opset_version={} or lower, or use a newer runtime", toOpset));
  } else {
    found.advice.push_back(fmt::format("set model.ir_version = {} before saving, or use a newer runtime", toIr));
  }
  const std::vector<NodeId> missing = toOpset > 0 ? nodesTooNew(exam.model, toOpset) : std::vector<NodeId>{};
  if (missing.empty()) {
    found.fixes.push_back(Fix::certain(changeVersions(toIr, toOpset)));
  } else {
    found.causes.push_back(
        nodeCause(exam.model, missing.front(),
                  fmt::format("{} does not exist in opset {}", exam.model.node(missing.front()).opType, toOpset)));
  }
  exam.report(std::move(found));
}

// The standard's other domain has a newest version too, at which its operators last changed.
void checkMachineLearningVersion(Examination& exam) {
  const std::string domain = "ai.onnx.ml";
  const int64_t imported = exam.model.opset(domain);
  if (imported == 0 || exam.runtime.newestIrVersion == 0) return;
  int64_t newest = 0;
  for (const std::string& name : operatorNames(domain, imported)) {
    if (const OperatorSchema* schema = findSchema(domain, name, imported))
      newest = std::max<int64_t>(newest, schema->sinceVersion);
  }
  if (newest == 0 || imported <= newest) return;
  exam.report({.code = codes::versionTooNew,
               .message = "the model is too new for " + exam.runtime.name,
               .causes = {modelCause("opset_import", fmt::format("it imports version {} of {}, and the newest is {}",
                                                                 imported, domain, newest))},
               .fixes = {Fix::certain(lowerDomainVersion(domain, newest))}});
}

void checkImports(Examination& exam) {
  std::set<std::string> reported;
  for (const NodeId id : exam.model.allNodes()) {
    const Node& node = exam.model.node(id);
    if (exam.model.opsetOf(node) > 0) continue;
    exam.explainedNodes.insert(id);
    if (!reported.insert(node.domain).second) continue;
    const std::string domain = node.domain.empty() ? "ai.onnx" : node.domain;
    // ONNX Runtime fills in the domains that it knows.
    exam.report({.code = codes::missingOpset,
                 .severity = exam.model.header().opsets.empty() ? Severity::Error : Severity::Warning,
                 .message = fmt::format("the model does not say which version of {} it uses", domain),
                 .node = id,
                 .causes = {modelCause("opset_import", fmt::format("opset_import has no entry for {}", domain))},
                 .advice = {fmt::format("add onnx.helper.make_opsetid({}, VERSION) to model.opset_import",
                                        pythonQuoted(node.domain))}});
  }
}

}  // namespace

void checkVersions(Examination& exam) {
  checkLimits(exam);
  checkMachineLearningVersion(exam);
  checkImports(exam);
}

}  // namespace onnxscope
