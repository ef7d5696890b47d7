#include "core/shapes/rules/rules.h"

#include <unordered_map>

#include "core/ops/operator_names.h"

namespace onnxscope::shapes {
namespace {

using RuleTable = std::map<std::string_view, std::unordered_map<std::string_view, Rule>>;

RuleTable allRules() {
  RuleTable table;
  for (const auto family :
       {arithmeticRules,    attentionRules, controlFlowRules, convolutionRules, decodingRules,        elementwiseRules,
        generatorRules,     imageRules,     indexingRules,    joiningRules,     machineLearningRules, matrixRules,
        normalizationRules, recurrentRules, reductionRules,   reshapingRules,   sequenceRules,        signalRules,
        slicingRules,       statefulRules,  textRules}) {
    for (const RuleEntry& entry : family()) {
      for (const auto& [domain, opType] : ops::operatorsIn(entry.operators)) table[domain].emplace(opType, entry.rule);
    }
  }
  return table;
}

}  // namespace

Rule findRule(std::string_view domain, std::string_view opType) {
  static const RuleTable table = allRules();
  const auto rules = table.find(domain);
  if (rules == table.end()) return nullptr;
  const auto found = rules->second.find(opType);
  return found == rules->second.end() ? nullptr : found->second;
}

}  // namespace onnxscope::shapes
