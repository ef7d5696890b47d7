// A Python loop over an axis, or an index computed with len(), leaves a trace that reads the axis at the positions
// that the example had. At a larger size the model runs, and ignores the rest.

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/silent/checks.h"
#include "core/diagnose/silent/queries.h"
#include "core/model/queries.h"
#include "core/ops/axis_map.h"
#include "core/passes/axis_role.h"
#include "core/passes/mixing.h"
#include "core/passes/repairs/traced_numbers.h"
#include "core/shapes/equations.h"

namespace onnxscope::silent {
namespace {

// A Gather or a Slice that takes the positions from `first` to `last` of a dynamic axis, whatever its size.
struct FixedRead {
  const Node* node = nullptr;
  Place axis;
  int64_t first = 0;
  int64_t last = 0;

  bool isSlice() const { return node->is("Slice"); }
  // A slice from 0 only cuts off what is too long, however far it reaches.
  int64_t furthestChoice() const { return isSlice() ? first : last; }
};

std::optional<FixedRead> fixedGather(const Examination& exam, const Node& node) {
  const auto axis = axisOfValue(exam.symbolic, node.input(0), node.intAttribute("axis").value_or(0));
  if (!axis || !sizeAt(exam.symbolic, {node.input(0), *axis}).term()) return {};
  const auto indices = fixedIntegers(exam, node.input(1));
  if (!indices || indices->empty()) return {};
  const auto [first, last] = std::ranges::minmax(*indices);
  return first < 0 ? std::nullopt : std::optional(FixedRead{&node, {node.input(0), *axis}, first, last});
}

std::vector<FixedRead> fixedSlices(const Examination& exam, const Node& node) {
  // Exporters write "to the end" as the largest number of some type.
  constexpr int64_t openEnd = 1 << 24;
  const auto list = [&](const char* attribute, size_t slot) {
    return node.input(slot) ? fixedIntegers(exam, node.input(slot)) : node.intsAttribute(attribute);
  };
  if (exam.symbolic.of(node.input(0)).dims()) return {};
  const auto starts = list("starts", 1);
  const auto ends = list("ends", 2);
  const auto axes = list("axes", 3);
  if (!starts || !ends || starts->size() != ends->size()) return {};
  if (axes ? axes->size() != starts->size() : static_cast<bool>(node.input(3))) return {};
  std::vector<FixedRead> reads;
  for (size_t i = 0; i < starts->size(); ++i) {
    const auto axis = axisOfValue(exam.symbolic, node.input(0), axes ? (*axes)[i] : static_cast<int64_t>(i));
    if (axis && (*starts)[i] >= 0 && (*starts)[i] < (*ends)[i] && (*ends)[i] < openEnd)
      reads.push_back({&node, {node.input(0), *axis}, (*starts)[i], (*ends)[i] - 1});
  }
  return reads;
}

// The input symbol that the axis grows with. None if the positions are those of tokens that the model itself put in
// front, or if the axis is probably a list of features that the export left unsized.
const Symbol* symbolReadAt(const Examination& exam, const FixedRead& read) {
  const Expr size = sizeAt(exam.symbolic, read.axis);
  const std::vector<const Symbol*> symbols = inputSymbolsOf(exam.symbolic, size);
  if (symbols.empty()) return nullptr;
  const auto sizeWhenAllAre = [&](int64_t each) {
    Sizes sizes;
    for (const Symbol* symbol : symbols) sizes[symbol->identifier] = each;
    return size.evaluate(sizes);
  };
  if (sizeWhenAllAre(0) > read.last || sizeWhenAllAre(1 << 14) <= sizeWhenAllAre(1 << 13)) return nullptr;
  const Symbol* symbol = symbols.front();
  const Place origin = symbol->axes.front();
  const bool isLastAxis = axisOfValue(exam.symbolic, origin.value, -1) == origin.index;
  return isLastAxis && symbol->isPlaceholder ? nullptr : symbol;
}

std::map<const Symbol*, std::vector<FixedRead>> fixedReadsBySymbol(const Examination& exam) {
  std::map<const Symbol*, std::vector<FixedRead>> reads;
  const auto add = [&](const FixedRead& read) {
    if (const Symbol* symbol = symbolReadAt(exam, read)) reads[symbol].push_back(read);
  };
  for (const NodeId id : exam.model.sortedNodes(exam.model.mainGraph().id)) {
    const Node& node = exam.model.node(id);
    if (node.is("Slice")) std::ranges::for_each(fixedSlices(exam, node), add);
    if (const auto read = node.is("Gather") ? fixedGather(exam, node) : std::nullopt) add(*read);
  }
  return reads;
}

class FixedPositions {
 public:
  FixedPositions(Examination& exam, const Symbol& symbol, std::vector<FixedRead> reads)
      : exam_(exam), model_(exam.model), symbol_(symbol), reads_(std::move(reads)), flows_(model_.valueSlots()) {}

  void check() {
    followData();
    std::erase_if(reads_, [&](const FixedRead& read) { return !flows_[read.axis.value.index].isWhole; });
    if (reads_.empty()) return;
    const auto& outputs = model_.mainGraph().outputs;
    const auto output = std::ranges::find_if(outputs, [&](ValueId id) { return id && flows_[id.index].isOnlyPart(); });
    const bool losesPositions = output != outputs.end() && !mayBeMeant();
    if ((losesPositions || isStackedAgain_ || repeatsLayer() || isTakenApart()) && !isSettled(exam_, symbol_))
      report(output == outputs.end() ? ValueId{} : *output);
  }

 private:
  static constexpr size_t mostNamed = 4;

  // How the inputs that have the axis reach a value.
  struct Flow {
    bool isWhole = false;  // With no fixed read on the way.
    bool isPart = false;   // Through one.

    bool isOnlyPart() const { return isPart && !isWhole; }
  };

  void followData() {
    for (const Place axis : symbol_.axes) flows_[axis.value.index].isWhole = true;
    for (const FixedRead& read : reads_) readers_.insert(read.node->id);
    for (const NodeId id : model_.sortedNodes(model_.mainGraph().id)) {
      const Node& node = model_.node(id);
      Flow flow;
      const auto merge = [&](ValueId input) {
        flow.isWhole |= flows_[input.index].isWhole;
        flow.isPart |= flows_[input.index].isPart;
      };
      for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
        if (node.inputs[slot] && readsElements(node, slot)) merge(node.inputs[slot]);
      }
      std::ranges::for_each(model_.captures(id), merge);
      if (readers_.contains(id)) flow = {.isPart = flow.isWhole || flow.isPart};
      isStackedAgain_ |= stacksRow(node);
      for (const ValueId output : node.outputs) {
        if (output) flows_[output.index] = flow;
      }
    }
  }

  // What a loop that ran once leaves of torch.stack(rows), or of result[i] = row.
  bool stacksRow(const Node& node) const {
    const auto isRow = [&](ValueId id) { return id && flows_[id.index].isOnlyPart(); };
    if (node.is("ScatterND")) {
      return isRow(node.input(2)) && sizeAt(exam_.symbolic, {node.input(0), 0}).asSymbol() == symbol_.identifier &&
             fixedIntegers(exam_, node.input(1));
    }
    if (!node.is("Concat") || node.inputs.size() != 1 || !isRow(node.input(0))) return false;
    const Node* producer = producerNode(model_, node.input(0));
    return producer && producer->is("Unsqueeze") && node.intAttribute("axis") == reads_.front().axis.index;
  }

  // A first axis with a neutral name is a batch unless a node has worked along it, as attention does along a sequence.
  bool isBatch() const {
    const AxisRole role = roleOf(symbol_);
    if (role != AxisRole::Leading) return role == AxisRole::Batch;
    const bool takesRows = std::ranges::all_of(reads_, [&](const FixedRead& read) {
      return read.first == read.last && exam_.symbolic.of(read.axis.value).shape->size() > 1;
    });
    return takesRows && readers_.contains(nodeMixingAlong(model_, exam_.symbolic, symbol_));
  }

  // Models do take the first token or two of a sequence, cut off a long one, and name each of a few coordinates,
  // colours or leading tokens.
  bool mayBeMeant() const {
    std::set<int64_t> singles;
    for (const FixedRead& read : reads_) singles.insert(read.first == read.last ? read.first : -1);
    const bool namesEach =
        *singles.begin() == 0 && singles.size() <= mostNamed && *singles.rbegin() == std::ssize(singles) - 1;
    const bool staysInFront =
        std::ranges::all_of(reads_, [](const FixedRead& read) { return read.furthestChoice() < 2; });
    return (namesEach || staysInFront) && !isBatch();
  }

  // The turns of a loop apply one weight to one position after another.
  bool repeatsLayer() const {
    constexpr size_t leastTurns = 3;
    std::map<ValueId, std::set<int64_t>> startsByWeight;
    for (const FixedRead& read : reads_) {
      for (const Use use : model_.uses(read.node->output(0))) {
        const Node& layer = model_.node(use.node);
        const auto slot = ops::describe(layer).slotOf(ops::Role::Weight);
        if (slot && model_.constant(layer.input(*slot))) startsByWeight[layer.input(*slot)].insert(read.first);
      }
    }
    return std::ranges::any_of(startsByWeight, [](const auto& entry) { return entry.second.size() >= leastTurns; });
  }

  // A tensor is taken apart position by position, and nothing else reads it.
  bool isTakenApart() const {
    std::map<ValueId, std::set<int64_t>> starts;
    for (const FixedRead& read : reads_) starts[read.axis.value].insert(read.first);
    const size_t leastTurns = roleOf(symbol_) == AxisRole::Batch ? 2 : mostNamed + 1;
    return std::ranges::any_of(starts, [&](const auto& entry) {
      const auto& [value, positions] = entry;
      return positions.size() >= leastTurns && !model_.isGraphOutput(value) &&
             std::ranges::all_of(model_.uses(value), [&](Use use) {
               return readers_.contains(use.node) || !readsElements(model_.node(use.node), use.slot);
             });
    });
  }

  static std::string positionsText(int64_t first, int64_t last) {
    return first == last ? fmt::format("position {}", first) : fmt::format("positions {} to {}", first, last);
  }

  // x[len(x) - 1], perhaps beside x[0].
  std::vector<NodeId> readsOfLastPosition(int64_t last) const {
    std::vector<NodeId> nodes;
    for (const FixedRead& read : reads_) {
      if (read.last == 0) continue;
      if (read.isSlice() || read.first != last || last < 2) return {};
      nodes.push_back(read.node->id);
    }
    return nodes;
  }

  void addRepair(Diagnostic& found, const FixedRead& furthest) const {
    if (const auto gathers = readsOfLastPosition(furthest.last); !gathers.empty()) {
      Fix& fix = found.fixes.emplace_back(
          Fix::guess(gatherLastPosition(gathers),
                     fmt::format("the program means the last position, which was {} in the trace", furthest.last)));
      if (!exam_.concrete || sizeAt(*exam_.concrete, furthest.axis) == furthest.last + 1)
        fix.untestedAxes = {symbolText(model_, symbol_)};
    } else if (const auto fix = furthest.last == 0 ? carryingBatch(exam_, symbol_) : std::nullopt) {
      found.fixes.push_back(*fix);
    }
  }

  // The feeds are too short for a read, or so long that an output is not the size that it declares.
  void checkAgainstFeeds(Diagnostic& found) {
    for (const Conflict* conflict : exam_.openConflicts()) {
      if (!readers_.contains(conflict->node)) continue;
      if (found.severity != Severity::Error) {
        found.severity = Severity::Error;
        exam_.describe(*conflict, found);
      }
      exam_.explainedNodes.insert(conflict->node);
    }
    const auto declared = exam_.concrete ? outputAxisNamed(model_, symbol_) : std::nullopt;
    const auto size = declared ? sizeAt(*exam_.concrete, *declared).constant() : std::nullopt;
    if (!size || exam_.feedShapes.chosen.contains(symbol_.identifier) ||
        size == sizeAt(*exam_.concrete, symbol_.axes.front()).constant())
      return;
    found.severity = Severity::Error;
    found.details.push_back(
        fmt::format("{} is declared {}, but is {}", axisText(model_, *declared), symbol_.name, *size));
  }

  void report(ValueId output) {
    const FixedRead& furthest = *std::ranges::max_element(reads_, {}, &FixedRead::last);
    const int64_t first = std::ranges::min(reads_, {}, &FixedRead::first).first;
    const std::string name = symbolText(model_, symbol_);
    Diagnostic found{
        .code = codes::fixedPositions,
        .severity = Severity::Warning,
        .message = fmt::format("{} is read at fixed positions, and whatever comes after position {} is left out", name,
                               furthest.last),
        .node = furthest.node->id,
        .value = output};
    if (reads_.size() > 1)
      found.details.push_back(
          fmt::format("{} nodes read it, within {}", reads_.size(), positionsText(first, furthest.last)));
    if (output)
      found.details.push_back(fmt::format("the output {} is computed from these alone", model_.value(output).name));
    found.causes = {
        nodeCause(model_, furthest.node->id,
                  fmt::format("{} takes {} along {}, whatever its size", nodeText(model_, furthest.node->id),
                              positionsText(furthest.first, furthest.last), axisText(model_, furthest.axis))),
        dynamicAxisCause(exam_, symbol_)};
    checkAgainstFeeds(found);
    addRepair(found, furthest);
    found.advice.emplace_back(sizeAdvice(
        model_,
        "a trace keeps a Python loop, len() and int() as they were for its example: work on the whole axis at once, "
        "and count from the end with -1"));
    if (found.fixes.empty()) found.advice.push_back(fmt::format("if one size is all that you need, pin {}", name));
    exam_.explainedSymbols.insert(symbol_.identifier);
    exam_.report(std::move(found));
  }

  Examination& exam_;
  const Model& model_;
  const Symbol& symbol_;
  std::vector<FixedRead> reads_;
  std::unordered_set<NodeId> readers_;
  std::vector<Flow> flows_;  // By value.
  bool isStackedAgain_ = false;
};

}  // namespace

void checkFixedPositions(Examination& exam) {
  // Each takes a walk over the model.
  int walksLeft = 8;
  for (auto& [symbol, reads] : fixedReadsBySymbol(exam)) {
    if (walksLeft-- == 0) return;
    FixedPositions(exam, *symbol, std::move(reads)).check();
  }
}

}  // namespace onnxscope::silent
