#include "core/shapes/rules/rules.h"

#include <unordered_map>

namespace onnxscope::shapes {
namespace {

constexpr std::pair<std::string_view, std::string_view> domainsByPrefix[] = {
    {"", ""},
    {"ml:", "ai.onnx.ml"},
    {"ms:", "com.microsoft"},
    {"nchwc:", "com.microsoft.nchwc"},
    {"preview:", "ai.onnx.preview"},
    {"training:", "ai.onnx.preview.training"},
};

using RuleTable = std::map<std::string_view, std::unordered_map<std::string_view, Rule>>;

void addEntry(RuleTable& table, const RuleEntry& entry) {
  for (std::string_view rest = entry.operators; !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    const std::string_view prefix = name.substr(0, name.find(':') + 1);
    for (const auto& [candidate, domain] : domainsByPrefix) {
      if (candidate == prefix) table[domain].emplace(name.substr(prefix.size()), entry.rule);
    }
  }
}

RuleTable allRules() {
  RuleTable table;
  for (const auto family : {arithmeticRules,      attentionRules, controlFlowRules,   convolutionRules, decodingRules,
                            elementwiseRules,     generatorRules, imageRules,         indexingRules,    joiningRules,
                            machineLearningRules, matrixRules,    normalizationRules, recurrentRules,   reductionRules,
                            reshapingRules,       sequenceRules,  signalRules,        slicingRules,     textRules}) {
    for (const RuleEntry& entry : family()) addEntry(table, entry);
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
