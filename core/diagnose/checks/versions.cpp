#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/model/schema.h"
#include "core/ops/ops.h"
#include "core/passes/repairs/repairs.h"

namespace onnxscope {
namespace {

constexpr const char* machineLearning = "ai.onnx.ml";

Cause modelCause(std::string field, std::string message) {
  return {.kind = Cause::Kind::Model, .name = std::move(field), .message = std::move(message)};
}

// The first operator that the runtime's newest opset does not have at all.
NodeId nodeTooNew(const Model& model, int64_t opset) {
  const bool isUnknown = model.opset() > newestKnownOpset();
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (!node.domain.empty() || findSchema("", node.opType, opset) || model.functionOf(node)) continue;
    if (findSchema(model, node) || (isUnknown && !ops::has(node, ops::Unofficial))) return id;
  }
  return {};
}

ValueId weightOfUnknownType(const Model& model) {
  if (model.header().irVersion <= newestKnownIrVersion()) return {};
  for (const ValueId id : model.allValues()) {
    const WeightPtr weight = model.storedData(id);
    if (weight && weight->type() == ElementType::Undefined) return id;
  }
  return {};
}

void offerLowering(const Model& model, int64_t toIr, int64_t toOpset, Diagnostic& found) {
  if (const NodeId missing = toOpset > 0 ? nodeTooNew(model, toOpset) : NodeId{}) {
    const std::string message = fmt::format("{} does not exist in opset {}", model.node(missing).opType, toOpset);
    return found.causes.push_back(nodeCause(model, missing, message));
  }
  if (const ValueId weight = weightOfUnknownType(model)) {
    const std::string message = model.value(weight).name + " has an element type that older versions lack";
    return found.causes.push_back(valueCause(model, weight, message));
  }
  found.fixes.push_back(Fix::certainIf(
      toOpset == 0 || model.opset() <= newestKnownOpset(), changeVersions(toIr, toOpset),
      fmt::format("opset {}, which onnxscope does not know, changes nothing that these nodes do", model.opset())));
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
  offerLowering(exam.model, toIr, toOpset, found);
  exam.report(std::move(found));
}

// The standard's other domain. A runtime that is no newer than onnxscope has no newer version of it either.
bool lacksMachineLearningVersion(const Examination& exam) {
  const RuntimeTraits& runtime = exam.runtime;
  return exam.model.opset(machineLearning) > newestKnownOpset(machineLearning) && runtime.newestIrVersion > 0 &&
         runtime.newestOpset <= newestKnownOpset();
}

void checkMachineLearningVersion(Examination& exam) {
  if (!lacksMachineLearningVersion(exam)) return;
  const int64_t imported = exam.model.opset(machineLearning);
  const int64_t newest = newestKnownOpset(machineLearning);
  exam.report(
      {.code = codes::versionTooNew,
       .message = "the model is too new for " + exam.runtime.name,
       .causes = {modelCause("opset_import", fmt::format("it imports version {} of {}, and the runtime has up to {}",
                                                         imported, machineLearning, newest))},
       .fixes = {Fix::guess(lowerDomainVersion(machineLearning, newest),
                            fmt::format("its nodes were written for version {} or an older one", newest))}});
}

// Nothing is known against such a model, so the runtime decides.
void checkKnownVersions(Examination& exam) {
  const Model& model = exam.model;
  Diagnostic found{.code = codes::newerThanKnown,
                   .severity = Severity::Note,
                   .message = "the model is newer than onnxscope knows",
                   .advice = {"run it, and the runtime decides whether it is valid"}};
  for (const auto& [domain, version] : model.header().opsets) {
    const int64_t newest = newestKnownOpset(domain);
    if (newest == 0 || version <= newest || (domain == machineLearning && lacksMachineLearningVersion(exam))) continue;
    found.causes.push_back(
        modelCause("opset_import", fmt::format("it imports version {} of {}, and onnxscope knows up to {}", version,
                                               domain.empty() ? "ai.onnx" : domain, newest)));
    found.details = {"the attributes and types of its nodes were not checked, and sizes follow the older rules"};
  }
  if (const ValueId weight = weightOfUnknownType(model)) {
    found.causes.push_back(valueCause(model, weight,
                                      fmt::format("{} has an element type of IR version {}, and cannot be viewed",
                                                  model.value(weight).name, model.header().irVersion)));
  }
  if (!found.causes.empty()) exam.report(std::move(found));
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
  checkKnownVersions(exam);
  checkImports(exam);
}

}  // namespace onnxscope
