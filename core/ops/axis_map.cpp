#include "core/ops/axis_map.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace onnxscope::ops {
namespace {

using enum AxisUse;

class AxisMapper {
 public:
  struct Unknown {};

  AxisMapper(const Node& node, const NodeFacts& facts) : node_(node), facts_(facts), description_(describe(node)) {}

  // Throws Unknown.
  AxisMap map() const {
    switch (description_.axes) {
      case AxisRule::Unknown: break;
      case AxisRule::Broadcast: return node_.attribute("broadcast") ? along({}) : broadcast();
      case AxisRule::PerElement: return along({});
      case AxisRule::PerSample: return along(from(node_.intAttribute("training_mode").value_or(0) != 0 ? 0 : 1));
      case AxisRule::PerMatrix: return along(from(position(-2, rank(0))));
      case AxisRule::AlongAxis: return along({axis()});
      case AxisRule::FromAxis: return along(from(axis()));
      case AxisRule::Softmax: return along(facts_.opset < 13 ? from(axis()) : Dims{axis()});
      case AxisRule::Cumulative: return along(numbers(1));
      case AxisRule::Reduce: return reduced(reducedAxes(), keepsAxes());
      case AxisRule::ArgReduce: return reduced({axis()}, keepsAxes());
      case AxisRule::MatMul: return matMul();
      case AxisRule::Gemm: return gemm();
      case AxisRule::Einsum: return einsum();
      case AxisRule::Recurrent: return recurrent();
      case AxisRule::Concat: return concat();
      case AxisRule::Split: return along({axis()}, Resized);
      case AxisRule::Slice: return slice();
      case AxisRule::Resize: return along(namedAxes().value_or(from(0)), Resized);
      case AxisRule::Gather: return gather();
      case AxisRule::GatherElements: return along({axis()});
      case AxisRule::Transpose: return transpose();
      case AxisRule::Squeeze: return reduced(known(namedAxes()), false);
      case AxisRule::Unsqueeze: return unsqueeze();
    }
    throw Unknown();
  }

 private:
  template <class T>
  static T known(std::optional<T> value) {
    if (!value) throw Unknown();
    return std::move(*value);
  }

  static int position(int64_t axis, int rank) {
    if (axis < -rank || axis >= rank) throw Unknown();
    return static_cast<int>(axis < 0 ? axis + rank : axis);
  }

  int rank(size_t slot) const { return known(node_.input(slot) ? facts_.rank(slot) : std::nullopt); }
  Dims numbers(size_t slot) const { return known(node_.input(slot) ? facts_.numbers(slot) : std::nullopt); }
  int axis() const { return position(axisOf(node_, facts_.opset), rank(0)); }
  bool keepsAxes() const { return node_.intAttribute("keepdims").value_or(1) != 0; }
  size_t weightSlot() const { return known(description_.slotOf(Role::Weight)); }

  Dims from(int first) const {
    Dims axes(std::max(rank(0) - first, 0));
    std::iota(axes.begin(), axes.end(), first);
    return axes;
  }

  // From the attribute in old opsets, or the input in new ones.
  std::optional<Dims> namedAxes() const {
    const auto slot = description_.slotOf(Role::Axes);
    return slot && node_.input(*slot) ? numbers(*slot) : node_.intsAttribute("axes");
  }

  Dims reducedAxes() const {
    const Dims named = namedAxes().value_or(Dims());
    return named.empty() && node_.intAttribute("noop_with_empty_axes").value_or(0) == 0 ? from(0) : named;
  }

  // The first input's axes, each in its place.
  AxisMap along(const Dims& axes, AxisUse use = Combined) const {
    AxisMap map(rank(0));
    for (int i = 0; i < std::ssize(map); ++i) map[i] = {{{0, i}}, i};
    for (const int64_t axis : axes) map[position(axis, rank(0))].use = use;
    return map;
  }

  AxisMap reduced(const Dims& axes, bool kept) const {
    AxisMap map = along(axes);
    int next = 0;
    for (MappedAxis& axis : map) axis.output = kept || axis.use == Independent ? std::optional(next++) : std::nullopt;
    return map;
  }

  // The first `count` axes of the input become the last of the map's.
  static void alignAtEnd(AxisMap& map, size_t slot, int count) {
    if (count > std::ssize(map)) map.insert(map.begin(), count - map.size(), {});
    for (int i = 0; i < count; ++i) map[map.size() - count + i].inputs.push_back({slot, i});
    for (int i = 0; i < std::ssize(map); ++i) map[i].output = i;
  }

  AxisMap broadcast() const {
    AxisMap map;
    for (size_t slot = 0; slot < node_.inputs.size(); ++slot) {
      if (node_.inputs[slot]) alignAtEnd(map, slot, rank(slot));
    }
    return map;
  }

  AxisMap concat() const {
    AxisMap map = broadcast();
    map[axis()].use = Resized;
    return map;
  }

  AxisMap matMul() const {
    const size_t second = weightSlot();
    const int a = rank(0);
    const int b = rank(second);
    AxisMap map;
    alignAtEnd(map, 0, a - 2);
    alignAtEnd(map, second, b - 2);
    if (a > 1) map.push_back({{{0, a - 2}}, static_cast<int>(map.size())});
    if (b > 1) map.push_back({{{second, b - 1}}, static_cast<int>(map.size())});
    map.push_back({{{0, position(-1, a)}, {second, position(b > 1 ? -2 : -1, b)}}, {}, Combined});
    return map;
  }

  AxisMap gemm() const {
    const size_t second = weightSlot();
    if (rank(0) != 2 || rank(second) != 2) throw Unknown();
    const int rows = node_.intAttribute("transA").value_or(0) != 0 ? 1 : 0;
    const int columns = node_.intAttribute("transB").value_or(0) != 0 ? 0 : 1;
    return {{{{0, rows}}, 0}, {{{second, columns}}, 1}, {{{0, 1 - rows}, {second, 1 - columns}}, {}, Combined}};
  }

  // An equation that leaves its result unsaid, or has an ellipsis, is not followed.
  AxisMap einsum() const {
    std::string equation = node_.stringAttribute("equation").value_or("");
    std::erase(equation, ' ');
    const size_t arrow = equation.find("->");
    if (arrow == std::string::npos || equation.find('.') != std::string::npos) throw Unknown();
    std::map<char, std::vector<InputAxis>> byLetter;
    InputAxis next;
    for (const char letter : equation.substr(0, arrow) + ',') {
      if (letter != ',') {
        byLetter[letter].push_back(next);
        ++next.axis;
        continue;
      }
      if (next.axis != rank(next.slot)) throw Unknown();
      next = {next.slot + 1, 0};
    }
    AxisMap map;
    for (auto& [letter, inputs] : byLetter) {
      const size_t at = equation.find(letter, arrow + 2);
      if (at == std::string::npos)
        map.push_back({std::move(inputs), {}, Combined});
      else
        map.push_back({std::move(inputs), static_cast<int>(at - arrow - 2)});
    }
    return map;
  }

  // The lengths and the initial states have the batch too.
  AxisMap recurrent() const {
    if (rank(0) != 3) throw Unknown();
    const bool batchFirst = node_.intAttribute("layout") == 1;
    const int batch = batchFirst ? 0 : 1;
    MappedAxis rows{{{0, batch}}, batchFirst ? 0 : 2};
    for (const InputAxis other : {InputAxis{4, 0}, InputAxis{5, batch}, InputAxis{6, batch}}) {
      if (node_.input(other.slot) && facts_.rank(other.slot) > other.axis) rows.inputs.push_back(other);
    }
    return {rows, {{{0, 1 - batch}}, 1 - batch, Combined}, {{{0, 2}}, {}, Combined}};
  }

  // A step other than 1 may turn an axis round.
  AxisMap slice() const {
    const Dims axes = namedAxes().value_or(from(0));
    AxisMap map = along(axes, Resized);
    const Dims steps = node_.input(4) ? numbers(4) : Dims();
    for (size_t i = 0; i < std::min(steps.size(), axes.size()); ++i) {
      if (steps[i] != 1) map[position(axes[i], rank(0))].use = Combined;
    }
    return map;
  }

  AxisMap gather() const {
    const int first = axis();
    AxisMap map = along({first});
    map[first].output.reset();
    for (int i = first + 1; i < rank(0); ++i) map[i].output = i - 1 + rank(1);
    for (int i = 0; i < rank(1); ++i) map.push_back({{{1, i}}, first + i});
    return map;
  }

  AxisMap transpose() const {
    Dims reversed = from(0);
    std::ranges::reverse(reversed);
    const Dims order = node_.intsAttribute("perm").value_or(reversed);
    if (order.size() != reversed.size() || !std::ranges::is_permutation(order, reversed)) throw Unknown();
    AxisMap map = along({});
    for (int i = 0; i < std::ssize(order); ++i) map[order[i]].output = i;
    return map;
  }

  AxisMap unsqueeze() const {
    const Dims axes = known(namedAxes());
    std::vector<bool> isNew(rank(0) + axes.size());
    for (const int64_t axis : axes) isNew[position(axis, static_cast<int>(isNew.size()))] = true;
    AxisMap map = along({});
    int next = 0;
    for (MappedAxis& axis : map) {
      while (isNew[next]) ++next;
      axis.output = next++;
    }
    return map;
  }

  const Node& node_;
  const NodeFacts& facts_;
  const Description& description_;
};

}  // namespace

std::optional<AxisMap> axisMap(const Node& node, const NodeFacts& facts) {
  // Most nodes that have no map are these, and throwing is slow.
  if (describe(node).axes == AxisRule::Unknown) return {};
  try {
    return AxisMapper(node, facts).map();
  } catch (const AxisMapper::Unknown&) {
    return {};
  }
}

int64_t axisOf(const Node& node, int64_t opset) {
  const Description& description = describe(node);
  const bool flattens = description.axes == AxisRule::Softmax && opset < 13;
  return node.intAttribute("axis").value_or(flattens ? 1 : description.defaultAxis);
}

}  // namespace onnxscope::ops
