#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/diagnose/evidence/axis_links.h"
#include "core/diagnose/evidence/buffer_reuse.h"
#include "core/feeds/cache_axes.h"
#include "core/model/editor.h"
#include "core/passes/repairs/baked_sizes.h"
#include "core/passes/repairs/repairs.h"
#include "core/shapes/equations.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

using Groups = std::vector<std::vector<Place>>;

// The axes that the file gives one name. A placeholder's are separate symbols to us, but one to some runtimes.
struct Name {
  std::string text;
  std::vector<Place> axes;
  std::vector<std::string> identifiers;
  bool isPlaceholder = false;
};

std::vector<Name> sharedNames(const Shapes& shapes) {
  std::vector<Name> names;
  std::map<std::string_view, size_t> indices;
  for (const Symbol& symbol : shapes.symbols()) {
    if (symbol.axes.empty() || symbol.name.empty()) continue;
    const auto [index, isNew] = indices.emplace(symbol.name, names.size());
    if (isNew) names.push_back({.text = symbol.name, .isPlaceholder = symbol.isPlaceholder});
    std::ranges::copy(symbol.axes, std::back_inserter(names[index->second].axes));
    names[index->second].identifiers.push_back(symbol.identifier);
  }
  std::erase_if(names, [](const Name& name) { return name.axes.size() < 2; });
  return names;
}

Groups splitBySize(const Shapes& concrete, const Groups& groups) {
  Groups result;
  for (const std::vector<Place>& group : groups) {
    std::map<std::optional<int64_t>, size_t> groupOfSize;
    for (const Place axis : group) {
      const auto [index, isNew] = groupOfSize.emplace(sizeAt(concrete, axis).constant(), result.size());
      if (isNew) result.emplace_back();
      result[index->second].push_back(axis);
    }
  }
  return result;
}

// Then the graph does need the axes equal, and the feeds are at fault.
bool sizesMeetInConflict(const Examination& exam, const Name& name) {
  const std::set<Place> axes(name.axes.begin(), name.axes.end());
  std::vector<const Conflict*> conflicts = exam.openConflicts();
  conflicts.resize(std::min<size_t>(conflicts.size(), 8));
  return std::ranges::any_of(conflicts, [&](const Conflict* conflict) {
    std::set<std::optional<int64_t>> sizes;
    for (const Place operand : conflict->operands) {
      for (const Place source : exam.concrete->sources(operand)) {
        if (axes.contains(source)) sizes.insert(sizeAt(*exam.concrete, source).constant());
      }
    }
    return sizes.size() > 1;
  });
}

std::string groupText(const Model& model, const std::vector<Place>& group) {
  std::vector<std::string> axes;
  for (const Place axis : group) axes.push_back(axisText(model, axis));
  return listed(axes, "and", 3);
}

Diagnostic splitting(const Examination& exam, const Name& name, const Groups& groups) {
  const Model& model = exam.model;
  const std::vector<AxisChange> changes = splitSymbols(model, {{name.text, groups}});
  Edit edit = changeAxes(changes);
  edit.title = groups.size() == 2 && !name.isPlaceholder
                   ? fmt::format("Give {} a name of {} own", groupText(model, groups[1]),
                                 groups[1].size() == 1 ? "its" : "their")
                   : fmt::format("Split {} into {} names", pythonQuoted(name.text), groups.size());
  ModelEditor renamed(exam.snapshot);
  std::vector<ValueId> inputs;
  std::set<ValueId> named;
  for (const auto& [input, axis, to] : changes) {
    if (auto& shape = renamed.value(input).declared.shape) shape->at(axis) = to;
    if (named.insert(input).second) inputs.push_back(input);
  }
  const Symbol symbol{.name = name.text, .axes = name.axes};
  return {.value = groups[1].front().value,
          .causes = {symbolCause(symbol, "")},
          .advice = {dynamicAxesAdvice(*renamed.finish(), inputs)},
          .fixes = {Fix::certain(std::move(edit))}};
}

Diagnostic twoSizes(const Examination& exam, const Name& name, const Groups& groups, const Groups& bySize) {
  Diagnostic found = splitting(exam, name, groups);
  const std::string quoted = pythonQuoted(name.text);
  found.message =
      fmt::format("the axes named {} are fed different sizes, but runtimes assume that they are equal", quoted);
  Cause& cause = found.causes.front();
  cause.message =
      fmt::format("{} names {} different lengths", quoted, bySize.size() == 2 ? "two" : std::to_string(bySize.size()));
  for (const std::vector<Place>& group : bySize) {
    cause.details.push_back(
        fmt::format("{} is {}", axisText(exam.model, group.front()), sizeAt(*exam.concrete, group.front()).text()));
  }
  cause.details = shortened(cause.details);
  return found;
}

// Two names would only hide this fault of the feeds.
std::optional<Diagnostic> unequalCaches(const Examination& exam, const Name& name,
                                        const std::vector<CacheAxisPair>& pairs) {
  const std::set<Place> axes(name.axes.begin(), name.axes.end());
  const auto unequal = std::ranges::find_if(pairs, [&](const CacheAxisPair& pair) {
    return axes.contains(pair.key) && axes.contains(pair.value) &&
           sizeAt(*exam.concrete, pair.key) != sizeAt(*exam.concrete, pair.value);
  });
  if (unequal == pairs.end()) return {};
  const Model& model = exam.model;
  Diagnostic found{.code = codes::sharedSymbol,
                   .message = fmt::format("a key cache and its value cache are fed different sizes of {}", name.text),
                   .value = unequal->value.value,
                   .advice = {fmt::format("give {} and {} the same {}", model.value(unequal->key.value).name,
                                          model.value(unequal->value.value).name, name.text)}};
  for (const Place axis : {unequal->key, unequal->value}) {
    found.causes.push_back(valueCause(
        model, axis.value, fmt::format("{} is {}", axisText(model, axis), sizeAt(*exam.concrete, axis).text())));
  }
  return found;
}

// Axes that are held to one size are equal, whatever their names.
SymbolSet symbolsThatMayVary(const Shapes& shapes) {
  const auto working = chooseSizes(shapes);
  if (!working) return {};
  const SymbolSet rigid = rigidSymbols(shapes, *working);
  SymbolSet free;
  for (const Symbol& symbol : shapes.symbols()) {
    if (!rigid.contains(symbol.identifier)) free.insert(symbol.identifier);
  }
  return free;
}

// Scores of [batch, length, length], or an image of [batch, 3, size, size], are meant to be square.
bool isSquareInput(const Shapes& shapes, const Groups& groups) {
  if (groups.size() != 2) return false;
  const std::set<Place> others(groups[1].begin(), groups[1].end());
  return std::ranges::any_of(groups[0], [&](Place a) {
    const auto rank = std::ssize(shapes.of(a.value).shape.value_or(std::vector<Dim>{}));
    const Place other{a.value, static_cast<int>(a.index == rank - 1 ? rank - 2 : rank - 1)};
    return rank > 2 && a.index >= rank - 2 && others.contains(other);
  });
}

Diagnostic accident(const Examination& exam, const Name& name, const Groups& groups) {
  Diagnostic found = splitting(exam, name, groups);
  found.message = fmt::format("{} names axes that need not be equal", pythonQuoted(name.text));
  found.details = {"runtimes assume that axes of one name are equal, and may fail once they differ"};
  Cause& cause = found.causes.front();
  cause.message = fmt::format("the graph treats them as {} separate sizes", groups.size());
  for (const std::vector<Place>& group : groups) cause.details.push_back(groupText(exam.model, group));
  cause.details = shortened(cause.details);
  return found;
}

}  // namespace

void checkSharedSymbols(Examination& exam) {
  // Each is costly, and most models need none.
  std::optional<AxisLinks> links;
  std::optional<std::optional<BufferClash>> clash;
  std::optional<SymbolSet> varying;
  std::vector<SymbolSplit> splits;
  const std::vector<CacheAxisPair> caches = cacheAxisPairs(exam.model);
  for (const Name& name : sharedNames(exam.symbolic)) {
    const Groups bySize = exam.concrete ? splitBySize(*exam.concrete, {name.axes}) : Groups{name.axes};
    const bool hasTwoSizes = bySize.size() > 1;
    if (hasTwoSizes && sizesMeetInConflict(exam, name)) continue;
    if (auto found = hasTwoSizes && !name.isPlaceholder ? unequalCaches(exam, name, caches) : std::nullopt) {
      exam.explainedSymbols.insert(name.identifiers.begin(), name.identifiers.end());
      exam.report(std::move(*found));
      continue;
    }
    if (hasTwoSizes && !clash) clash.emplace(findBufferClash(exam));
    if (name.isPlaceholder && !(hasTwoSizes && *clash)) continue;
    if (!links) links.emplace(exam.model, *exam.infer(exam.model, {InferenceOptions::Symbols::FreshPerDynamicAxis}));
    const Groups needed = links->isComplete() ? links->groupsOf(name.axes) : Groups{name.axes};
    if (hasTwoSizes) {
      exam.explainedSymbols.insert(name.identifiers.begin(), name.identifiers.end());
      splits.push_back({name.text, splitBySize(*exam.concrete, needed)});
      exam.report(codes::sharedSymbol, Severity::Error, [&] {
        Diagnostic found = twoSizes(exam, name, splits.back().groups, bySize);
        found.details = {*clash ? clashText(exam, **clash)
                                : "one version of a runtime may survive that, and another fail or give wrong values"};
        return found;
      });
      continue;
    }
    const std::string& identifier = name.identifiers.front();
    if (needed.size() == 1 || isSquareInput(exam.symbolic, needed) || exam.explainedSymbols.contains(identifier))
      continue;
    if (!varying) varying = symbolsThatMayVary(exam.symbolic);
    if (!varying->contains(identifier)) continue;
    splits.push_back({name.text, needed});
    exam.report(codes::sharedSymbol, Severity::Warning, [&] { return accident(exam, name, needed); });
  }
  const auto splitAll = [&] {
    Edit edit = changeAxes(splitSymbols(exam.model, splits));
    edit.title = "Split all " + counted(std::ssize(splits), "shared name");
    return Fix::certain(std::move(edit));
  };
  exam.offerForAll(codes::sharedSymbol, splits.size(), splitAll,
                   [](const Diagnostic& found) { return !found.fixes.empty(); });
}

}  // namespace onnxscope
