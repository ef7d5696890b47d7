#include "app/canvas/painting/overlay.h"

#include "app/canvas/painting/regions.h"

namespace onnxscope::canvas {
namespace {

using layout::BoxKind;
using layout::Fold;

constexpr size_t mostMarkedBoxes = 400;

// All that a selection depends on, or that depends on it.
struct Cone {
  std::vector<bool> nodes;
  std::vector<bool> values;
};

void addCone(Cone& cone, const Model& model, Selection start, bool upstream) {
  std::vector<bool> seen(model.nodeSlots());
  std::vector<NodeId> pending;
  const auto addNode = [&](NodeId node) {
    if (!model.contains(node) || seen[node.index]) return;
    seen[node.index] = cone.nodes[node.index] = true;
    pending.push_back(node);
  };
  const auto addValue = [&](ValueId value) {
    if (!model.contains(value)) return;
    cone.values[value.index] = true;
    if (upstream) return addNode(model.producer(value));
    for (const Use use : model.uses(value)) addNode(layout::ancestorIn(model, use.node, model.value(value).graph));
  };
  addNode(start.node);
  addValue(start.value);
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    if (upstream) {
      layout::forEachOperand(model, node, addValue);
    } else {
      for (const ValueId value : model.node(node).outputs) addValue(value);
    }
  }
}

class OverlayBuilder {
 public:
  OverlayBuilder(Overlay& overlay, const layout::Scene& scene)
      : overlay_(overlay), scene_(scene), model_(scene.model()), folding_(scene.structure->folding) {}

  void mark(Selection target, Flag flag) {
    const int box = scene_.boxOf(target);
    if (box < 0) return;
    markLayers(target, flag);
    if (const int outlet = scene_.outletMarkedWith(target.node); outlet >= 0) {
      overlay_.outlets[outlet] |= flag;
      if (!scene_.diagram.boxes[box].isClosed() || flag == Selected) return;
    }
    if (target.node) {
      overlay_.boxes[box] |= flag;
      if (!scene_.state.isFolded(folding_, target.node)) return;
      for (const ValueId value : model_.node(target.node).outputs) overlay_.foldedValues[value] |= flag;
      return;
    }
    const int outlet = scene_.outletOf(target.value);
    if (outlet >= 0) overlay_.outlets[outlet] |= flag;
    if (folding_.of(target.value) != Fold::None) overlay_.foldedValues[target.value] |= flag;
    if (outlet < 0 || scene_.diagram.boxes[box].isTerminal()) overlay_.boxes[box] |= flag;
  }

  void markAll(const std::set<NodeId>& nodes, Flag flag) {
    for (const NodeId node : nodes) mark({.node = node}, flag);
  }

  void markAll(const std::set<ValueId>& values, Flag flag) {
    for (const ValueId value : values) mark({.value = value}, flag);
  }

  void markModules(const std::vector<std::string>& keys, Flag flag) {
    if (keys.empty()) return;
    const std::set<std::string_view> wanted(keys.begin(), keys.end());
    const std::vector<layout::Module>& modules = scene_.structure->modules;
    for (int module = 0; module < std::ssize(modules); ++module) {
      const int box = scene_.diagram.boxOfModule[module];
      if (box > 0 && wanted.contains(modules[module].key)) overlay_.boxes[box] |= flag;
    }
  }

  // A closed box is done when all of its cards are.
  void markDone(const std::set<NodeId>& done) {
    std::map<int, int> cardsDone;
    for (const NodeId node : done) {
      const int index = scene_.boxOf(node);
      if (index < 0) continue;
      if (scene_.diagram.boxes[index].node == node) overlay_.boxes[index] |= Done;
      if (isCard(node) && isHiddenIn(index, node)) ++cardsDone[index];
    }
    for (const auto& [index, count] : cardsDone) {
      int all = 0;
      for (const int module : modulesIn(scene_.diagram.boxes[index]))
        all += scene_.structure->modules[module].cardCount;
      if (count == all) overlay_.boxes[index] |= Done;
    }
  }

  // A box that hides several nodes is as hot as the hottest, and has a badge only if theirs agree.
  void addReadings(const Marks& marks) {
    for (const auto& [node, heat] : marks.heat) {
      const int box = scene_.boxOf(node);
      if (box >= 0) overlay_.heat[box] = std::clamp(heat, overlay_.heat[box], 1.0);
    }
    for (const auto& [node, badge] : marks.badges) {
      const int index = scene_.boxOf(node);
      if (index < 0) continue;
      const layout::Box& box = scene_.diagram.boxes[index];
      if (box.node != node && !isHiddenIn(index, node)) continue;
      const std::string text = layout::cardText(badge);
      const auto [entry, isNew] = overlay_.badges.try_emplace(index, text);
      if (entry->second != text) entry->second.clear();
    }
    // A mark on an edge has no room for a badge, so the card before it shows that one if it has none of its own.
    for (const auto& [node, badge] : marks.badges) {
      const int outlet = scene_.outletMarkedWith(node);
      if (outlet < 0 || isHiddenIn(scene_.boxOf(node), node)) continue;
      overlay_.badges.try_emplace(scene_.diagram.outlets[outlet].box, layout::cardText(badge));
    }
    std::erase_if(overlay_.badges, [](const auto& entry) { return entry.second.empty(); });
    if (!marks.moduleHeat.empty() || !marks.moduleBadges.empty()) addModuleReadings(marks);
  }

  void addChange(Selection target, ChangeMark change) {
    mark(target, lookOf(change).flag);
    const int index = scene_.boxOf(target);
    if (index < 0) return;
    const layout::Box& box = scene_.diagram.boxes[index];
    const bool isEdge = target.value && !box.isTerminal() && scene_.outletOf(target.value) >= 0;
    if (isEdge) return;
    const bool isOwn = target.node ? box.node == target.node : box.isTerminal() && box.values.size() == 1;
    if (isOwn) {
      overlay_.changes[index].own = change;
    } else {
      ++overlay_.changes[index].hidden[change];
    }
  }

  void dimAllButCone(const Emphasis& emphasis) {
    Cone cone{std::vector<bool>(model_.nodeSlots()), std::vector<bool>(model_.valueSlots())};
    if (emphasis.upstream) addCone(cone, model_, emphasis.focus.selection, true);
    if (emphasis.downstream) addCone(cone, model_, emphasis.focus.selection, false);
    for (uint16_t& flags : overlay_.boxes) flags |= (flags & Selected) != 0 ? 0 : Dimmed;
    for (const NodeId node : model_.graph(scene_.diagram.graph).nodes) {
      const int box = scene_.boxOf(node);
      if (box >= 0 && cone.nodes[node.index] && !scene_.state.isFolded(folding_, node)) overlay_.boxes[box] &= ~Dimmed;
    }
    for (const ValueId value : model_.allValues()) {
      const int terminal = scene_.diagram.terminalOfValue[value.index];
      if (terminal >= 0 && cone.values[value.index]) overlay_.boxes[terminal] &= ~Dimmed;
    }
  }

  void findMarkedBoxes() {
    for (const int flags :
         {Failed | Current | Selected, Cause | Warned | Breakpoint, Found | Added | Removed | Changed}) {
      for (int box = 0; box < std::ssize(overlay_.boxes) && overlay_.markedBoxes.size() < mostMarkedBoxes; ++box) {
        if ((overlay_.boxes[box] & flags) != 0 && scene_.diagram.boxes[box].kind != BoxKind::Frame) {
          overlay_.markedBoxes.push_back(box);
        }
      }
    }
    std::reverse(overlay_.markedBoxes.begin(), overlay_.markedBoxes.end());
  }

 private:
  bool isHiddenIn(int box, NodeId node) const {
    if (box < 0 || !scene_.diagram.boxes[box].isClosed()) return false;
    return !scene_.structure->edgeMarks[node.index] ||
           scene_.diagram.boxOfModule[scene_.structure->moduleOfNode[node.index]] == box;
  }

  // The module of a box, or the layers that it hides.
  std::vector<int> modulesIn(const layout::Box& box) const {
    if (box.kind != BoxKind::Layers) return {box.module};
    const std::vector<int> layers = scene_.structure->layersOf(box.stack);
    return {layers.begin() + box.firstLayer, layers.begin() + box.firstLayer + box.layerCount};
  }

  void markLayers(Selection target, Flag flag) {
    NodeId node = target.node ? target.node : model_.producer(target.value);
    if (!node && !model_.uses(target.value).empty()) node = model_.uses(target.value).front().node;
    node = layout::ancestorIn(model_, node, scene_.diagram.graph);
    if (!node) return;
    const std::vector<layout::Module>& modules = scene_.structure->modules;
    int module = scene_.structure->moduleOfNode[folding_.hosts[node.index].index];
    for (; modules[module].parent >= 0; module = modules[module].parent) {
      if (modules[modules[module].parent].layers > 0) overlay_.layers[module].flags |= flag;
    }
  }

  void addModuleReadings(const Marks& marks) {
    const std::vector<layout::Module>& modules = scene_.structure->modules;
    const auto heatOf = [&](int module) {
      const auto heat = marks.moduleHeat.find(modules[module].key);
      return heat == marks.moduleHeat.end() ? std::nullopt : std::optional(std::clamp(heat->second, 0.0, 1.0));
    };
    for (int index = 1; index < std::ssize(scene_.diagram.boxes); ++index) {
      const layout::Box& box = scene_.diagram.boxes[index];
      if (box.module < 0) continue;
      const std::vector<int> held = modulesIn(box);
      std::optional<double> sum;
      for (const int module : held) {
        if (const std::optional<double> heat = heatOf(module)) sum = sum.value_or(0) + *heat;
      }
      if (sum && box.isClosed()) overlay_.heat[index] = std::min(*sum, 1.0);
      const auto badge = marks.moduleBadges.find(modules[held.front()].key);
      const auto hasSameBadge = [&](int module) {
        const auto other = marks.moduleBadges.find(modules[module].key);
        return other != marks.moduleBadges.end() && other->second == badge->second;
      };
      if (badge != marks.moduleBadges.end() && std::ranges::all_of(held, hasSameBadge))
        overlay_.badges[index] = layout::cardText(badge->second + (held.size() > 1 ? " each" : ""));
      if (!box.hasPicker()) continue;
      for (const int layer : scene_.structure->layersOf(box.stack))
        overlay_.layers[layer].heat = heatOf(layer).value_or(0);
    }
  }

  bool isCard(NodeId node) const {
    return folding_.of(node) == Fold::None && model_.node(node).graph == scene_.diagram.graph;
  }

  Overlay& overlay_;
  const layout::Scene& scene_;
  const Model& model_;
  const layout::Folding& folding_;
};

}  // namespace

ChangeLook lookOf(ChangeMark mark) {
  if (mark == ChangeMark::Added) return {.flag = Added, .word = "added", .sign = "+"};
  if (mark == ChangeMark::Removed) return {.flag = Removed, .word = "removed", .sign = "−"};
  return {.flag = Changed, .word = "changed", .sign = "~"};
}

SelectionSet setOf(const Focus& focus) {
  return focus.module.empty() ? SelectionSet::of(focus.selection) : SelectionSet{.modules = {focus.module}};
}

int boxOf(const layout::Scene& scene, const Focus& focus) {
  if (focus.module.empty()) return scene.boxOf(focus.selection);
  const int module = scene.structure->moduleWithKey(focus.module);
  return module < 0 ? -1 : scene.diagram.boxOfModule[module];
}

Overlay::Overlay(const layout::Scene& scene, const Emphasis& emphasis)
    : boxes(scene.diagram.boxes.size()), outlets(scene.diagram.outlets.size()) {
  OverlayBuilder builder(*this, scene);
  const Marks& marks = emphasis.marks;
  builder.markAll(marks.failed, Failed);
  builder.markAll(marks.failedValues, Failed);
  builder.markAll(marks.warned, Warned);
  builder.markAll(marks.causes, Cause);
  builder.markAll(marks.causeValues, Cause);
  builder.markAll(marks.path, OnPath);
  builder.markAll(marks.trail, Trail);
  builder.markAll(marks.breakpoints, Breakpoint);
  builder.mark({.node = marks.current}, Current);
  builder.markDone(marks.done);
  builder.addReadings(marks);
  addRegions(*this, scene, marks);
  for (const auto& [node, change] : marks.changedNodes) builder.addChange({.node = node}, change);
  for (const auto& [value, change] : marks.changedValues) builder.addChange({.value = value}, change);
  for (const Selection hit : emphasis.found) builder.mark(hit, Found);

  const Focus& focus = emphasis.focus;
  for (const Selection part : emphasis.selected.parts) builder.mark(part, Selected);
  builder.markModules(emphasis.selected.modules, Selected);
  if ((emphasis.upstream || emphasis.downstream) && scene.boxOf(focus.selection) >= 0) builder.dimAllButCone(emphasis);
  builder.findMarkedBoxes();
}

std::string sizesText(const layout::Scene& scene, const Emphasis& emphasis, ValueId value) {
  const auto& observed = emphasis.marks.observedShapes;
  if (const auto seen = observed.find(value); seen != observed.end()) return layout::cardText(seen->second);
  const auto dims = emphasis.concrete ? emphasis.concrete->of(value).dims() : std::nullopt;
  return !dims || dims == scene.structure->shapes->of(value).dims() ? "" : compactDimsText(*dims);
}

}  // namespace onnxscope::canvas
