#include "core/layout/modules/layers.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/ops/ops.h"

namespace onnxscope::layout {
namespace {

constexpr size_t mostLayersNamed = 3;

size_t mixedHash(size_t hash, size_t next) { return (hash ^ hash >> 29 ^ next) * 0x9e3779b97f4a7c15; }

// Folded nodes and Casts that change nothing are left out: exporters give the first layer those that all share.
bool tellsLayersApart(const Structure& structure, const Node& node) {
  if (structure.folding.of(node.id) != Fold::None) return false;
  const Shapes& shapes = *structure.shapes;
  return !node.is("Cast") || shapes.of(node.input(0)).element != shapes.of(node.output(0)).element;
}

// A scalar in a formula, such as an epsilon or a scale, is part of the program. Other weights were learned.
size_t settingHash(const Model& model, const Node& reader, ValueId input) {
  const WeightPtr weight =
      ops::isAnyOf(reader, {"Add", "Sub", "Mul", "Div", "Pow", "Clip"}) ? model.constant(input) : nullptr;
  if (!weight || !weight->dims().empty() || !isFloating(weight->type())) return 0;
  const Result<Tensor> scalar = weight->read();
  return scalar ? std::hash<double>()(scalar->number(0)) : 0;
}

size_t signatureOf(const Structure& structure, const Node& node) {
  size_t hash = std::hash<std::string>()(node.opType);
  for (const Attribute& attribute : node.attributes) {
    for (const int64_t number : attribute.ints) hash = mixedHash(hash, number);
    for (const float number : attribute.floats) hash = mixedHash(hash, std::hash<float>()(number));
    for (const std::string& text : attribute.strings) hash = mixedHash(hash, std::hash<std::string>()(text));
  }
  for (const ValueId input : node.inputs) {
    if (input && structure.folding.of(input) != Fold::None)
      hash = mixedHash(mixedHash(hash, shapeHash(structure.shapes->of(input))),
                       settingHash(*structure.model, node, input));
  }
  return mixedHash(hash, shapeHash(structure.shapes->of(node.output(0))));
}

void countOperators(const Structure& structure, int layer, int step, std::map<std::string, int>& counts) {
  for (int module = layer; module < structure.modules[layer].end; ++module) {
    for (const Member member : structure.modules[module].members) {
      if (!member.node) continue;
      const Node& node = structure.model->node(member.node);
      if (tellsLayersApart(structure, node)) counts[node.opType] += step;
    }
  }
}

}  // namespace

std::pair<std::string_view, std::string_view> splitNumber(std::string_view name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  return {name.substr(0, digits), name.substr(digits)};
}

std::string rangeName(std::string_view first, std::string_view last) {
  // Either may be a range itself, or end in the name of its only child.
  const auto stemOf = [](std::string_view name) {
    const std::string_view stem = splitNumber(name.substr(0, std::min(name.find("–"), name.find('/')))).first;
    return stem.substr(0, stem.find_last_not_of("._- ") + 1);
  };
  const std::string_view stem = stemOf(first);
  const std::string_view from = splitNumber(first.substr(0, std::min(first.find("–"), first.find('/')))).second;
  const std::string_view to = splitNumber(last.substr(0, last.find('/'))).second;
  if (stem != stemOf(last) || from.empty() || to.empty()) return fmt::format("{} … {}", first, last);
  return fmt::format("{}{}{}–{}", stem, stem.empty() ? "" : " ", from, to);
}

size_t shapeHash(const ValueShape& shape) {
  auto hash = static_cast<size_t>(shape.element);
  if (!shape.shape) return hash;
  for (const Dim& dim : *shape.shape) hash = mixedHash(hash, std::hash<Expr>()(dim.expr));
  return hash;
}

void compareLayers(Structure& structure) {
  std::vector<Module>& modules = structure.modules;
  std::vector<bool> isInStack;
  for (const Module& module : modules) {
    isInStack.push_back(module.parent >= 0 && (isInStack[module.parent] || modules[module.parent].layers > 0));
  }
  std::vector<size_t> signatures(modules.size());
  for (int index = static_cast<int>(modules.size()) - 1; index >= 0; --index) {
    if (!isInStack[index]) continue;
    for (const Member member : modules[index].members) {
      if (!member.node) continue;
      const Node& node = structure.model->node(member.node);
      if (tellsLayersApart(structure, node)) signatures[index] += signatureOf(structure, node);
    }
    signatures[modules[index].parent] += signatures[index];
  }
  for (int stack = 0; stack < std::ssize(modules); ++stack) {
    const std::vector<int> layers = structure.layersOf(stack);
    if (layers.empty()) continue;
    std::map<size_t, int> counts;
    for (const int layer : layers) ++counts[signatures[layer]];
    // In a tie the later layer is the usual one, since it is mostly the first that adapts its input.
    const auto usual = std::ranges::max_element(layers.rbegin(), layers.rend(), {},
                                                [&](int layer) { return counts[signatures[layer]]; });
    for (const int layer : layers) modules[layer].differs = signatures[layer] != signatures[*usual];
  }
}

std::string layerNumber(const Structure& structure, int layer, int position) {
  const std::string_view name = structure.modules[layer].name;
  const std::string_view number = splitNumber(name.substr(0, name.find('/'))).second;
  return number.empty() || number.size() > 4 ? std::to_string(position) : std::string(number);
}

std::string differingLayersText(const Structure& structure, int stack) {
  std::vector<std::string> numbers;
  int position = 0;
  for (const int layer : structure.layersOf(stack)) {
    if (structure.modules[layer].differs) numbers.push_back(layerNumber(structure, layer, position));
    ++position;
  }
  if (numbers.empty()) return "all alike";
  if (numbers.size() > mostLayersNamed) return fmt::format("{} of them differ", numbers.size());
  return fmt::format("layer{} {} differ{}", numbers.size() > 1 ? "s" : "", listed(numbers),
                     numbers.size() > 1 ? "" : "s");
}

std::string layerDifference(const Structure& structure, int layer) {
  const std::vector<int> layers = structure.layersOf(structure.modules[layer].parent);
  const int usual = *std::ranges::find_if(layers, [&](int other) { return !structure.modules[other].differs; });
  std::map<std::string, int> counts;
  countOperators(structure, layer, 1, counts);
  countOperators(structure, usual, -1, counts);
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts) {
    if (count != 0) parts.push_back(fmt::format("{} {} {}", std::abs(count), count > 0 ? "more" : "fewer", name));
  }
  return parts.empty() ? "the same operators, with other attributes, numbers, types or shapes" : listed(parts);
}

}  // namespace onnxscope::layout
