// An exporter gives out input_names by position. If they are in another order than the arguments of forward(), each
// array reaches the nodes that were meant for another, and the model runs all the same.

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/silent/checks.h"
#include "core/diagnose/silent/queries.h"
#include "core/feeds/input_type.h"
#include "core/ops/ops.h"
#include "core/passes/repairs/silent_faults.h"
#include "core/tensor/statistics.h"

namespace onnxscope::silent {
namespace {

// The first node of each kind that gives an input a meaning.
struct Usage {
  ValueId input;
  UsualInput name = UsualInput::None;
  NodeId lookup;     // It takes rows of a table,
  int64_t rows = 0;  // which has this many.
  NodeId masking;
  NodeId rotation;  // It takes the sine or cosine, as a rotary embedding does of positions.

  bool suits(UsualInput kind) const {
    constexpr int64_t mostTypes = 16;
    if (kind == UsualInput::Mask) return masking || (!lookup && !rotation);
    if (lookup) return kind == UsualInput::TokenTypes ? rows <= mostTypes : rows > 4;
    return rotation ? kind == UsualInput::Positions : !masking;
  }
};

class UsageFinder {
 public:
  UsageFinder(const Examination& exam, ValueId input, UsualInput name)
      : model_(exam.model), shapes_(exam.symbolic), usage_{.input = input, .name = name} {}

  Usage run() {
    // What gives an input its meaning is near it.
    int budget = 500;
    std::vector<ValueId> values{usage_.input};
    for (size_t i = 0; i < values.size(); ++i) {
      for (const auto [id, slot] : model_.uses(values[i])) {
        const Node& node = model_.node(id);
        if (--budget < 0) return usage_;
        if (!readsElements(node, slot) || record(node, slot)) continue;
        if (node.output(0) && passesOn(node, slot) && std::ranges::count(values, node.output(0)) == 0)
          values.push_back(node.output(0));
      }
    }
    return usage_;
  }

 private:
  // Whether this use gives the input a meaning.
  bool record(const Node& node, int slot) {
    const ops::Operand& operand = ops::describe(node).operand(slot);
    if (operand.role == ops::Role::Indices) {
      const auto table = shapes_.of(node.input(operand.table)).dims();
      if (usage_.lookup || !table || table->size() != 2) return true;
      usage_.lookup = node.id;
      usage_.rows = table->front();
      return true;
    }
    NodeId* first = masks(node, slot)                    ? &usage_.masking
                    : ops::isAnyOf(node, {"Sin", "Cos"}) ? &usage_.rotation
                                                         : nullptr;
    if (first && !*first) *first = node.id;
    return first != nullptr;
  }

  bool masks(const Node& node, int slot) const {
    const auto other = [&] { return slot < 2 ? fixedNumber(model_, node.input(1 - slot)) : std::nullopt; };
    if (node.is("Cast")) return shapes_.of(node.output(0)).element == ElementType::Bool;
    if (node.is("Where")) return slot == 0;
    if (node.is("Sub")) return slot == 1 && other() == 1;
    if (node.is("Equal") || ops::has(node, ops::Orders)) return other() >= 0 && other() <= 1;
    if (node.opType == "EmbedLayerNormalization" || node.opType.ends_with("Attention")) return true;
    return ops::isAnyOf(node, {"Not", "And", "CumSum", "ReduceSum"});
  }

  static bool passesOn(const Node& node, int slot) {
    return (slot == 0 && ops::has(node, ops::Copies | ops::Casts)) ||
           ops::isAnyOf(node, {"Concat", "Add", "Sub", "Mul", "MatMul", "Einsum"});
  }

  const Model& model_;
  const Shapes& shapes_;
  Usage usage_;
};

Cause usageCause(const Model& model, const Usage& usage) {
  const std::string use =
      usage.lookup
          ? fmt::format("picks from a table of {} in {}", counted(usage.rows, "row"), nodeText(model, usage.lookup))
      : usage.rotation ? fmt::format("is turned into angles, as positions are, in {}", nodeText(model, usage.rotation))
                       : fmt::format("is used as a mask in {}", nodeText(model, usage.masking));
  Cause cause = valueCause(model, usage.input, fmt::format("{} {}", model.value(usage.input).name, use));
  cause.node = usage.lookup ? usage.lookup : usage.rotation ? usage.rotation : usage.masking;
  return cause;
}

// The ways to hand the inputs' names round so that each suits its use.
std::vector<std::map<ValueId, std::string>> suitableNamings(const Model& model, const std::vector<Usage>& misused) {
  constexpr size_t mostInputs = 5;
  std::vector<std::map<ValueId, std::string>> namings;
  if (misused.size() > mostInputs) return namings;
  std::vector<const Usage*> nameSources;
  for (const Usage& usage : misused) nameSources.push_back(&usage);
  while (std::ranges::next_permutation(nameSources).found) {
    std::map<ValueId, std::string> naming;
    for (size_t i = 0; i < misused.size() && misused[i].suits(nameSources[i]->name); ++i)
      naming[misused[i].input] = model.value(nameSources[i]->input).name;
    if (naming.size() == misused.size()) namings.push_back(std::move(naming));
  }
  return namings;
}

// A bare "mask" can be many things.
bool isAttentionMask(const Model& model, const Usage& usage) {
  return usage.name == UsualInput::Mask && hasWord(model.value(usage.input).name, {"attention", "attn", "input"});
}

// One odd use may be meant, as when token types mask the tokens of an image. Names that fit when exchanged are not.
void reportMisused(Examination& exam, std::vector<Usage> misused) {
  const Model& model = exam.model;
  const auto namings = suitableNamings(model, misused);
  if (namings.empty()) std::erase_if(misused, [&](const Usage& usage) { return !isAttentionMask(model, usage); });
  if (misused.empty()) return;
  std::ranges::stable_partition(misused, [](const Usage& usage) { return usage.name == UsualInput::Mask; });
  Diagnostic found{
      .code = codes::misusedInput,
      .severity = Severity::Warning,
      .value = misused.front().input,
      .advice = {"an export names the inputs by position: list the names in the order of the model's arguments"}};
  std::vector<std::string> names;
  for (const Usage& usage : misused) {
    names.push_back(model.value(usage.input).name);
    if (found.causes.size() < 3) found.causes.push_back(usageCause(model, usage));
  }
  found.node = found.causes.front().node;
  found.message = namings.empty() ? fmt::format("{} is not used as a mask", names.front())
                                  : fmt::format("{} seem to have each other's names", listed(names));
  if (namings.size() == 1)
    found.fixes.push_back(
        Fix::guess(exchangeInputNames(model, namings.front()), "your program feeds each array under its usual name"));
  exam.report(std::move(found));
}

// The caller has mixed up the arrays, or inverted the mask.
void checkMaskValues(Examination& exam, const Usage& usage) {
  const Value& input = exam.model.value(usage.input);
  const auto given = exam.plan.given.find(input.name);
  if (given == exam.plan.given.end() || !given->second.isTensor()) return;
  const Tensor& mask = given->second.tensor;
  if (!isInteger(mask.type()) || mask.rank() != 2 || mask.count() < 2) return;
  const Statistics statistics = statisticsOf(mask);
  if (statistics.min >= 0 && statistics.max == 1) return;
  const bool isClosed = statistics.zeros == mask.count();
  exam.report(
      {.code = codes::maskValues,
       .severity = Severity::Warning,
       .message = isClosed ? fmt::format("{} is fed only zeros, which hides every token", input.name)
                           : fmt::format("{} is fed values from {} to {}, where a mask has 0 and 1", input.name,
                                         statistics.min, statistics.max),
       .value = usage.input,
       .causes = {usageCause(exam.model, {.input = usage.input, .masking = usage.masking})},
       .advice = {"feed 1 for each token and 0 for padding, and see that each array goes to the input of its name"}});
}

}  // namespace

void checkMisusedInputs(Examination& exam) {
  using enum UsualInput;
  std::vector<Usage> misused;
  for (const ValueId input : exam.model.feedInputs()) {
    const UsualInput name = usualInputNamed(exam.model.value(input).name);
    if (name == None || name == State || name == Cache) continue;
    const Usage usage = UsageFinder(exam, input, name).run();
    // A mask of floats is often added to the scores, and may then reach anything.
    if (isFloating(exam.symbolic.of(input).element) && !usage.lookup && !usage.masking) continue;
    if (!usage.suits(name)) misused.push_back(usage);
    if (usage.masking && isAttentionMask(exam.model, usage)) checkMaskValues(exam, usage);
  }
  if (!misused.empty()) reportMisused(exam, std::move(misused));
}

}  // namespace onnxscope::silent
