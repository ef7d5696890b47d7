// A message from elsewhere gives a node and a few sizes. The sizes are matched with the node's symbolic shapes and
// solved for the input symbols; the usual checks then explain the failure as if those inputs had been fed.
// What the user has given is tried first, and no guess replaces a feed.

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/evidence/axis_links.h"
#include "core/diagnose/examination.h"
#include "core/diagnose/node_faults.h"
#include "core/diagnose/quotes.h"
#include "core/feeds/input_type.h"
#include "core/model/error_location.h"
#include "core/model/traversal.h"
#include "core/passes/axis_role.h"
#include "core/shapes/equations.h"
#include "core/shapes/size_search.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

constexpr size_t mostInputsCompared = 12;
constexpr size_t mostReadings = 8;
constexpr int64_t largestIndex = int64_t{1} << 31;

using Equations = std::vector<Equation>;

std::optional<Equations> match(const std::optional<std::vector<Dim>>& sizes, const Dims& quoted) {
  if (!sizes || sizes->size() != quoted.size()) return {};
  Equations equations;
  for (size_t i = 0; i < quoted.size(); ++i) {
    const Expr& size = (*sizes)[i].expr;
    if (size.constant() && size.constant() != quoted[i]) return {};
    if (size.isKnown() && !size.constant() && quoted[i] >= 0) equations.push_back({size, quoted[i]});
  }
  return equations;
}

// Each quoted shape is that of an input, or the value of one, in either order.
std::vector<Equations> shapeReadings(const Shapes& shapes, const Node& node, std::vector<Dims> quoted) {
  std::vector<Equations> readings;
  for (int turn = 0; turn < 2 && !quoted.empty(); ++turn) {
    Equations all;
    std::set<ValueId> taken;
    for (const Dims& dims : quoted) {
      for (const ValueId input : node.inputs) {
        if (!input || taken.contains(input)) continue;
        auto equations = match(shapes.of(input).shape, dims);
        if (!equations) equations = match(shapes.of(input).elements, dims);
        if (!equations) continue;
        taken.insert(input);
        all.insert(all.end(), equations->begin(), equations->end());
        break;
      }
    }
    if (!all.empty()) readings.push_back(std::move(all));
    std::ranges::reverse(quoted);
  }
  return readings;
}

// The sizes that a node compares: the same axis of two inputs, and those that its requirements name.
std::vector<std::pair<Expr, Expr>> comparedSizes(const Shapes& shapes, const Node& node,
                                                 const std::vector<int64_t>& numbers) {
  std::vector<std::pair<Expr, Expr>> pairs;
  for (size_t slot = 1; slot < std::min(node.inputs.size(), mostInputsCompared) && node.input(0); ++slot) {
    const auto a = shapes.of(node.input(0)).shape.value_or(std::vector<Dim>{});
    const auto b = shapes.of(node.input(slot)).shape.value_or(std::vector<Dim>{});
    for (size_t i = 1; i <= std::min(a.size(), b.size()); ++i) {
      // "Axis 3 has mismatched dimensions".
      const bool isNamed = std::ranges::count(numbers, static_cast<int64_t>(a.size() - i)) > 0;
      pairs.insert(isNamed ? pairs.begin() : pairs.end(), {a[a.size() - i], b[b.size() - i]});
    }
  }
  for (const Requirement& requirement : shapes.requirements()) {
    if (requirement.node != node.id || requirement.operands.size() != 2) continue;
    pairs.emplace_back(sizeAt(shapes, requirement.operands[0]), sizeAt(shapes, requirement.operands[1]));
  }
  std::erase_if(pairs, [](const auto& pair) {
    return !pair.first.isKnown() || !pair.second.isKnown() || (!pair.first.term() && !pair.second.term());
  });
  return pairs;
}

// "9 by 505" gives both sizes of a pair, and failing that a number may give one of them.
std::vector<Equations> numberReadings(const Shapes& shapes, const Node& node, const std::vector<int64_t>& numbers) {
  std::vector<Equations> both;
  std::vector<Equations> one;
  for (const auto& [a, b] : comparedSizes(shapes, node, numbers)) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] <= 0) continue;
      if (i < 3) one.push_back({{a.term() ? a : b, numbers[i]}});
      if (i + 1 == numbers.size() || numbers[i + 1] <= 0) continue;
      both.push_back({{a, numbers[i]}, {b, numbers[i + 1]}});
      both.push_back({{a, numbers[i + 1]}, {b, numbers[i]}});
    }
  }
  both.insert(both.end(), one.begin(), one.end());
  return both;
}

// With no sizes quoted: ordinary ones that the node refuses.
std::optional<Sizes> failingExample(const Analysis& analysis, NodeId node) {
  for (const Requirement& requirement : analysis.symbolic->requirements()) {
    if (requirement.node != node) continue;
    for (const int64_t step : {1, 2, 7}) {
      Sizes sizes = analysis.feedShapes.sizes;
      Sizes changed;
      for (const std::string& symbol : requirement.condition.symbols()) changed[symbol] = sizes[symbol] += step;
      if (requirement.condition.evaluate(sizes) == Truth::No) return changed;
    }
  }
  return {};
}

// The least size of the symbol at which a lookup reaches that index past its table, with the other symbols at 1.
std::optional<Sizes> sizesReaching(const Shapes& shapes, const Requirement& lookup, const std::string& symbol,
                                   int64_t index) {
  const auto rows = lookup.operands.empty() ? std::nullopt : sizeAt(shapes, lookup.operands.front()).constant();
  if (!rows || index < *rows || index > largestIndex) return {};
  Sizes sizes;
  for (const std::string& other : lookup.condition.symbols()) sizes[other] = 1;
  const auto fits = [&](int64_t size) {
    sizes[symbol] = size;
    return lookup.condition.evaluate(sizes) != Truth::No;
  };
  if (fits(largestIndex)) return {};
  int64_t low = 1;
  for (int64_t high = largestIndex; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (fits(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  sizes[symbol] = low + index - *rows;
  return sizes;
}

class Paste {
 public:
  Paste(const Analysis& analysis, std::string_view message)
      : analysis_(analysis),
        model_(*analysis.model),
        message_(message),
        location_(locateError(model_, message)),
        shapes_(quotedShapes(message)) {}

  Analysis explain() {
    if (!analysis_.plan.saysNothingOfSizes()) {
      if (auto found = byGivenInputs()) return *found;
    }
    if (location_.node) {
      if (auto found = bySharedSymbol()) return *found;
      if (auto found = byQuotedPosition()) return *found;
      if (auto found = byQuotedSizes()) return *found;
    } else if (auto found = byQuotedFeed()) {
      return *found;
    }
    const auto isThere = [&](const Diagnostic& d) {
      return d.severity != Severity::Note && d.code != codes::onlyOneSize && isAtLocation(d);
    };
    if (auto found = leading(analysed(analysis_.plan), isThere)) return *found;
    if (const auto sizes = location_.node ? failingExample(analysis_, location_.node) : std::nullopt) {
      if (auto found = onSizes(*sizes, "the message quotes no sizes that fit, so these are an example")) return *found;
    }
    Analysis result = analysis_;
    Diagnostic& first = *result.diagnostics.insert(result.diagnostics.begin(), byPlaceAlone());
    if (first.code == codes::runtimeFailure && first.node && !analysis_.plan.given.empty())
      first.details.emplace_back("the sizes of the given feeds fit this node, so the message may be of other inputs");
    return withMessage(std::move(result));
  }

 private:
  // The branches of an If often have nodes of the same name.
  bool isNamed(NodeId id) const {
    if (!id || !location_.node) return false;
    const Node& node = model_.node(id);
    const Node& located = model_.node(location_.node);
    return id == located.id || (!node.name.empty() && node.name == located.name && node.graph != located.graph);
  }

  bool isAtLocation(const Diagnostic& found) const {
    if (!location_.node && !location_.value) return found.severity == Severity::Error && !found.node && !found.value;
    return isNamed(found.node) || (location_.value && found.value == location_.value);
  }

  Analysis withMessage(Analysis result) const {
    Diagnostic& first = result.diagnostics.front();
    first.severity = Severity::Error;
    first.runtimeName = "The runtime";
    first.runtimeMessage = message_;
    return result;
  }

  std::optional<Analysis> leading(Analysis result, const std::function<bool(const Diagnostic&)>& explains) const {
    const auto found = std::ranges::find_if(result.diagnostics, explains);
    if (found == result.diagnostics.end()) return {};
    std::rotate(result.diagnostics.begin(), found, found + 1);
    return withMessage(std::move(result));
  }

  Analysis analysed(FeedPlan plan) const {
    Analysis next{analysis_.model, std::move(plan), traitsOf(message_), analysis_.symbolic};
    next.feedShapes = planShapes(model_, *next.symbolic, next.plan);
    next = *reanalyseAt(next, location_.node, {}).value();
    next.runtime = analysis_.runtime;
    return next;
  }

  // The given feeds, with guessed sizes for the other inputs; nothing if the guess contradicts them.
  std::optional<FeedPlan> withGivenFeeds(FeedPlan guess) const {
    const FeedPlan& known = analysis_.plan;
    if (known.given.empty()) return guess;
    for (const auto& [input, dims] : analysis_.feedShapes.inputs) {
      const std::string& name = model_.value(input).name;
      if (!known.given.contains(name)) continue;
      if (const auto guessed = guess.shapes.extract(name); guessed && guessed.mapped() != dims) return {};
      for (int axis = 0; axis < std::ssize(dims); ++axis) {
        const auto size = sizeAt(*analysis_.symbolic, {input, axis});
        if (size.term() && size.evaluate(guess.sizes).value_or(dims[axis]) != dims[axis]) return {};
      }
    }
    FeedPlan plan = known;
    plan.sizes = std::move(guess.sizes);
    plan.shapes = std::move(guess.shapes);
    return plan;
  }

  // Stored sizes that are wrong for these inputs make a runtime fail at whichever node meets them.
  std::optional<Analysis> byGivenInputs() const {
    const Analysis given = analysed(analysis_.plan);
    const auto isError = [](const Diagnostic& d) { return d.severity == Severity::Error; };
    if (auto found = leading(given, [&](const Diagnostic& d) { return isError(d) && isAtLocation(d); })) return found;
    if (!location_.node) return {};
    const std::vector<bool> upstream = nodesNeededFor(model_, model_.node(location_.node).inputs);
    auto found = leading(given, [&](const Diagnostic& d) {
      return isError(d) &&
             (d.code == codes::sharedSymbol || (d.code == codes::staleShape && d.node && upstream[d.node.index]));
    });
    if (found) placeAtFailure(found->diagnostics.front(), *found, location_.node, message_);
    return found;
  }

  std::optional<Analysis> onSizes(const Sizes& sizes, std::string_view remark = {}) const {
    const auto plan = withGivenFeeds({.sizes = sizes});
    if (!plan) return {};
    const std::vector<bool> upstream = nodesNeededFor(model_, model_.node(location_.node).inputs);
    auto found = leading(analysed(*plan), [&](const Diagnostic& d) {
      if (d.severity != Severity::Error || !d.node) return false;
      // A fused node's name may be a neighbour's, and a frozen size fails further on.
      return d.node == location_.node || !location_.exact || (d.code == codes::staleShape && upstream[d.node.index]);
    });
    if (found && found->diagnostics.front().code == codes::staleShape) {
      placeAtFailure(found->diagnostics.front(), *found, location_.node, message_);
    }
    if (found && !remark.empty()) found->diagnostics.front().details.emplace_back(remark);
    return found;
  }

  // In "idx=448 must be within the inclusive range [-448,447]".
  std::optional<int64_t> quotedIndex() const {
    const std::vector<int64_t> numbers = quotedNumbers(std::string_view(message_).substr(0, message_.rfind('[')));
    return numbers.empty() ? std::nullopt : std::optional(numbers.front());
  }

  // Where sizes alone decide the indices, they are positions. A decoder runs out of them as its cache grows.
  std::optional<Analysis> byQuotedPosition() {
    const auto index = quotedIndex();
    if (!index) return {};
    const Shapes& shapes = *analysis_.symbolic;
    std::vector<std::pair<const Requirement*, const Symbol*>> suspects;
    for (const auto requirements : {shapes.requirements(), shapes.branchRequirements()}) {
      for (const Requirement& requirement : requirements) {
        if (requirement.demand != Demand::Index || !isNamed(requirement.node)) continue;
        for (const std::string& symbol : whenNotEmpty(requirement.condition).symbols())
          suspects.emplace_back(&requirement, shapes.findSymbol(symbol));
      }
    }
    std::ranges::stable_partition(suspects,
                                  [&](const auto& suspect) { return isCacheLength(model_, *suspect.second); });
    suspects.resize(std::min(suspects.size(), mostReadings));
    const NodeId located = location_.node;
    for (const auto& [requirement, symbol] : suspects) {
      const auto sizes = sizesReaching(shapes, *requirement, symbol->identifier, *index);
      if (!sizes) continue;
      location_.node = requirement->node;
      if (auto found = onSizes(*sizes, "other input sizes may give the quoted index too")) return found;
    }
    location_.node = located;
    return {};
  }

  std::optional<Analysis> byQuotedSizes() const {
    std::vector<Equations> readings = shapeReadings(*analysis_.symbolic, model_.node(location_.node), shapes_);
    std::ranges::copy(numberReadings(*analysis_.symbolic, model_.node(location_.node), quotedNumbers(message_)),
                      std::back_inserter(readings));
    std::set<Sizes> tried;
    for (const Equations& reading : readings) {
      const auto sizes = solve(reading);
      if (!sizes || tried.size() == mostReadings || !tried.insert(*sizes).second) continue;
      const bool isOneOfMany =
          std::ranges::any_of(reading, [](const Equation& e) { return e.size.symbols().size() > 1; });
      if (auto found = onSizes(*sizes, isOneOfMany ? "other input sizes may give the quoted ones too" : ""))
        return found;
    }
    return {};
  }

  // Two shapes for the node's one output: the symbol that they disagree on has the second size on the axes that this
  // output comes from, and the first on the others.
  std::optional<Analysis> bySharedSymbol() const {
    const ValueId output = model_.node(location_.node).output(0);
    if (!output || shapes_.size() != 2) return {};
    const auto planned = match(analysis_.symbolic->of(output).shape, shapes_[0]);
    const auto plannedSizes = planned ? solve(*planned) : std::nullopt;
    if (!plannedSizes) return {};
    const ShapesPtr fresh = inferShapes(model_, {InferenceOptions::Symbols::FreshPerDynamicAxis}).value();
    const AxisLinks links(model_, *fresh);
    FeedPlan plan{.sizes = *plannedSizes};
    const FeedShapes before = planShapes(model_, *analysis_.symbolic, plan);
    for (int axis = 0; axis < std::ssize(shapes_[1]) && shapes_[0].size() == shapes_[1].size(); ++axis) {
      const Expr size = sizeAt(*analysis_.symbolic, {output, axis});
      const std::vector<int64_t> real = solutionsOf({size, shapes_[1][axis]});
      if (shapes_[0][axis] == shapes_[1][axis] || real.empty()) continue;
      const std::vector<Place> sources = fresh->sources({output, axis});
      for (const auto& group : links.groupsOf(analysis_.symbolic->findSymbol(size.symbols().front())->axes)) {
        if (std::ranges::find_first_of(group, sources) == group.end()) continue;
        for (const Place place : group) {
          if (!before.inputs.contains(place.value)) continue;
          plan.shapes.try_emplace(model_.value(place.value).name, before.inputs.at(place.value))
              .first->second.at(place.index) = real.front();
        }
      }
    }
    if (plan.shapes.empty()) return {};
    for (const auto& [input, dims] : before.inputs) plan.shapes.try_emplace(model_.value(input).name, dims);
    const auto fed = withGivenFeeds(plan);
    if (!fed) return {};
    auto found = leading(analysed(*fed), [](const Diagnostic& d) {
      return d.code == codes::sharedSymbol && d.severity == Severity::Error;
    });
    if (found) placeAtFailure(found->diagnostics.front(), *found, location_.node, message_);
    return found;
  }

  // "index: 0 Got: 7 Expected: 1", for each axis that differs.
  std::optional<Analysis> byQuotedFeed() const {
    if (!location_.value || !analysis_.feedShapes.inputs.contains(location_.value)) return {};
    const Value& input = model_.value(location_.value);
    const Pattern pattern = patternOf(input.declared).value_or(Pattern{});
    Dims dims = analysis_.feedShapes.inputs.at(input.id);
    const std::vector<int64_t> numbers = quotedNumbers(message_);
    for (size_t i = 0; i + 2 < numbers.size() && dims.size() == pattern.size(); i += 3) {
      const int64_t axis = numbers[i + 2];
      if (axis >= 0 && axis < std::ssize(pattern) && pattern[axis] == numbers[i] && numbers[i + 1] >= 0)
        dims[axis] = numbers[i + 1];
    }
    const auto plan = withGivenFeeds({.shapes = {{input.name, dims}}});
    if (!plan) return {};
    return leading(analysed(*plan),
                   [&](const Diagnostic& d) { return d.value == input.id && d.severity == Severity::Error; });
  }

  // ONNX Runtime does not say which input has the wrong type.
  std::optional<Diagnostic> byQuotedTypes() const {
    const std::vector<ElementType> types = quotedTypes(message_);
    if (types.size() != 2 || location_.node) return {};
    Diagnostic found{.code = codes::feedType,
                     .message = fmt::format("an input that takes {} is fed {}", typeName(types[1]), typeName(types[0])),
                     .advice = {fmt::format("cast it: x.astype({})", pythonQuoted(typeName(types[1])))}};
    for (const ValueId id : model_.feedInputs()) {
      if (model_.value(id).declared.element != types[1] || found.causes.size() == 3) continue;
      if (!found.value) found.value = id;
      found.causes.push_back(declaredCause(id));
    }
    return found.value ? std::optional(found) : std::nullopt;
  }

  // "Invalid rank for input: image Got: 3 Expected: 4".
  std::optional<Diagnostic> byQuotedRanks() const {
    const std::vector<int64_t> lastFirst = quotedNumbers(message_);
    if (!location_.value || location_.node || message_.find("rank") == std::string::npos || lastFirst.size() < 2)
      return {};
    const Value& input = model_.value(location_.value);
    const int64_t expected = lastFirst[0];
    const int64_t fed = lastFirst[1];
    if (!input.declared.shape || std::ssize(*input.declared.shape) != expected || fed == expected) return {};
    Diagnostic found{
        .code = codes::feedRank,
        .message = fmt::format("{} takes {}, but is fed {}", input.name, counted(expected, "axis", "axes"), fed),
        .value = input.id,
        .causes = {declaredCause(input.id)}};
    if (fed == expected - 1) found.advice.emplace_back("if the batch axis is missing, add it: x[None]");
    return found;
  }

  Cause declaredCause(ValueId id) const {
    const Value& value = model_.value(id);
    return valueCause(model_, id, fmt::format("{} is declared {}", value.name, declaredTypeText(value.declared)));
  }

  Diagnostic byPlaceAlone() const {
    if (auto mistyped = byQuotedTypes()) return *mistyped;
    if (auto misshapen = byQuotedRanks()) return *misshapen;
    if (location_.node && model_.node(location_.node).input(1)) {
      const auto table = analysis_.symbolic->of(model_.node(location_.node).input(0)).dims();
      const auto index = quotedIndex();
      auto fault =
          table && index ? indexFault(model_, location_.node, *table, Tensor::of<int64_t>({}, {*index})) : std::nullopt;
      if (fault) {
        fault->details.clear();
        return *fault;
      }
    }
    Diagnostic found = unexplainedFailure(analysis_, location_.node, location_.value, message_);
    if (found.code != codes::runtimeFailure || location_.node) return found;
    if (!location_.value) {
      found.message = "the message names no node or tensor of this model";
      found.advice.emplace_back("paste the whole message, and check that it is this model's");
      return found;
    }
    found.message = "the runtime refuses " + model_.value(location_.value).name;
    found.causes.push_back(declaredCause(location_.value));
    return found;
  }

  const Analysis& analysis_;
  const Model& model_;
  std::string message_;
  ErrorLocation location_;
  std::vector<Dims> shapes_;
};

}  // namespace

Result<AnalysisPtr> explainPastedError(const Analysis& analysis, std::string_view message) {
  if (message.find_first_not_of(" \t\r\n") == std::string_view::npos) return fail("The error message is empty");
  Analysis explained = Paste(analysis, message).explain();
  fillPath(*explained.model, explained.diagnostics.front());
  return std::make_shared<const Analysis>(std::move(explained));
}

}  // namespace onnxscope
