#include <algorithm>
#include <cctype>
#include <set>

#include "core/passes/axis_role.h"
#include "core/passes/repairs/repairs.h"

namespace onnxscope {
namespace {

// Hands out names that no stored shape has, since a runtime takes axes of one name to be equal.
class AxisNames {
 public:
  explicit AxisNames(const Model& model) {
    for (const ValueId id : model.allValues()) {
      if (const auto& shape = model.value(id).declared.shape) {
        for (const DeclaredDim& dim : *shape) taken_.insert(dim.name);
      }
    }
  }

  DeclaredDim fresh(std::string wanted) {
    std::ranges::replace_if(wanted, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    std::string name = wanted;
    while (!taken_.insert(name).second) name = fmt::format("{}_{}", wanted, ++repeats_[wanted] + 1);
    return {.name = name};
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> repeats_;
};

// The name that other inputs give their first axis, if they agree on one.
std::string batchName(const Model& model) {
  std::set<std::string> names;
  for (const ValueId id : model.feedInputs()) {
    const auto& shape = model.value(id).declared.shape;
    if (shape && !shape->empty() && isWord(shape->front().name)) names.insert(shape->front().name);
  }
  return names.size() == 1 ? *names.begin() : "";
}

}  // namespace

std::vector<AxisChange> splitSymbols(const Model& model, const std::vector<SymbolSplit>& splits) {
  AxisNames names(model);
  std::vector<AxisChange> changes;
  for (const auto& [name, groups] : splits) {
    for (size_t group = isWord(name) ? 1 : 0; group < groups.size(); ++group) {
      const Place first = groups[group].front();
      const std::string& input = model.value(first.value).name;
      const DeclaredDim to =
          names.fresh(isWord(name) ? fmt::format("{}_{}", input, name) : fmt::format("{}_axis_{}", input, first.index));
      for (const Place axis : groups[group]) changes.push_back({axis.value, axis.index, to});
    }
  }
  return changes;
}

std::vector<AxisChange> freeAxes(const Model& model, const std::map<Place, int64_t>& wantedSizes) {
  AxisNames names(model);
  const std::string batch = batchName(model);
  // The size before and after, and how many earlier axes of the same input changed in that way.
  using Change = std::tuple<int64_t, int64_t, int>;
  std::map<Change, DeclaredDim> nameOfChange;
  std::map<std::tuple<ValueId, int64_t, int64_t>, int> repeats;
  std::vector<AxisChange> changes;
  for (const auto& [axis, size] : wantedSizes) {
    const Value& input = model.value(axis.value);
    const int64_t before = input.declared.shape->at(axis.index).size.value_or(0);
    DeclaredDim& to = nameOfChange[{before, size, repeats[{axis.value, before, size}]++}];
    if (to.name.empty() && axis.index == 0) to.name = batch;
    if (to.name.empty())
      to = names.fresh(axis.index == 0 ? "batch" : fmt::format("{}_axis_{}", input.name, axis.index));
    changes.push_back({axis.value, axis.index, to});
  }
  return changes;
}

}  // namespace onnxscope
