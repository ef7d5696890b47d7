// Asks the runtime to load one node of each kind, and finds the cause of a refusal by loading variants of the node.

#include <algorithm>

#include "core/diagnose/checks/checks.h"
#include "core/diagnose/refusals/attributes.h"
#include "core/diagnose/refusals/kernels.h"
#include "core/diagnose/refusals/unknown_operators.h"
#include "core/model/weight_data.h"

namespace onnxscope {
namespace {

constexpr size_t mostKinds = 2048;
constexpr int mostKindsOfOperator = 64;
constexpr size_t mostAttributeItems = 100'000;
// A model up to this size loads in about a second.
constexpr size_t mostNodesLoadedWhole = 5000;
constexpr int64_t mostBytesLoadedWhole = 256 << 20;

bool canLoadAlone(const Model& model, const Node& node) {
  size_t items = 0;
  for (const Attribute& attribute : node.attributes) {
    if (!attribute.reference.empty()) return false;
    items += attribute.ints.size() + attribute.floats.size() + attribute.strings.size();
  }
  return items <= mostAttributeItems && std::ranges::any_of(node.outputs, &ValueId::operator bool) &&
         !node.is("Constant") && node.opType != "EPContext" && !model.functionOf(node);
}

// The nodes by operator, attributes and input types, in the order of the file. Their refusals are still empty.
std::vector<RefusedNodes> kindsOfNodes(const Examination& exam) {
  const Model& model = exam.model;
  std::vector<RefusedNodes> kinds;
  std::unordered_map<std::string, size_t> indexOfKey;
  std::unordered_map<std::string_view, int> kindsOfOperator;
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (!canLoadAlone(model, node) || exam.explainedNodes.contains(id)) continue;
    const auto inputs = inputTypesOf(exam.symbolic, node);
    const int64_t opset = model.opsetOf(node);
    std::string key = inputs ? LoneNode::keyOf(node, opset, *inputs) : "";
    if (key.empty()) continue;
    if (const auto known = indexOfKey.find(key); known != indexOfKey.end()) {
      kinds[known->second].nodes.push_back(id);
    } else if (id == exam.focus ||
               (kinds.size() < mostKinds && ++kindsOfOperator[node.opType] <= mostKindsOfOperator)) {
      indexOfKey.emplace(std::move(key), kinds.size());
      kinds.push_back({{id}, {node, opset, *inputs}});
    }
  }
  return kinds;
}

bool isReportedUnknown(const Examination& exam, const Node& node) {
  return std::ranges::any_of(exam.found, [&](const Diagnostic& found) {
    return found.code == codes::unknownOperator && found.node && exam.model.node(found.node).opType == node.opType;
  });
}

std::vector<RefusedNodes> refusedKinds(const Examination& exam) {
  std::vector<RefusedNodes> kinds = kindsOfNodes(exam);
  std::erase_if(kinds, [&](const RefusedNodes& kind) { return isReportedUnknown(exam, kind.lone.node); });
  std::vector<LoneNode> nodes;
  for (const RefusedNodes& kind : kinds) nodes.push_back(kind.lone);
  const auto refusals = exam.loader->refusalsOf(nodes, exam.progress);
  if (!refusals) throw Examination::Cancelled{};
  std::vector<RefusedNodes> refused;
  for (size_t i = 0; i < kinds.size(); ++i) {
    if ((*refusals)[i]) refused.push_back({exam.withFocusFirst(kinds[i].nodes), kinds[i].lone, *(*refusals)[i]});
  }
  std::ranges::stable_partition(refused, [&](const RefusedNodes& each) { return each.nodes.front() == exam.focus; });
  return refused;
}

// The optimiser may fold a node away, or fuse it into one that the runtime has.
bool loadsAllTheSame(const Examination& exam) {
  if (exam.model.allNodes().size() > mostNodesLoadedWhole || weightBytes(exam.model) > mostBytesLoadedWhole)
    return false;
  const NodeLoader::Answer answer = exam.loader->refusalOf(exam.snapshot, exam.progress);
  if (!answer) throw Examination::Cancelled{};
  return !*answer;
}

Diagnostic invalidForRuntime(const Examination& exam, const RefusedNodes& refused) {
  const Node& node = exam.model.node(refused.nodes.front());
  Diagnostic found = refusalFault(exam, refused, codes::invalidNode,
                                  fmt::format("{} does not load this {}", exam.runtime.name, operatorText(node)));
  Cause cause = nodeCause(exam.model, node.id, "it refuses the node on its own, for its inputs or its attributes");
  cause.details = inputLines(exam.model, node.id, exam.symbolic, nullptr);
  found.causes.push_back(std::move(cause));
  return found;
}

Diagnostics faultsOfRefused(const Examination& exam, const std::vector<RefusedNodes>& refusedKinds) {
  Diagnostics faults;
  std::vector<RefusedNodes> tooOld;
  std::vector<RefusedNodes> withoutKernel;
  std::vector<Retyped> retyped;
  for (const RefusedNodes& refused : refusedKinds) {
    const Refusal::Kind kind = refused.refusal.kind;
    if (kind == Refusal::Kind::UnknownOperator) {
      faults.push_back(unknownOperatorFault(exam, refused.nodes));
    } else if (isTooOld(refused)) {
      tooOld.push_back(refused);
    } else if (auto taken = findTakenType(exam, refused)) {
      retyped.push_back(std::move(*taken));
    } else if (auto found = explainByAttributes(exam, refused)) {
      faults.push_back(std::move(*found));
    } else if (kind == Refusal::Kind::NoKernel) {
      withoutKernel.push_back(refused);
    } else {
      faults.push_back(invalidForRuntime(exam, refused));
    }
  }
  std::ranges::move(missingOperatorFaults(exam, withoutKernel), std::back_inserter(faults));
  std::ranges::move(typeFaults(exam, retyped), std::back_inserter(faults));
  if (!tooOld.empty()) faults.push_back(tooOldFault(exam, tooOld));
  std::ranges::stable_sort(faults, {}, &Diagnostic::node);
  return faults;
}

}  // namespace

void checkLoading(Examination& exam) {
  // After mixed types, those of the later nodes are open.
  if (!exam.loader || exam.model.header().opsets.empty() || exam.countOf(codes::versionTooNew) > 0 ||
      exam.countOf(codes::mixedTypes) > 0)
    return;
  const std::vector<RefusedNodes> refused = refusedKinds(exam);
  if (refused.empty() || (!hasError(exam.found) && loadsAllTheSame(exam))) return;
  for (Diagnostic& fault : faultsOfRefused(exam, refused)) exam.report(std::move(fault));
  for (const RefusedNodes& each : refused) exam.explainedNodes.insert(each.nodes.begin(), each.nodes.end());
}

}  // namespace onnxscope
