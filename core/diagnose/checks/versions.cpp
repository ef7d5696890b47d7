#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/diagnose/refusals/opsets.h"
#include "core/diagnose/refusals/trials.h"
#include "core/model/schema.h"
#include "core/ops/ops.h"
#include "core/passes/repairs/operators.h"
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
    found.advice.push_back(opsetAdvice(exam.model, toOpset) + " or lower, or use a newer runtime");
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

// The newest version of a domain of the standard in which the runtime has all of the model's nodes as they are written.
std::optional<int64_t> versionFittingAll(const Examination& exam, const std::string& domain) {
  int64_t version = newestKnownOpset(domain);
  if (domain.empty() && exam.runtime.newestOpset > 0) version = std::min(version, exam.runtime.newestOpset);
  const auto fits = [&](NodeId id) {
    const Node& node = exam.model.node(id);
    const OperatorSchema* schema = findSchema(domain, node.opType, version);
    return node.domain != domain || (schema && !schema->deprecated && faultOfForm(node, *schema).empty());
  };
  while (version > 0 && !std::ranges::all_of(exam.model.allNodes(), fits)) --version;
  return version > 0 ? std::optional(version) : std::nullopt;
}

Diagnostic missingImport(const Examination& exam, const Node& node) {
  const std::string domain = domainText(node.domain);
  // ONNX Runtime fills in the domains that it knows.
  Diagnostic found{.code = codes::missingOpset,
                   .severity = exam.model.header().opsets.empty() ? Severity::Error : Severity::Warning,
                   .message = fmt::format("the model does not say which version of {} it uses", domain),
                   .node = node.id,
                   .causes = {importCause(fmt::format("opset_import has no entry for {}", domain))},
                   .advice = {fmt::format("add onnx.helper.make_opsetid({}, VERSION) to model.opset_import",
                                          pythonQuoted(node.domain))}};
  if (found.severity == Severity::Warning) found.details = {"ONNX Runtime fills it in, and the onnx checker refuses"};
  // It has only ever had this version.
  if (node.domain == "com.microsoft") found.fixes.push_back(Fix::certain(importDomain(node.domain, 1)));
  if (const auto version = versionFittingAll(exam, node.domain)) {
    found.fixes.push_back(Fix::guess(importDomain(node.domain, *version),
                                     fmt::format("its nodes mean what they do in version {}", *version)));
  }
  return found;
}

// A custom operator that needs its library is reported as that.
bool isDomainKnown(const Examination& exam, const Node& node) {
  if (newestKnownOpset(node.domain) > 0 || node.domain == "com.microsoft" || exam.model.functionOf(node)) return true;
  return exam.model.header().opsets.empty() || (exam.loader && runtimeHasOperator(exam, node.domain, node.opType, 0));
}

}  // namespace

void checkVersions(Examination& exam) {
  checkLimits(exam);
  checkMachineLearningVersion(exam);
  checkKnownVersions(exam);
}

void checkImports(Examination& exam) {
  constexpr size_t mostDomains = 64;
  std::set<std::string> seen;
  for (const NodeId id : exam.model.allNodes()) {
    const Node& node = exam.model.node(id);
    if (exam.model.opsetOf(node) > 0 || seen.size() == mostDomains || !seen.insert(node.domain).second) continue;
    if (isDomainKnown(exam, node)) exam.report(missingImport(exam, node));
  }
}

}  // namespace onnxscope
