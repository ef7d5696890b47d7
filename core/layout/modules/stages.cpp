#include "core/layout/modules/stages.h"

#include <algorithm>
#include <map>

#include "core/base/cancelling.h"
#include "core/base/text.h"
#include "core/layout/modules/cuts.h"
#include "core/layout/modules/layers.h"
#include "core/layout/modules/repeats.h"
#include "core/layout/wording.h"
#include "core/ops/ops.h"

namespace onnxscope::layout {
namespace {

constexpr double longestModule = 1100;
constexpr size_t mostMembers = 36;
constexpr int mostAbreast = 7;
constexpr size_t alwaysFitting = 8;
constexpr int fewestInLooseRun = 4;
constexpr size_t mostStages = 8;
constexpr size_t kindsInContents = 2;

// The most members that are as far from the beginning as one another.
int widthOf(const Digraph& flow) {
  std::vector<int> depths(flow.size());
  std::vector<int> counts(flow.size());
  for (const int member : topologicalOrder(flow)) {
    for (const int arc : flow.in[member]) depths[member] = std::max(depths[member], depths[flow.arcs[arc].from] + 1);
    ++counts[depths[member]];
  }
  return std::ranges::max(counts);
}

class StageFinder {
 public:
  StageFinder(const Model& model, const Shapes& shapes, const Units& units, MemberFlows& flows,
              const Progress& progress)
      : model_(model), shapes_(shapes), units_(units), flows_(flows), progress_(progress) {}

  void run(Group& group, double longest) {
    throwIfCancelled(progress_);
    const auto isCrowded = [&] {
      const size_t members = group.memberCount();
      if (group.kind == ModuleKind::Stack || members <= alwaysFitting) return false;
      return members > mostMembers || flows_.lengthOf(group) > longest || widthOf(flows_.of(group)) > mostAbreast;
    };
    // A stage is cut from a group in which the first two have been tried.
    if (group.kind != ModuleKind::Stage && isCrowded()) stackRepeats(group);
    if (group.kind != ModuleKind::Stage && (isCrowded() || isCluttered(group))) boxLooseRuns(group);
    if (isCrowded()) cut(group);
    for (Group& child : group.children) run(child, longestModule);
  }

 private:
  // Many loose nodes beside a module that is nearly everything, and that should have the room to open.
  static bool isCluttered(const Group& group) {
    if (group.kind == ModuleKind::Stack || group.units.size() <= alwaysFitting) return false;
    const size_t all = group.unitCount();
    return all > mostMembers &&
           std::ranges::any_of(group.children, [&](const Group& child) { return 2 * child.unitCount() > all; });
  }

  const ValueShape& resultOf(const Sequence::Item& item) const { return shapes_.of(model_.node(item.last).output(0)); }

  // "Conv ×6, Resize ×3": the layers first, and then what is rare in other models.
  std::string contentsOf(const Group& group) const {
    struct Kind {
      std::string_view name;
      int count = 0;
      int weight = 0;
    };
    std::map<std::string_view, Kind> byName;
    group.forEachUnit([&](NodeId unit) {
      const Idiom* idiom = units_.idiom(unit);
      const Node& main = units_.main(unit);
      const std::string_view name = idiom && idiom->kind != IdiomKind::Convolution ? idiom->title : main.opType;
      Kind& kind = byName.try_emplace(name, name).first->second;
      if (kind.count++ > 0) return;
      using enum ops::Category;
      const ops::Category category = idiom ? categoryOf(idiom->kind) : ops::categoryOf(main.opType);
      kind.weight = category == Layer ? 20 : category == Layout ? 1 : category == Arithmetic ? 2 : 6;
      if (idiom && idiom->kind == IdiomKind::Attention) kind.weight = 200;
    });
    std::vector<Kind> kinds;
    for (const auto& entry : byName) kinds.push_back(entry.second);
    std::ranges::stable_sort(kinds, std::greater(), [](const Kind& kind) { return int64_t{kind.count} * kind.weight; });
    std::vector<std::string> parts;
    for (const Kind& kind : std::span(kinds).first(std::min(kinds.size(), kindsInContents))) {
      parts.push_back(std::string(kind.name) + (kind.count > 1 ? fmt::format(" ×{}", kind.count) : ""));
    }
    return joined(parts) + (kinds.size() > kindsInContents ? ", …" : "");
  }

  void stackRepeats(Group& group) {
    Sequence sequence(group, units_, flows_);
    std::vector<size_t> signatures(sequence.size());
    for (int position = 0; position < sequence.size(); ++position) {
      const Sequence::Item& item = sequence[position];
      size_t& signature = signatures[position];
      const auto add = [&](NodeId unit) { signature += std::hash<std::string>()(units_.title(unit)); };
      if (item.unit) {
        add(item.unit);
      } else {
        group.children[item.child].forEachUnit(add);
      }
      signature = signature * 31 + shapeHash(resultOf(item));
    }
    std::vector<Group> stacks;
    int blocks = 0;
    for (const auto& [stretch, period] : findRepetitions(sequence, signatures, progress_)) {
      Group& stack = stacks.emplace_back(Group{.kind = ModuleKind::Stack, .scope = group.scope});
      for (int first = stretch.first; first < stretch.end; first += period) {
        Group block = sequence.take(group, {first, first + period}, ModuleKind::Block);
        block.name = fmt::format("block {}", blocks++);
        const bool isModule = period == 1 && block.children.front().kind != ModuleKind::Stack;
        stack.children.push_back(isModule ? std::move(block.children.front()) : std::move(block));
      }
      stack.name = rangeName(stack.children.front().name, stack.children.back().name);
      stack.contents = contentsOf(stack);
    }
    sequence.finish(group, std::move(stacks));
  }

  // An output that the run gives, or else the module that reads it.
  std::string destinationOf(const Group& group, const Sequence& sequence, Stretch run) const {
    const Sequence::Item& last = sequence[run.end - 1];
    for (const int reader : last.readers) {
      if (!sequence[reader].unit) return group.children[sequence[reader].child].name;
    }
    std::vector<std::string> outputs;
    for (int position = run.first; position < run.end; ++position) {
      const ValueId result = model_.node(sequence[position].last).output(0);
      if (result && model_.isGraphOutput(result)) outputs.push_back(cardText(model_.value(result).name));
    }
    return outputs.empty() ? units_.title(last.last) : outputs.size() > 2 ? "the outputs" : listed(outputs);
  }

  void boxLooseRuns(Group& group) {
    size_t named = 0;
    for (const Group& child : group.children) named += child.contents.empty() ? child.unitCount() : 0;
    if (named < group.units.size() && !isCluttered(group)) return;
    Sequence sequence(group, units_, flows_);
    std::vector<Group> boxes;
    for (Stretch run; run.first < sequence.size(); run.first = ++run.end) {
      while (run.end < sequence.size() && sequence[run.end].unit) ++run.end;
      if (run.size() < fewestInLooseRun) continue;
      Group& box = boxes.emplace_back(sequence.take(group, run, ModuleKind::Stage));
      box.name = "to " + destinationOf(group, sequence, run);
      box.contents = contentsOf(box);
    }
    sequence.finish(group, std::move(boxes));
  }

  void cut(Group& group) {
    Sequence sequence(group, units_, flows_);
    std::vector<const ValueShape*> results;
    for (int position = 0; position < sequence.size(); ++position) results.push_back(&resultOf(sequence[position]));
    const bool isNumbered = group.kind == ModuleKind::Stage && group.name.starts_with("stage ");
    std::vector<Group> stages;
    for (const Stretch stretch : cutIntoStages(sequence, results, mostStages)) {
      if (stretch.size() < 2) continue;
      Group& stage = stages.emplace_back(sequence.take(group, stretch, ModuleKind::Stage));
      const bool holdsNamed = stage.children.size() > std::max<size_t>(1, stage.units.size()) &&
                              stage.children.front().contents.empty() && stage.children.back().contents.empty();
      stage.name = holdsNamed ? rangeName(stage.children.front().name, stage.children.back().name)
                              : fmt::format("{}{}", isNumbered ? group.name + "." : "stage ", stages.size());
      stage.contents = contentsOf(stage);
    }
    sequence.finish(group, std::move(stages));
  }

  const Model& model_;
  const Shapes& shapes_;
  const Units& units_;
  MemberFlows& flows_;
  const Progress& progress_;
};

}  // namespace

void addStages(Group& root, const Model& model, const Shapes& shapes, const Units& units, MemberFlows& flows,
               double longest, const Progress& progress) {
  StageFinder(model, shapes, units, flows, progress).run(root, longest);
}

}  // namespace onnxscope::layout
