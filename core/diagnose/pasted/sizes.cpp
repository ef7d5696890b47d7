// A message gives a node and a few sizes. The sizes are matched with the node's symbolic shapes and solved for the
// input symbols; the usual checks then explain the failure as if those inputs had been fed. What the user has given is
// tried first, and no guess replaces a feed.

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/evidence/axis_links.h"
#include "core/diagnose/node_faults.h"
#include "core/diagnose/pasted/paste.h"
#include "core/diagnose/quotes.h"
#include "core/model/traversal.h"
#include "core/passes/axis_role.h"
#include "core/shapes/equations.h"
#include "core/shapes/size_search.h"
#include "core/symbolic/algebra.h"

namespace onnxscope::pasted {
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

// A convolution or a pool quotes its input without the batch and the channels.
std::optional<std::vector<Dim>> spatialAxes(const ValueShape& value) {
  if (!value.shape || value.shape->size() < 3) return {};
  return std::vector(value.shape->begin() + 2, value.shape->end());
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
        if (!equations) equations = match(spatialAxes(shapes.of(input)), dims);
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

// Ordinary sizes that break the requirement.
std::optional<Sizes> sizesBreaking(const Requirement& requirement, const Sizes& usual) {
  const std::vector<std::string> symbols = requirement.condition.symbols();
  // All of them change together, and then each alone, for sizes that must be equal.
  std::vector<std::vector<std::string>> groups{symbols};
  for (const std::string& symbol : symbols) groups.push_back({symbol});
  for (const std::vector<std::string>& group : groups) {
    for (const int64_t step : {1, 2, 7, -1}) {
      Sizes sizes = usual;
      for (const std::string& symbol : group) sizes[symbol] = std::max<int64_t>(sizes[symbol] + step, 1);
      if (requirement.condition.evaluate(sizes) != Truth::No) continue;
      std::erase_if(sizes, [&](const auto& size) { return std::ranges::count(symbols, size.first) == 0; });
      return sizes;
    }
  }
  return {};
}

// Of the many ways to share a length between a cache and new tokens, decoding has one new token.
Equations withOneNewToken(const Model& model, const Shapes& shapes, Equations reading) {
  const auto isCache = [&](const std::string& identifier) {
    const Symbol* symbol = shapes.findSymbol(identifier);
    return symbol != nullptr && isCacheLength(model, *symbol);
  };
  for (const Equation& equation : Equations(reading)) {
    const std::vector<std::string> symbols = equation.size.symbols();
    if (symbols.size() != 2 || isCache(symbols[0]) == isCache(symbols[1])) continue;
    const Symbol* tokens = shapes.findSymbol(symbols[isCache(symbols[0]) ? 1 : 0]);
    if (tokens != nullptr && !tokens->axes.empty()) reading.push_back({sizeAt(shapes, tokens->axes.front()), 1});
  }
  return reading;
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

std::vector<bool> nodesBefore(const Paste& paste) {
  return nodesNeededFor(paste.model, paste.model.node(paste.location.node).inputs);
}

Explanation onSizes(const Paste& paste, const Sizes& sizes, std::string_view remark = {}) {
  const auto plan = paste.withGivenFeeds({.sizes = sizes});
  if (!plan) return {};
  const std::vector<bool> upstream = nodesBefore(paste);
  Explanation found = leading(paste.analysed(*plan), [&](const Diagnostic& d) {
    if (!isError(d) || !d.node) return false;
    // A fused node's name may be a neighbour's, and a frozen size fails further on.
    return d.node == paste.location.node || !paste.location.exact ||
           (d.code == codes::staleShape && upstream[d.node.index]);
  });
  if (!found) return {};
  Diagnostic& first = found->diagnostics.front();
  if (first.code == codes::staleShape) placeAtFailure(first, *found, paste.location.node, paste.text);
  if (!remark.empty()) first.details.emplace_back(remark);
  return found;
}

// In "idx=448 must be within the inclusive range [-448,447]".
std::optional<int64_t> quotedIndex(std::string_view message) {
  const std::vector<int64_t> numbers = quotedNumbers(message.substr(0, message.rfind('[')));
  return numbers.empty() ? std::nullopt : std::optional(numbers.front());
}

// Where sizes alone decide the indices, they are positions. A decoder runs out of them as its cache grows.
Explanation byQuotedPosition(const Paste& paste) {
  const auto index = quotedIndex(paste.text);
  if (!index) return {};
  const Shapes& shapes = *paste.analysis.symbolic;
  std::vector<std::pair<const Requirement*, const Symbol*>> suspects;
  for (const auto requirements : {shapes.requirements(), shapes.branchRequirements()}) {
    for (const Requirement& requirement : requirements) {
      if (requirement.demand != Demand::Index || !paste.names(requirement.node)) continue;
      for (const std::string& symbol : whenNotEmpty(requirement.condition).symbols())
        suspects.emplace_back(&requirement, shapes.findSymbol(symbol));
    }
  }
  std::ranges::stable_partition(suspects,
                                [&](const auto& suspect) { return isCacheLength(paste.model, *suspect.second); });
  suspects.resize(std::min(suspects.size(), mostReadings));
  for (const auto& [requirement, symbol] : suspects) {
    const auto sizes = sizesReaching(shapes, *requirement, symbol->identifier, *index);
    if (!sizes) continue;
    if (Explanation found =
            onSizes(paste.at(requirement->node), *sizes, "other input sizes may give the quoted index too"))
      return found;
  }
  return {};
}

// A message also quotes the weight's sizes and the attributes. What is left can only have come from the feeds.
std::vector<int64_t> numbersFromFeeds(const Shapes& shapes, const Node& node, std::vector<int64_t> quoted) {
  std::set<int64_t> own{0, 1};
  for (const ValueId input : node.inputs) {
    if (!input || !shapes.of(input).shape) continue;
    for (const Dim& size : *shapes.of(input).shape) own.insert(size.expr.constant().value_or(0));
  }
  for (const Attribute& attribute : node.attributes) own.insert(node.intAttribute(attribute.name).value_or(0));
  std::erase_if(quoted, [&](int64_t number) { return own.contains(number); });
  return quoted;
}

Explanation bySolvedSizes(const Paste& paste) {
  const Shapes& shapes = *paste.analysis.symbolic;
  const Node& node = paste.model.node(paste.location.node);
  std::vector<Equations> readings = shapeReadings(shapes, node, quotedShapes(paste.text));
  std::ranges::copy(numberReadings(shapes, node, quotedNumbers(paste.text)), std::back_inserter(readings));
  const std::vector<int64_t> fromFeeds = numbersFromFeeds(shapes, node, quotedNumbers(paste.text));
  const auto usesFedNumber = [&](const Equations& reading) {
    return std::ranges::any_of(reading, [&](const Equation& equation) {
      return !equation.size.constant() && std::ranges::count(fromFeeds, equation.value) > 0;
    });
  };
  std::ranges::stable_partition(readings, usesFedNumber);
  std::set<Sizes> tried;
  for (const Equations& reading : readings) {
    std::optional<Sizes> sizes = solve(withOneNewToken(paste.model, shapes, reading));
    if (!sizes) sizes = solve(reading);
    if (!sizes || tried.size() == mostReadings || !tried.insert(*sizes).second) continue;
    const bool isOneOfMany =
        std::ranges::any_of(reading, [](const Equation& e) { return e.size.symbols().size() > 1; });
    const bool isComplete = std::ranges::all_of(shapes.symbols(), [&](const Symbol& symbol) {
      return symbol.axes.empty() || sizes->contains(symbol.identifier);
    });
    const char* remark = isOneOfMany  ? "other input sizes may give the quoted ones too"
                         : isComplete ? ""
                                      : "sizes that the message does not quote are an example";
    if (Explanation found = onSizes(paste, *sizes, remark)) return found;
  }
  return {};
}

// Two shapes for the node's one output: the symbol that they disagree on has the second size on the axes that this
// output comes from, and the first on the others.
Explanation bySharedSymbol(const Paste& paste) {
  const Model& model = paste.model;
  const Shapes& symbolic = *paste.analysis.symbolic;
  const std::vector<Dims> quoted = quotedShapes(paste.text);
  const ValueId output = model.node(paste.location.node).output(0);
  if (!output || quoted.size() != 2) return {};
  const auto planned = match(symbolic.of(output).shape, quoted[0]);
  const auto plannedSizes = planned ? solve(*planned) : std::nullopt;
  if (!plannedSizes) return {};
  const ShapesPtr fresh = inferShapes(model, {InferenceOptions::Symbols::FreshPerDynamicAxis}).value();
  const AxisLinks links(model, *fresh);
  FeedPlan plan{.sizes = *plannedSizes};
  const FeedShapes before = planShapes(model, symbolic, plan);
  for (int axis = 0; axis < std::ssize(quoted[1]) && quoted[0].size() == quoted[1].size(); ++axis) {
    const Expr size = sizeAt(symbolic, {output, axis});
    const std::vector<int64_t> real = solutionsOf({size, quoted[1][axis]});
    if (quoted[0][axis] == quoted[1][axis] || real.empty()) continue;
    const std::vector<Place> sources = fresh->sources({output, axis});
    for (const auto& group : links.groupsOf(symbolic.findSymbol(size.symbols().front())->axes)) {
      if (std::ranges::find_first_of(group, sources) == group.end()) continue;
      for (const Place place : group) {
        if (!before.inputs.contains(place.value)) continue;
        plan.shapes.try_emplace(model.value(place.value).name, before.inputs.at(place.value))
            .first->second.at(place.index) = real.front();
      }
    }
  }
  if (plan.shapes.empty()) return {};
  for (const auto& [input, dims] : before.inputs) plan.shapes.try_emplace(model.value(input).name, dims);
  const auto fed = paste.withGivenFeeds(plan);
  if (!fed) return {};
  Explanation found =
      leading(paste.analysed(*fed), [](const Diagnostic& d) { return d.code == codes::sharedSymbol && isError(d); });
  if (found) placeAtFailure(found->diagnostics.front(), *found, paste.location.node, paste.text);
  return found;
}

// "Input shape:{0,8,2,2}, requested shape:{0,-1}", where the data decides that size, so that no input size gives it.
Explanation byEmptyTensor(const Paste& paste) {
  const Shapes& symbolic = *paste.analysis.symbolic;
  const Node& node = paste.model.node(paste.location.node);
  const std::vector<Dims> quoted = quotedShapes(paste.text);
  if (!node.is("Reshape") || !node.input(0) || quoted.size() < 2) return {};
  const Dims& input = quoted[quoted.size() - 2];
  Sizes zeros;
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    if (input[axis] != 0) continue;
    for (const std::string& symbol : sizeAt(symbolic, {node.input(0), axis}).symbols()) zeros[symbol] = 0;
  }
  const auto zero = std::ranges::find(quoted.back(), 0);
  if (std::ranges::count(input, 0) == 0 || zero == quoted.back().end() || !node.input(1)) return {};
  std::vector<NodeId> reshapes{node.id};
  for (const auto& [other, element] : reshapesOfEmpty(paste.model, symbolic, zeros))
    if (other != node.id) reshapes.push_back(other);
  Diagnostic found =
      emptyAxisFault(paste.model, symbolic, node.id, static_cast<int>(zero - quoted.back().begin()), reshapes);
  found.details = {fmt::format("the input is {} and the target {}", dimsText(input), dimsText(quoted.back()))};
  return paste.ledBy(std::move(found));
}

Explanation byIndexAt(const Paste& paste, NodeId id) {
  const Node& node = paste.model.node(id);
  const auto index = quotedIndex(paste.text);
  const auto table =
      index && node.input(0) && node.input(1) ? paste.analysis.symbolic->of(node.input(0)).dims() : std::nullopt;
  auto fault = table ? indexFault(paste.model, id, *table, Tensor::of<int64_t>({}, {*index})) : std::nullopt;
  if (!fault) return {};
  fault->details.clear();
  return paste.ledBy(std::move(*fault));
}

// The nodes that could give a message with these words.
std::vector<NodeId> nodesThatCouldSay(const Paste& paste) {
  const auto couldSay = [&](const Requirement& requirement) {
    const std::string& opType = paste.model.node(requirement.node).opType;
    if (requirement.demand == Demand::Broadcast) return paste.says({"broadcast", "elementwise"});
    return paste.says({opType});
  };
  std::vector<NodeId> nodes;
  for (const Requirement& requirement : paste.analysis.symbolic->requirements()) {
    if (nodes.size() < mostReadings && couldSay(requirement) && std::ranges::count(nodes, requirement.node) == 0)
      nodes.push_back(requirement.node);
  }
  return nodes;
}

bool quotesSameSizes(const Paste& paste, const Diagnostic& found) {
  std::vector<int64_t> quoted = quotedNumbers(paste.text);
  quoted.resize(std::min<size_t>(quoted.size(), 2));
  const std::vector<int64_t> own = quotedNumbers(found.message);
  const auto isOwn = [&](int64_t number) { return std::ranges::count(own, number) > 0; };
  return quoted.size() == 2 && std::ranges::all_of(quoted, isOwn);
}

Explanation withRemark(Explanation found, const char* remark) {
  if (found) found->diagnostics.front().details.emplace_back(remark);
  return found;
}

}  // namespace

// Stored sizes that are wrong for these inputs make a runtime fail at whichever node meets them.
Explanation byGivenInputs(const Paste& paste) {
  if (paste.analysis.plan.saysNothingOfSizes()) return {};
  const Analysis given = paste.analysed(paste.analysis.plan);
  if (Explanation found = leading(given, [&](const Diagnostic& d) { return isError(d) && paste.isAtLocation(d); }))
    return found;
  if (!paste.location.node) return {};
  const std::vector<bool> upstream = nodesBefore(paste);
  Explanation found = leading(given, [&](const Diagnostic& d) {
    return isError(d) &&
           (d.code == codes::sharedSymbol || (d.code == codes::staleShape && d.node && upstream[d.node.index]));
  });
  if (found) placeAtFailure(found->diagnostics.front(), *found, paste.location.node, paste.text);
  return found;
}

Explanation byQuotedSizes(const Paste& paste) {
  if (!paste.location.node || !mayBeAboutSizes(paste)) return {};
  for (const auto reading : {bySharedSymbol, byQuotedPosition, bySolvedSizes, byEmptyTensor}) {
    if (Explanation found = reading(paste)) return found;
  }
  return {};
}

Explanation byQuotedIndex(const Paste& paste) {
  if (!paste.says({"indices", "index", "idx"})) return {};
  if (paste.location.node) return byIndexAt(paste, paste.location.node);
  // The range that it quotes tells the table.
  const std::vector<Dims> quoted = quotedShapes(paste.text);
  if (!paste.says({"out of data bounds"}) || quoted.empty() || quoted.back().size() != 2) return {};
  for (const NodeId id : paste.model.allNodes()) {
    const Node& node = paste.model.node(id);
    if (!node.is("Gather") || !node.input(0) || !node.input(1) || paste.model.constant(node.input(1))) continue;
    const auto table = paste.analysis.symbolic->of(node.input(0)).dims();
    const auto axis = table ? indexedAxis(node, static_cast<int>(table->size())) : std::nullopt;
    if (!axis || (*table)[*axis] - 1 != quoted.back().back()) continue;
    Explanation found = byQuotedPosition(paste.at(id));
    return withRemark(found ? found : byIndexAt(paste, id),
                      "the message names no node, and this is the first with a table of that size");
  }
  return {};
}

Explanation byExampleSizes(const Paste& paste) {
  if (!paste.location.node || !mayBeAboutSizes(paste)) return {};
  // A requirement is listed once, for one of the nodes that need it, so those of other nodes are tried too.
  std::vector<const Requirement*> requirements;
  for (const Requirement& requirement : paste.analysis.symbolic->requirements()) requirements.push_back(&requirement);
  std::ranges::stable_partition(requirements, [&](const Requirement* r) { return r->node == paste.location.node; });
  std::set<Sizes> tried;
  for (const Requirement* requirement : requirements) {
    if (tried.size() == mostReadings || (requirement->node != paste.location.node && !paste.location.exact)) break;
    const auto sizes = sizesBreaking(*requirement, paste.analysis.feedShapes.sizes);
    if (!sizes || !tried.insert(*sizes).second) continue;
    if (Explanation found = onSizes(paste, *sizes, "the message quotes no sizes that fit, so these are an example"))
      return found;
  }
  return {};
}

Explanation bySizesAlone(const Paste& paste) {
  if (paste.location.node) return {};
  for (const NodeId node : nodesThatCouldSay(paste)) {
    Explanation found = bySolvedSizes(paste.at(node));
    if (found && quotesSameSizes(paste, found->diagnostics.front()))
      return withRemark(std::move(found), "the message names no node, but this one fails on the sizes that it quotes");
  }
  return {};
}

}  // namespace onnxscope::pasted
