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
  for (const auto family :
       {arithmeticRules, attentionRules, controlFlowRules, convolutionRules, elementwiseRules, generatorRules,
        imageRules, indexingRules, joiningRules, machineLearningRules, matrixRules, normalizationRules, recurrentRules,
        reductionRules, reshapingRules, sequenceRules, signalRules, slicingRules, textRules}) {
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

void fillElements(Op& op, const std::function<Dim(const Dims& position)>& pick, int output) {
  const auto dims = op.out(output).dims();
  const auto count = dims ? elementCount(*dims) : std::nullopt;
  if (!count || count > mostElements) return;
  Shape elements;
  elements.reserve(*count);
  for (Dims position(dims->size()); std::ssize(elements) < count;) {
    elements.push_back(pick(position));
    for (size_t axis = dims->size(); axis-- > 0 && ++position[axis] == (*dims)[axis];) position[axis] = 0;
  }
  op.out(output).elements = std::move(elements);
}

const Dim& elementAt(const Known& tensor, const Dims& position) {
  const Axes shape = *tensor.shape;
  int64_t index = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = *shape[axis].expr.constant();
    index = index * size + (size == 1 ? 0 : position.at(position.size() - shape.size() + axis));
  }
  return tensor.elements->at(index);
}

std::optional<Extremes> extremesOf(Op& op, int input) {
  const Known& tensor = op.in(input);
  const bool listed = tensor.elements && !tensor.elements->empty();
  if (tensor.extremes && (!listed || tensor.extremes->overIterations)) return *tensor.extremes;
  if (!listed) return std::nullopt;
  const auto better = [&](const Dim& a, const Dim& b, const Expr& chosen) {
    return chosen == a.expr ? a : chosen == b.expr ? b : op.derive(chosen, {a, b});
  };
  Extremes extremes{tensor.elements->front(), tensor.elements->front(), tensor.elements->size() == 1};
  for (const Dim& element : Axes(*tensor.elements).from(1)) {
    extremes.least = better(extremes.least, element, minimum(extremes.least, element));
    extremes.greatest = better(extremes.greatest, element, maximum(extremes.greatest, element));
  }
  extremes.consecutive = extremes.consecutive || (tensor.extremes && tensor.extremes->consecutive);
  return extremes;
}

void keepExtremes(Op& op) {
  if (!op.in(0).extremes) return;
  Extremes extremes = *op.in(0).extremes;
  extremes.consecutive = false;
  op.out().extremes = std::make_shared<const Extremes>(std::move(extremes));
}

}  // namespace onnxscope::shapes
