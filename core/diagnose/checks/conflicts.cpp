#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/diagnose/evidence/working_sizes.h"
#include "core/feeds/cache_axes.h"
#include "core/feeds/input_type.h"
#include "core/ops/ops.h"
#include "core/passes/axis_role.h"
#include "core/shapes/equations.h"
#include "core/shapes/size_search.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

constexpr size_t mostExamined = 200;
constexpr int mostSteps = 8;

bool keepsValues(const Node& node) { return ops::has(node, ops::Rearranges | ops::Casts); }

ValueId originOf(const Model& model, ValueId value) {
  for (int steps = 0; steps < mostSteps && model.producer(value); ++steps) {
    const Node& node = model.node(model.producer(value));
    if (!keepsValues(node)) break;
    value = node.input(0);
  }
  return value;
}

// For stored positions, the embedding of as many rows that they are looked up in; otherwise the constant itself.
ValueId tableFor(const Model& model, const Shapes& shapes, Place limit) {
  ValueId value = limit.value;
  for (int steps = 0; steps < mostSteps && value && model.uses(value).size() == 1; ++steps) {
    const auto [reader, slot] = model.uses(value).front();
    const Node& node = model.node(reader);
    if (node.is("Gather") && slot == 1 && node.input(0) && model.storedData(node.input(0)) &&
        sizeAt(shapes, {node.input(0), 0}) == sizeAt(shapes, limit)) {
      return node.input(0);
    }
    if (slot != 0 || !(keepsValues(node) || ops::isAnyOf(node, {"Expand", "Slice"}))) break;
    value = node.output(0);
  }
  return limit.value;
}

// Where the sizes of a conflict come from.
class Sources {
 public:
  Sources(const Examination& exam, const Conflict& conflict) : exam_(exam), model_(exam.model), conflict_(conflict) {
    for (const Place operand : conflict.operands) {
      for (const Place source : exam.shapes().sources(operand)) add(operand, source);
    }
    if (!conflict.operands.empty()) return;
    for (const ValueId input : model_.node(conflict.node).inputs) {
      const auto rank = input ? exam.shapes().of(input).shape.value_or(std::vector<Dim>{}).size() : 0;
      for (int axis = 0; axis < static_cast<int>(rank); ++axis) {
        for (const Place source : exam.shapes().sources({input, axis})) add({}, source);
      }
    }
  }

  std::map<std::string, std::vector<Place>> axesOfSymbol;
  std::vector<Place> fixedAxes;
  std::vector<Place> constants;
  std::set<ValueId> fedNumbers;  // Inputs whose values, not sizes, take part.
  bool isClamped = false;        // A Slice stopped at the end of a table.

  // Conflicts that come from the same sizes are one fault, and so are those of branches that outgrow one table.
  std::string key() const {
    const auto table = std::ranges::find(constants, Place::Part::Axis, &Place::part);
    if (!conflict_.certain && table != constants.end()) return fmt::format("table {}", table->value.index);
    std::string text;
    for (const auto& [identifier, axes] : axesOfSymbol) text += identifier + ",";
    if (text.empty()) {
      for (const Place source : constants) text += fmt::format("{},", source.value.index);
    }
    return text.empty() ? fmt::format("#{}", conflict_.node.index) : text;
  }

 private:
  void add(Place operand, Place source) {
    const bool isAxis = source.part == Place::Part::Axis;
    if (model_.storedData(source.value) && sizeAt(exam_.symbolic, source).symbols().empty()) {
      const bool countsElements = conflict_.demand == Demand::ElementCount || conflict_.demand == Demand::SplitSum;
      const bool isTheNumber = operand.value && sizeAt(exam_.shapes(), source) == sizeAt(exam_.shapes(), operand);
      // In a Reshape's target, -1 and 0 follow the input.
      if (!isAxis && countsElements && sizeAt(exam_.shapes(), source).constant() <= 0) return;
      if (!isTheNumber || (countsElements && isAxis) || !seen_.insert({source.value, -1}).second) return;
      constants.push_back(source);
      isClamped |= isAxis && !sizeAt(exam_.symbolic, operand).constant();
    } else if (!isAxis && !model_.producer(source.value)) {
      fedNumbers.insert(source.value);
    } else if (!model_.producer(source.value)) {
      const auto identifier = sizeAt(exam_.symbolic, source).asSymbol();
      std::vector<Place>& axes = identifier ? axesOfSymbol[*identifier] : fixedAxes;
      if (seen_.insert(source).second) axes.push_back(source);
    }
  }

  const Examination& exam_;
  const Model& model_;
  const Conflict& conflict_;
  std::set<Place> seen_;  // A constant counts once, whichever its place.
};

class Explanation {
 public:
  // `working` are the sizes nearest to the feeds' that meet all requirements.
  Explanation(const Examination& exam, const Conflict& conflict, const Sources& sources,
              const std::vector<Sizes>& working)
      : exam_(exam), model_(exam.model), conflict_(conflict), sources_(sources), working_(working) {}

  Diagnostic make() {
    const bool isLookup = conflict_.demand == Demand::Index;
    const bool hasTable = std::ranges::count(sources_.constants, Place::Part::Axis, &Place::part) > 0;
    const bool bySize = !sources_.axesOfSymbol.empty() && sources_.fedNumbers.empty();
    found_.code = isLookup ? codes::indexOutOfRange : codes::sizeMismatch;
    if (bySize && hasTable && (isLookup || sources_.isClamped)) found_.code = codes::tableTooShort;
    exam_.describe(conflict_, found_);
    for (const ValueId input : sources_.fedNumbers) {
      found_.causes.push_back(valueCause(
          model_, input,
          fmt::format("{} is {}", model_.value(input).name, shapeText({.shape = exam_.shapes().of(input).elements}))));
    }
    const bool disagrees = exam_.concrete && explainDisagreeingFeeds();
    if (exam_.concrete && !disagrees) explainSymbols();
    explainConstants();
    if (!disagrees) explainInputs();
    explainRounding();
    if (isLookup) explainCounter();
    if (found_.code == codes::tableTooShort) explainFullCache();
    if (found_.causes.empty()) explainProducers();
    return found_;
  }

 private:
  std::string sizeText(Place place) const { return sizeAt(exam_.shapes(), place).text(); }

  bool explainDisagreeingFeeds() {
    for (const auto& [identifier, axes] : sources_.axesOfSymbol) {
      const auto other =
          std::ranges::find_if(axes, [&](Place axis) { return sizeText(axis) != sizeText(axes.front()); });
      if (other == axes.end()) continue;
      const Symbol& symbol = *exam_.symbolic.findSymbol(identifier);
      found_.causes.push_back(symbolCause(symbol, fmt::format("the feeds disagree on {}", symbolText(model_, symbol))));
      for (const Place axis : {axes.front(), *other}) {
        found_.causes.push_back(
            valueCause(model_, axis.value, fmt::format("{} is {}", axisText(model_, axis), sizeText(axis))));
      }
      found_.advice.push_back(fmt::format("the graph needs these axes equal: give {} and {} the same {}",
                                          model_.value(axes.front().value).name, model_.value(other->value).name,
                                          symbolText(model_, symbol)));
      return true;
    }
    return false;
  }

  const Requirement* brokenRequirement() const {
    const Requirement* broken = nullptr;
    for (const auto requirements : {exam_.symbolic.requirements(), exam_.symbolic.branchRequirements()}) {
      for (const Requirement& requirement : requirements) {
        if (requirement.condition.evaluate(exam_.feedShapes.sizes) != Truth::No) continue;
        const auto isSource = [&](const std::string& symbol) { return sources_.axesOfSymbol.contains(symbol); };
        if (requirement.node == conflict_.node) return &requirement;
        if (!broken && std::ranges::any_of(requirement.condition.symbols(), isSource)) broken = &requirement;
      }
    }
    return broken;
  }

  void explainSymbols() {
    const Sizes& sizes = exam_.feedShapes.sizes;
    const Requirement* broken = brokenRequirement();
    for (const auto& [identifier, axes] : sources_.axesOfSymbol) symbols_.push_back(identifier);
    // The search for sizes does not heed what only a branch requires.
    std::vector<Sizes> working = working_;
    std::erase_if(working,
                  [&](const Sizes& offer) { return !broken || broken->condition.evaluate(offer) == Truth::No; });
    keepWantedOffers(working);
    const std::vector<std::string> offers = broken ? offerTexts(*broken, working) : std::vector<std::string>();
    if (broken) {
      std::vector<std::string> needed = broken->condition.symbols();
      std::erase_if(needed, [&](const std::string& symbol) { return !sources_.axesOfSymbol.contains(symbol); });
      if (!needed.empty()) symbols_ = needed;
    }
    if (symbols_.empty()) return;
    // The symbol that has to change is the most telling.
    std::ranges::stable_partition(symbols_, [&](const std::string& symbol) {
      return !working.empty() && working.front().contains(symbol) && sizes.contains(symbol) &&
             working.front().at(symbol) != sizes.at(symbol);
    });
    Cause cause =
        symbolCause(*exam_.symbolic.findSymbol(symbols_.front()), sizesText(model_, exam_.symbolic, symbols_, sizes));
    if (broken) cause.details.push_back(broken->condition.sentence());
    found_.causes.push_back(std::move(cause));
    if (!offers.empty()) found_.advice.push_back("it works when " + joined(offers, ", or when "));
    suggestTransposing();
    if (isMaskOfDecoder(working)) {
      found_.advice.emplace_back("a decoder's mask covers the cached tokens and the new ones: extend it at each step");
    } else if (broken && broken->demand == Demand::Broadcast) {
      suggestRetracing(*broken);
    }
  }

  // Each symbol comes with its input where it is first named.
  std::vector<std::string> offerTexts(const Requirement& broken, const std::vector<Sizes>& working) const {
    std::set<std::string> placed;
    const auto nameOf = [&](const Model& model, const Symbol& symbol) {
      return placed.insert(symbol.identifier).second ? placedSymbolText(model, symbol) : symbolText(model, symbol);
    };
    const auto textOf = [&](const Sizes& offer, const SymbolNamer& namer) {
      return workingSizesText(model_, exam_.symbolic, broken, exam_.feedShapes.sizes, offer, namer);
    };
    std::set<std::string> seen;
    std::vector<std::string> texts;
    for (const Sizes& offer : working) {
      if (seen.insert(textOf(offer, symbolText)).second) texts.push_back(textOf(offer, nameOf));
    }
    return texts;
  }

  bool countsCache(const std::string& identifier) const {
    const Symbol* symbol = exam_.symbolic.findSymbol(identifier);
    return symbol && isCacheLength(model_, *symbol);
  }

  // Whoever feeds a cache wants its tokens kept, so it is changed only where nothing else helps, and never the keys
  // without the values.
  void keepWantedOffers(std::vector<Sizes>& working) const {
    const Sizes& fed = exam_.feedShapes.sizes;
    const std::vector<CacheAxisPair> pairs = cacheAxisPairs(model_);
    std::erase_if(working, [&](const Sizes& offer) {
      return std::ranges::any_of(pairs, [&](const CacheAxisPair& pair) {
        return sizeAt(exam_.symbolic, pair.key).evaluate(offer) != sizeAt(exam_.symbolic, pair.value).evaluate(offer);
      });
    });
    const auto cutsCache = [&](const Sizes& offer) {
      return std::ranges::any_of(offer, [&](const auto& entry) {
        return fed.contains(entry.first) && entry.second < fed.at(entry.first) && countsCache(entry.first);
      });
    };
    if (!std::ranges::all_of(working, cutsCache)) std::erase_if(working, cutsCache);
  }

  // The mask has to grow, and a cache is among the sizes that it is held against.
  bool isMaskOfDecoder(const std::vector<Sizes>& working) const {
    const std::string& changed = symbols_.front();
    const Sizes& fed = exam_.feedShapes.sizes;
    return !working.empty() && working.front().contains(changed) && fed.contains(changed) &&
           working.front().at(changed) > fed.at(changed) &&
           hasWord(model_.value(sources_.axesOfSymbol.at(changed).front().value).name, {"mask"}) &&
           std::ranges::any_of(symbols_, [&](const std::string& symbol) { return countsCache(symbol); });
  }

  // The channels that the graph needs are on the feed's last axis.
  void suggestTransposing() {
    const Place axis = sources_.axesOfSymbol.at(symbols_.front()).front();
    const auto dims = exam_.shapes().of(axis.value).dims();
    const auto needed = onlySize(exam_.symbolic, symbols_.front());
    if (axis.index != 1 || !dims || dims->size() != 4 || needed != dims->back() || needed == (*dims)[1]) return;
    found_.advice.insert(
        found_.advice.begin(),
        fmt::format("if {} is NHWC, transpose it to NCHW: .transpose(0, 3, 1, 2)", model_.value(axis.value).name));
  }

  // Inference sees the largest count of a loop, but a run fails at the first that is too large.
  void explainCounter() {
    const Node& node = model_.node(conflict_.node);
    const Graph& body = model_.graph(node.graph);
    if (!node.is("Gather") || !body.owner || !model_.node(body.owner).is("Loop") || body.inputs.empty()) return;
    const ValueId trips = model_.node(body.owner).input(0);
    if (!trips || conflict_.operands.empty() || originOf(model_, node.input(1)) != body.inputs.front()) return;
    found_.message = fmt::format("the loop counts past the end of {}: index {} is out of range",
                                 model_.value(node.input(0)).name, sizeText(conflict_.operands.front()));
    const auto count = sizeAt(exam_.shapes(), {trips, 0, Place::Part::Element}).constant();
    std::erase_if(found_.causes, [&](const Cause& cause) { return cause.values == std::vector{trips}; });
    found_.causes.insert(
        found_.causes.begin(),
        valueCause(model_, trips,
                   fmt::format("{}, the trip count of {}, is {}", model_.value(trips).name,
                               nodeText(model_, body.owner), count ? std::to_string(*count) : "larger")));
  }

  void explainFullCache() {
    const Place table = *std::ranges::find(sources_.constants, Place::Part::Axis, &Place::part);
    const auto positions = sizeAt(exam_.shapes(), table).constant();
    for (const auto& [identifier, axes] : sources_.axesOfSymbol) {
      const auto cached = sizeAt(exam_.shapes(), axes.front()).constant();
      if (!positions || cached < positions || !isCacheLength(model_, *exam_.symbolic.findSymbol(identifier))) continue;
      found_.details.insert(found_.details.begin(), fmt::format("the cache is full at {} tokens", *positions));
      found_.advice.insert(found_.advice.begin(),
                           fmt::format("stop generating at {} tokens, the prompt included", *positions));
      return;
    }
  }

  std::string constantText(Place source) const {
    const std::string& name = model_.value(source.value).name;
    if (source.part == Place::Part::Axis) {
      return fmt::format("axis {} of the constant {} is fixed at {}", source.index, name, sizeText(source));
    }
    return fmt::format("{} is the constant {}", name, shapeText({.shape = exam_.shapes().of(source.value).elements}));
  }

  // The target has a -1, so its numbers are no baked sizes: they only have to divide the input.
  bool isReshapeOfMultiples() const {
    const Node& node = model_.node(conflict_.node);
    if (!node.is("Reshape") || !node.input(1)) return false;
    const auto target = exam_.shapes().of(node.input(1)).elements.value_or(std::vector<Dim>{});
    return std::ranges::count(target, Expr(-1), &Dim::expr) > 0;
  }

  void explainConstants() {
    for (size_t i = 0; i < std::min<size_t>(sources_.constants.size(), symbols_.empty() ? 2 : 1); ++i) {
      const Place source = sources_.constants[i];
      const std::string& name = model_.value(source.value).name;
      found_.causes.push_back(valueCause(model_, source.value, constantText(source)));
      if (found_.code == codes::tableTooShort) {
        const ValueId table = tableFor(model_, exam_.symbolic, source);
        // A list of indices is as long as the model's positions, but is not what limits them.
        const bool isLearned = isFloating(exam_.symbolic.of(table).element);
        found_.advice.push_back(
            "cut longer inputs into pieces, or export " +
            (isLearned ? "with a longer " + model_.value(table).name : "a model that has more positions"));
      } else if (!symbols_.empty() && isReshapeOfMultiples()) {
        found_.advice.emplace_back(
            "pad the input to such a size; if the model's code pads only when it must, make it pad always");
      } else if (!symbols_.empty() &&
                 (conflict_.demand == Demand::Broadcast || conflict_.demand == Demand::ElementCount)) {
        found_.advice.push_back(
            fmt::format("for other sizes, export again with code that computes {} from the input's shape", name));
      }
    }
  }

  // A graph that works only while an axis is empty was traced while it was.
  void suggestRetracing(const Requirement& broken) {
    for (const std::string& symbol : symbols_) {
      Sizes emptied = exam_.feedShapes.sizes;
      emptied[symbol] = 0;
      const auto holds = [&](const Requirement& other) {
        return other.node != broken.node || whenNotEmpty(other.condition).evaluate(emptied) == Truth::Yes;
      };
      if (symbols_.size() < 2 || !sources_.constants.empty() ||
          !std::ranges::all_of(exam_.symbolic.requirements(), holds))
        continue;
      found_.advice.push_back(
          fmt::format("if the model was traced while {} was 0, export it again with an example in which it is not",
                      placedSymbolText(model_, *exam_.symbolic.findSymbol(symbol))));
      return;
    }
  }

  void explainInputs() {
    std::vector<Place> axes;
    for (const std::string& symbol : symbols_) axes.push_back(sources_.axesOfSymbol.at(symbol).front());
    if (axes.empty()) axes = sources_.fixedAxes;
    std::set<ValueId> named;
    for (const Place axis : axes) {
      if (named.size() == 2 || !named.insert(axis.value).second) continue;
      found_.causes.push_back(
          valueCause(model_, axis.value,
                     fmt::format("{} is {}", model_.value(axis.value).name, shapeText(exam_.shapes().of(axis.value)))));
    }
  }

  // A stride that drops a remainder is why two branches of one input differ.
  void explainRounding() {
    if (!sources_.constants.empty() || symbols_.empty()) return;
    for (const Place operand : conflict_.operands) {
      std::vector<Place> trail = exam_.symbolic.trail(operand);
      for (auto place = trail.rbegin(); place != trail.rend(); ++place) {
        const NodeId id = model_.producer(place->value);
        const auto strides = id ? model_.node(id).intsAttribute("strides") : std::nullopt;
        if (!strides || place->index < 2 || place->index - 2 >= std::ssize(*strides) ||
            model_.node(id).is("ConvTranspose"))
          continue;
        const Place input{model_.node(id).input(0), place->index};
        const auto before = sizeAt(exam_.shapes(), input).constant();
        const int64_t stride = (*strides)[place->index - 2];
        if (!before || stride < 2 || *before % stride == 0) continue;
        found_.causes.push_back(nodeCause(model_, id,
                                          fmt::format("{} rounds: its stride of {} turns {} into {}",
                                                      nodeText(model_, id), stride, *before, sizeText(*place))));
        return;
      }
    }
  }

  void explainProducers() {
    for (const ValueId input : model_.node(conflict_.node).inputs) {
      if (!input || found_.causes.size() == 3) continue;
      found_.causes.push_back(valueCause(
          model_, input, fmt::format("{} is {}", model_.value(input).name, shapeText(exam_.shapes().of(input)))));
    }
  }

  const Examination& exam_;
  const Model& model_;
  const Conflict& conflict_;
  const Sources& sources_;
  const std::vector<Sizes>& working_;
  std::vector<std::string> symbols_;
  Diagnostic found_;
};

}  // namespace

void checkConflicts(Examination& exam) {
  std::vector<const Conflict*> conflicts = exam.openConflicts();
  if (conflicts.empty()) return;
  conflicts.resize(std::min(conflicts.size(), mostExamined));
  const auto working = exam.concrete ? nearestWorkingSizes(exam.symbolic, exam.feedShapes.sizes) : std::vector<Sizes>{};
  Diagnostics faults;
  std::map<std::string, std::pair<size_t, int>> faultOfKey;
  for (const Conflict* conflict : conflicts) {
    const Sources sources(exam, *conflict);
    const auto [fault, isNew] = faultOfKey.try_emplace(sources.key(), faults.size(), 0);
    if (isNew) faults.push_back(Explanation(exam, *conflict, sources, working).make());
    if (!isNew) ++fault->second.second;
    for (const auto& [identifier, axes] : sources.axesOfSymbol) exam.explainedSymbols.insert(identifier);
  }
  for (const auto& [key, fault] : faultOfKey) {
    const auto [index, others] = fault;
    if (others > 0)
      faults[index].details.push_back(counted(others, "more node fails", "more nodes fail") + " on the same sizes");
  }
  for (Diagnostic& fault : faults) exam.report(std::move(fault));
}

}  // namespace onnxscope
