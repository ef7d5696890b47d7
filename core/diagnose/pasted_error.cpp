// A message from elsewhere gives a node and a few sizes. The sizes are matched with the node's symbolic shapes and
// solved for the input symbols; the usual checks then explain the failure as if those inputs had been fed.

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/diagnose/axis_links.h"
#include "core/diagnose/examination.h"
#include "core/diagnose/node_faults.h"
#include "core/model/error_location.h"
#include "core/shapes/equations.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

constexpr size_t mostQuotes = 8;
constexpr size_t mostReadings = 8;

using Equations = std::vector<Equation>;

// The numbers that stand alone, which leaves out those of names, versions and source lines. The last come first.
std::vector<int64_t> quotedNumbers(std::string_view message) {
  std::vector<int64_t> numbers;
  const auto isWordPart = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '/'; };
  for (size_t at = 0; at < message.size(); ++at) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(message.data() + at, message.data() + message.size(), number);
    if (error != std::errc()) continue;
    const size_t after = end - message.data();
    const bool isLine = at > 1 && (message[at - 1] == ':' || message[at - 1] == '.') && isWordPart(message[at - 2]) &&
                        message.substr(0, at).find_last_of('.') + 5 > at;
    if (!isLine && (at == 0 || !isWordPart(message[at - 1])) &&
        (after == message.size() || !isWordPart(message[after]))) {
      numbers.insert(numbers.begin(), number);
      numbers.resize(std::min(numbers.size(), mostQuotes));
    }
    at = after;
  }
  return numbers;
}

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

// "9 by 505": two numbers are the two sizes that a requirement of the node compares. "idx=57" is a position.
std::vector<Equations> numberReadings(const Shapes& shapes, NodeId node, const std::vector<int64_t>& numbers) {
  std::vector<Equations> readings;
  for (const auto requirements : {shapes.requirements(), shapes.branchRequirements()}) {
    for (const Requirement& requirement : requirements) {
      if (requirement.node != node || requirement.operands.size() < 2) continue;
      const Expr a = sizeAt(shapes, requirement.operands[0]);
      const Expr b = sizeAt(shapes, requirement.operands[1]);
      for (size_t i = 0; i + 1 < numbers.size() && a.isKnown() && b.isKnown(); ++i) {
        readings.push_back({{a, numbers[i]}, {b, numbers[i + 1]}});
        readings.push_back({{a, numbers[i + 1]}, {b, numbers[i]}});
      }
    }
  }
  return readings;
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

class Paste {
 public:
  Paste(const Analysis& analysis, std::string_view message)
      : analysis_(analysis), model_(*analysis.model), message_(message), location_(locateError(model_, message)) {
    shapes_ = quotedShapes(message);
    if (shapes_.size() > mostQuotes) shapes_.erase(shapes_.begin(), shapes_.end() - mostQuotes);
  }

  Analysis explain() {
    if (location_.node) {
      if (auto found = byQuotedSizes()) return *found;
      if (auto found = bySharedSymbol()) return *found;
    }
    if (auto found =
            leading(analysis_, [&](const Diagnostic& d) { return d.severity != Severity::Note && isAtLocation(d); })) {
      return *found;
    }
    if (const auto sizes = location_.node ? failingExample(analysis_, location_.node) : std::nullopt) {
      if (auto found = onSizes(*sizes, "the message quotes no sizes that fit, so these are an example")) return *found;
    }
    Analysis result = analysis_;
    result.diagnostics.insert(result.diagnostics.begin(), byPlaceAlone());
    return withMessage(std::move(result));
  }

 private:
  bool isAtLocation(const Diagnostic& found) const {
    if (!location_.node && !location_.value) return found.code == codes::versionTooNew;
    return (location_.node && found.node == location_.node) || (location_.value && found.value == location_.value);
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
    Analysis next{analysis_.model, std::move(plan), analysis_.runtime, analysis_.symbolic};
    next.feedShapes = planShapes(model_, *next.symbolic, next.plan);
    return *reanalyseAt(next, location_.node, {}).value();
  }

  std::optional<Analysis> onSizes(const Sizes& sizes, std::string_view remark = {}) const {
    auto found = leading(analysed({.sizes = sizes}), [&](const Diagnostic& d) {
      // A fused node's name may be a neighbour's.
      return d.severity == Severity::Error && d.node && (d.node == location_.node || !location_.exact);
    });
    if (found && !remark.empty()) found->diagnostics.front().details.emplace_back(remark);
    return found;
  }

  std::optional<Analysis> byQuotedSizes() const {
    std::vector<Equations> readings = shapeReadings(*analysis_.symbolic, model_.node(location_.node), shapes_);
    std::ranges::copy(numberReadings(*analysis_.symbolic, location_.node, quotedNumbers(message_)),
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
    const AxisLinks links(model_, inferShapes(model_, {InferenceOptions::Symbols::FreshPerDynamicAxis}).value());
    FeedPlan plan{.sizes = *plannedSizes};
    const FeedShapes before = planShapes(model_, *analysis_.symbolic, plan);
    for (int axis = 0; axis < std::ssize(shapes_[1]) && shapes_[0].size() == shapes_[1].size(); ++axis) {
      const Expr size = sizeAt(*analysis_.symbolic, {output, axis});
      const std::vector<int64_t> real = solutionsOf({size, shapes_[1][axis]});
      if (shapes_[0][axis] == shapes_[1][axis] || real.empty()) continue;
      const std::vector<Place> sources = links.fresh().sources({output, axis});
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
    auto found = leading(analysed(plan), [](const Diagnostic& d) {
      return d.code == codes::sharedSymbol && d.severity == Severity::Error;
    });
    if (found) placeAtFailure(found->diagnostics.front(), *found, location_.node, message_);
    return found;
  }

  Diagnostic byPlaceAlone() const {
    if (location_.node && model_.node(location_.node).input(1)) {
      const auto table = analysis_.symbolic->of(model_.node(location_.node).input(0)).dims();
      const std::vector<int64_t> numbers = quotedNumbers(std::string_view(message_).substr(0, message_.rfind('[')));
      auto fault = table && !numbers.empty()
                       ? indexFault(model_, location_.node, *table, Tensor::of<int64_t>({}, {numbers.front()}))
                       : std::nullopt;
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
    const Value& value = model_.value(location_.value);
    found.message = "the runtime refuses " + value.name;
    found.causes.push_back(
        valueCause(model_, value.id, fmt::format("{} is declared {}", value.name, declaredTypeText(value.declared))));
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
