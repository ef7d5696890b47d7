#include "core/layout/diagram.h"

#include <algorithm>
#include <cctype>
#include <tuple>
#include <unordered_set>

#include "core/base/text.h"
#include "core/layout/adjacency.h"
#include "core/layout/cancelling.h"
#include "core/ops/ops.h"

namespace onnxscope::layout {
namespace {

constexpr size_t mostLinksBetweenModules = 5;

// "past.12.key" gives "past.*.key".
std::string namePattern(std::string_view name) {
  std::string pattern;
  bool inNumber = false;
  for (const char letter : name) {
    const bool isDigit = std::isdigit(static_cast<unsigned char>(letter)) != 0;
    if (!isDigit || !inNumber) pattern += isDigit ? '*' : letter;
    inNumber = isDigit;
  }
  return pattern;
}

class DiagramBuilder {
 public:
  DiagramBuilder(const Structure& structure, const ViewState& state, const Progress& progress)
      : structure_(structure),
        model_(*structure.model),
        state_(state),
        progress_(progress),
        graph_(model_.graph(state.graphIn(model_))) {
    diagram_.graph = graph_.id;
    diagram_.boxOfNode.resize(model_.nodeSlots(), -1);
    diagram_.boxOfModule.resize(structure.modules.size(), -1);
    diagram_.outletOfValue.resize(model_.valueSlots(), -1);
    diagram_.terminalOfValue.resize(model_.valueSlots(), -1);
  }

  Diagram run() {
    std::vector<NodeId> shown;
    for (const NodeId node : model_.sortedNodes(graph_.id)) {
      if (!state_.isFolded(structure_.folding, node)) shown.push_back(node);
    }
    addModules();
    for (const NodeId node : shown) addNode(model_.node(node));
    addTerminals(BoxKind::Input, graph_.inputs);
    for (const NodeId node : shown) addLinksInto(node);
    addLinksBetweenModules();
    addTerminals(BoxKind::Output, graph_.outputs);
    assignHiddenNodes();
    for (Box& box : diagram_.boxes) {
      if (box.kind == BoxKind::Collapsed) putTerminalsFirst(box);
    }
    return std::move(diagram_);
  }

 private:
  int add(Box box, int parent) {
    throwIfCancelled(progress_);
    box.parent = parent;
    box.depth = parent < 0 ? 0 : diagram_.boxes[parent].depth + 1;
    diagram_.boxes.push_back(std::move(box));
    return static_cast<int>(diagram_.boxes.size()) - 1;
  }

  bool isCollapsed(int box) const { return box >= 0 && diagram_.boxes[box].kind == BoxKind::Collapsed; }

  // A collapsed module, or a node with subgraphs. It is not drawn which of the nodes inside a value goes to.
  bool hidesNodes(int box) const {
    const NodeId node = box >= 0 ? diagram_.boxes[box].node : NodeId{};
    return isCollapsed(box) || (node && !model_.node(node).subgraphs().empty());
  }

  void addModules() {
    const int root = structure_.rootOfGraph[graph_.id.index];
    for (int index = root; index < structure_.modules[root].end; ++index) {
      const Module& module = structure_.modules[index];
      const int parent = index == root ? -1 : diagram_.boxOfModule[module.parent];
      const bool isOpen = state_.isOpen(module);
      diagram_.boxOfModule[index] = isCollapsed(parent) ? parent
                                                        : add({.kind = isOpen ? BoxKind::Frame : BoxKind::Collapsed,
                                                               .module = index,
                                                               .title = cardText(module.name),
                                                               .caption = isOpen ? "" : moduleCaption(module)},
                                                              parent);
    }
  }

  void addNode(const Node& node) {
    int& box = diagram_.boxOfNode[node.id.index];
    box = diagram_.boxOfModule[structure_.moduleOfNode[node.id.index]];
    if (isCollapsed(box)) return;
    const std::string_view name = structure_.folding.of(node.id) == Fold::None
                                      ? std::string_view(structure_.shortNames[node.id.index])
                                      : std::string_view(node.name).substr(node.name.rfind('/') + 1);
    box = add({.category = model_.functionOf(node) ? ops::Category::Control : ops::categoryOf(node.opType),
               .node = node.id,
               .title = cardText(node.opType),
               .caption = state_.names && name != node.opType ? cardText(name) : "",
               .rows = rowsOf(structure_, state_, node)},
              box);
    const bool mayBundle = hidesNodes(box);
    for (const ValueId value : node.outputs) {
      if (value && !(mayBundle && model_.isGraphOutput(value))) addOutlet(box, value);
    }
  }

  int addOutlet(Outlet outlet) {
    const int index = static_cast<int>(diagram_.outlets.size());
    diagram_.boxes[outlet.box].outlets.push_back(index);
    diagram_.outlets.push_back(std::move(outlet));
    return index;
  }

  void addOutlet(int box, ValueId value) {
    diagram_.outletOfValue[value.index] =
        addOutlet({.box = box, .value = value, .label = typeAndShapeText(*structure_.shapes, value)});
  }

  int producerBox(ValueId value) const {
    const NodeId producer = model_.producer(value);
    return producer ? diagram_.boxOfNode[producer.index] : -1;
  }

  // The innermost box around the cards at the other end of an input or output; -1 if there are none.
  int boxAroundNeighbours(BoxKind kind, ValueId value) const {
    if (kind == BoxKind::Output) return producerBox(value);
    int around = -1;
    for (const Use use : model_.uses(value)) {
      const NodeId reader = ancestorIn(model_, use.node, graph_.id);
      if (reader) around = commonAncestor(diagram_.boxes, around, diagram_.boxOfNode[reader.index]);
    }
    return around;
  }

  int addTerminal(BoxKind kind, const std::vector<ValueId>& values, int frame, std::string caption = {}) {
    const ValueId first = values.front();
    const std::string& name = model_.value(first).name;
    const int box = add({.kind = kind,
                         .values = values,
                         .title = cardText(values.size() > 1 ? namePattern(name) : name),
                         .caption = values.size() > 1 ? fmt::format("×{}", values.size()) : std::move(caption)},
                        frame);
    if (kind == BoxKind::Input) {
      addOutlet(box, first);
    } else {
      addLink(outletOf(first), box);
    }
    for (const ValueId value : values) {
      diagram_.terminalOfValue[value.index] = box;
      int& outlet = diagram_.outletOfValue[value.index];
      if (outlet < 0) outlet = diagram_.outletOfValue[first.index];
    }
    return box;
  }

  // Numbered ones, such as a cache per layer, sit beside their layers, and are one pill while those are hidden.
  void addTerminals(BoxKind kind, std::vector<ValueId> values) {
    std::unordered_set<ValueId> listed;
    std::erase_if(values, [&](ValueId value) {
      return !value || !listed.insert(value).second || (kind == BoxKind::Input && model_.value(value).weight);
    });
    using BundleKey = std::tuple<std::string, int, std::string>;
    std::vector<BundleKey> keys;
    std::map<BundleKey, std::vector<ValueId>> bundles;
    std::map<std::string, int> familySizes;
    for (const ValueId value : values) {
      throwIfCancelled(progress_);
      keys.emplace_back(namePattern(model_.value(value).name), boxAroundNeighbours(kind, value),
                        typeAndShapeText(*structure_.shapes, value));
      bundles[keys.back()].push_back(value);
      ++familySizes[std::get<0>(keys.back())];
    }
    for (size_t index = 0; index < values.size(); ++index) {
      const auto& [pattern, around, label] = keys[index];
      int frame = familySizes[pattern] > 1 ? std::max(around, 0) : 0;
      if (diagram_.boxes[frame].kind != BoxKind::Frame) frame = diagram_.boxes[frame].parent;
      if (!hidesNodes(around)) {
        addTerminal(kind, {values[index]}, frame);
      } else if (auto bundle = bundles.extract(keys[index])) {
        addTerminal(kind, bundle.mapped(), frame);
      }
    }
  }

  // -1 for what is folded.
  int outletOf(ValueId value) {
    if (diagram_.outletOfValue[value.index] >= 0) return diagram_.outletOfValue[value.index];
    if (const int box = producerBox(value); box >= 0) {
      addOutlet(box, value);
    } else if (structure_.folding.of(value) == Fold::None) {
      addTerminal(BoxKind::Input, {value}, 0, model_.isDangling(value) ? "never defined" : "outer graph");
    }
    return diagram_.outletOfValue[value.index];
  }

  void addLink(int outlet, int to) {
    if (outlet < 0) return;
    if (hidesNodes(to) && !linksIntoModules_.insert(int64_t{outlet} << 32 | to).second) return;
    const int link = static_cast<int>(diagram_.links.size());
    diagram_.links.push_back({.outlet = outlet, .from = diagram_.outlets[outlet].box, .to = to});
    diagram_.outlets[outlet].links.push_back(link);
    diagram_.boxes[to].inputs.push_back(link);
  }

  void addLinksInto(NodeId node) {
    throwIfCancelled(progress_);
    const int box = diagram_.boxOfNode[node.index];
    forEachOperand(model_, node, [&](ValueId value) {
      const int from = producerBox(value);
      if (!isCollapsed(box) || !isCollapsed(from)) return addLink(outletOf(value), box);
      if (from != box) betweenModules_[{from, box}].insert(value);
    });
  }

  // A module's result, which it computes last, comes first. Past a few, values share an outlet that has none of its
  // own.
  void addLinksBetweenModules() {
    for (const auto& [ends, values] : betweenModules_) {
      const size_t shown = values.size() > mostLinksBetweenModules + 1 ? mostLinksBetweenModules : values.size();
      std::for_each_n(values.rbegin(), shown, [&, to = ends.second](ValueId value) { addLink(outletOf(value), to); });
      if (shown == values.size()) continue;
      const std::string label = counted(static_cast<int64_t>(values.size() - shown), "more tensor");
      addLink(addOutlet({.box = ends.first, .label = label}), ends.second);
    }
  }

  // A module's ports have no order of their own. Pills on one side leave the other to the edges that pass by.
  void putTerminalsFirst(Box& module) const {
    const auto& links = diagram_.links;
    std::stable_partition(module.inputs.begin(), module.inputs.end(),
                          [&](int link) { return diagram_.boxes[links[link].from].isTerminal(); });
    std::stable_partition(module.outlets.begin(), module.outlets.end(), [&](int outlet) {
      return diagram_.boxes[links[diagram_.outlets[outlet].links.front()].to].isTerminal();
    });
  }

  void assignHiddenNodes() {
    for (const NodeId node : model_.allNodes()) {
      if (diagram_.boxOfNode[node.index] >= 0) continue;
      if (const NodeId outer = ancestorIn(model_, node, graph_.id)) {
        diagram_.boxOfNode[node.index] = diagram_.boxOfNode[structure_.folding.hosts[outer.index].index];
      }
    }
  }

  const Structure& structure_;
  const Model& model_;
  const ViewState& state_;
  const Progress& progress_;
  const Graph& graph_;
  Diagram diagram_;
  std::unordered_set<int64_t> linksIntoModules_;
  std::map<std::pair<int, int>, std::set<ValueId>> betweenModules_;
};

}  // namespace

Diagram drawDiagram(const Structure& structure, const ViewState& state, const Progress& progress) {
  return DiagramBuilder(structure, state, progress).run();
}

bool haveSameForm(const Diagram& a, const Diagram& b) {
  const auto sameBox = [](const Box& x, const Box& y) {
    return x.kind == y.kind && x.parent == y.parent && x.node == y.node && (x.isTerminal() || x.title == y.title) &&
           x.rows.size() == y.rows.size() && x.inputs == y.inputs && x.outlets == y.outlets;
  };
  const auto sameLink = [](const Link& x, const Link& y) { return x.outlet == y.outlet; };
  // A shape that has become known needs room that "?" did not reserve.
  const auto sameOutlet = [](const Outlet& x, const Outlet& y) {
    return std::count(x.label.begin(), x.label.end(), '?') <= std::count(y.label.begin(), y.label.end(), '?');
  };
  return a.graph == b.graph &&
         std::equal(a.outlets.begin(), a.outlets.end(), b.outlets.begin(), b.outlets.end(), sameOutlet) &&
         std::equal(a.boxes.begin(), a.boxes.end(), b.boxes.begin(), b.boxes.end(), sameBox) &&
         std::equal(a.links.begin(), a.links.end(), b.links.begin(), b.links.end(), sameLink);
}

}  // namespace onnxscope::layout
