#include "core/layout/diagram.h"

#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "core/base/cancelling.h"
#include "core/base/text.h"
#include "core/layout/adjacency.h"
#include "core/layout/edge_marks.h"
#include "core/layout/module_boxes.h"
#include "core/ops/ops.h"

namespace onnxscope::layout {
namespace {

constexpr size_t mostLinksBetweenModules = 5;
constexpr size_t mostComparedInputs = 8;
constexpr size_t mostLettersInHeaderRows = 34;
constexpr size_t mostAddedLetters = 12;  // To a label that keeps its place.

bool fitInHeader(const std::vector<Row>& rows) {
  size_t letters = 0;
  for (const Row& row : rows) letters += row.name.size() + row.text.size() + 3;
  return rows.size() <= 2 && letters <= mostLettersInHeaderRows &&
         std::ranges::none_of(rows, [](const Row& row) { return bool(row.body); });
}

class DiagramBuilder {
 public:
  DiagramBuilder(const Structure& structure, const ViewState& state, const Progress& progress)
      : structure_(structure),
        model_(*structure.model),
        shapes_(*structure.shapes),
        state_(state),
        progress_(progress),
        graph_(model_.graph(state.graphIn(model_))),
        alone_(state.aloneIn(structure)),
        isOnEdge_(model_.nodeSlots()),
        isLeftOut_(model_.valueSlots()) {
    diagram_.graph = graph_.id;
    diagram_.boxOfNode.resize(model_.nodeSlots(), -1);
    diagram_.boxOfModule.resize(structure.modules.size(), -1);
    diagram_.outletOfValue.resize(model_.valueSlots(), -1);
    diagram_.terminalOfValue.resize(model_.valueSlots(), -1);
  }

  Diagram run() {
    std::vector<NodeId> shown;
    for (const NodeId node : model_.sortedNodes(graph_.id)) {
      if (state_.isFolded(structure_.folding, node) || !isInView(node)) continue;
      isOnEdge_[node.index] = state_.isOnEdge(structure_, node);
      if (!isOnEdge_[node.index]) shown.push_back(node);
    }
    addModuleBoxes(diagram_, structure_, state_, progress_);
    for (const NodeId node : shown) addNode(model_.node(node));
    addTerminals(BoxKind::Input, graph_.inputs);
    for (const NodeId node : shown) addLinksInto(node);
    addLinksBetweenModules();
    addTerminals(BoxKind::Output, alone_ < 0 ? graph_.outputs : valuesLeavingView());
    assignHiddenNodes();
    for (Box& box : diagram_.boxes) {
      if (box.kind == BoxKind::Collapsed) putTerminalsFirst(box);
      if (box.kind == BoxKind::Idiom) sortInputs(box);
    }
    addLabels();
    return std::move(diagram_);
  }

 private:
  int add(Box box, int parent) {
    throwIfCancelled(progress_);
    return addBox(diagram_, std::move(box), parent);
  }

  int moduleOf(NodeId node) const { return structure_.moduleOfNode[node.index]; }
  bool isInView(NodeId node) const { return alone_ < 0 || structure_.isInside(moduleOf(node), alone_); }
  bool isOnEdge(NodeId node) const { return node && isOnEdge_[node.index]; }
  bool isA(BoxKind kind, int box) const { return box >= 0 && diagram_.boxes[box].kind == kind; }
  bool isClosed(int box) const { return box >= 0 && diagram_.boxes[box].isClosed(); }

  // A closed module, or a node with subgraphs. It is not drawn which of the nodes inside a value goes to.
  bool hidesNodes(int box) const {
    const NodeId node = box >= 0 ? diagram_.boxes[box].node : NodeId{};
    return isClosed(box) || (node && !model_.node(node).subgraphs().empty());
  }

  // The value before the marks on its edge.
  ValueId originOf(ValueId value) const {
    while (isOnEdge(model_.producer(value))) value = model_.node(model_.producer(value)).input(0);
    return value;
  }

  // Visits the forms in which a value travels: what marks make of it, and itself unless only marks read it.
  template <class Visit>
  void forEachForm(ValueId value, const Visit& visit) const {
    bool isRead = model_.isGraphOutput(value);
    bool isConverted = false;
    for (const Use use : model_.uses(value)) {
      isConverted = isConverted || isOnEdge(use.node);
      isRead = isRead || (!isOnEdge(use.node) && !state_.isFolded(structure_.folding, use.node));
    }
    for (const Use use : isConverted ? model_.uses(value) : std::span<const Use>()) {
      if (isOnEdge(use.node)) forEachForm(model_.node(use.node).output(0), visit);
    }
    if (isRead || !isConverted) visit(value);
  }

  void addNode(const Node& node) {
    int& box = diagram_.boxOfNode[node.id.index];
    box = diagram_.boxOfModule[moduleOf(node.id)];
    if (isClosed(box)) return;
    const std::string_view name = structure_.folding.of(node.id) == Fold::None
                                      ? std::string_view(structure_.shortNames[node.id.index])
                                      : std::string_view(node.name).substr(node.name.rfind('/') + 1);
    Box card{.category = model_.functionOf(node) ? ops::Category::Control : ops::categoryOf(node.opType),
             .node = node.id,
             .title = cardText(node.opType),
             .caption = state_.names && name != node.opType ? cardText(name) : "",
             .rows = rowsOf(structure_, state_, node)};
    card.hasRowsInHeader = fitInHeader(card.rows);
    box = add(std::move(card), box);
    const bool mayBundle = hidesNodes(box);
    for (const ValueId output : node.outputs) {
      if (!output) continue;
      forEachForm(output, [&](ValueId value) {
        if (!(mayBundle && model_.isGraphOutput(value))) addOutlet(box, value);
      });
    }
  }

  int addOutlet(Outlet outlet) {
    const int index = static_cast<int>(diagram_.outlets.size());
    diagram_.boxes[outlet.box].outlets.push_back(index);
    diagram_.outlets.push_back(std::move(outlet));
    return index;
  }

  std::vector<NodeId> conversionsTo(ValueId value) const {
    std::vector<NodeId> nodes;
    for (; isOnEdge(model_.producer(value)); value = model_.node(nodes.front()).input(0)) {
      nodes.insert(nodes.begin(), model_.producer(value));
    }
    return nodes;
  }

  // A Cast that changes nothing is worth a mark only where its module is open.
  std::string markOf(const std::vector<NodeId>& conversions) const {
    if (conversions.empty()) return {};
    const auto isIdle = [&](NodeId id) {
      const Node& node = model_.node(id);
      return shapes_.of(node.input(0)).element == shapes_.of(node.output(0)).element &&
             isClosed(diagram_.boxOfModule[moduleOf(id)]);
    };
    return std::ranges::all_of(conversions, isIdle) ? "" : edgeMarkText(model_, shapes_, conversions);
  }

  // The values on the way to it, which have no edge of their own, are found there too.
  void assignOutlet(ValueId value, int outlet) {
    diagram_.outletOfValue[value.index] = outlet;
    for (const NodeId node : conversionsTo(value)) earlierForms_.emplace_back(model_.node(node).input(0), outlet);
  }

  void addOutlet(int box, ValueId value) {
    std::vector<NodeId> conversions = conversionsTo(value);
    std::string mark = markOf(conversions);
    assignOutlet(
        value, addOutlet({.box = box, .value = value, .conversions = std::move(conversions), .mark = std::move(mark)}));
  }

  int producerBox(ValueId value) const {
    const NodeId producer = model_.producer(originOf(value));
    return producer ? diagram_.boxOfNode[producer.index] : -1;
  }

  // The innermost box around the cards at the other end of an input or output; -1 if there are none.
  int boxAroundNeighbours(BoxKind kind, ValueId terminal) const {
    if (kind == BoxKind::Output) return producerBox(terminal);
    int around = -1;
    forEachForm(terminal, [&](ValueId value) {
      for (const Use use : model_.uses(value)) {
        const NodeId reader = ancestorIn(model_, use.node, graph_.id);
        if (reader) around = commonAncestor(diagram_.boxes, around, diagram_.boxOfNode[reader.index]);
      }
    });
    return around;
  }

  std::vector<ValueId> formsOf(BoxKind kind, ValueId terminal) const {
    if (kind == BoxKind::Output) return {terminal};
    std::vector<ValueId> forms;
    forEachForm(terminal, [&](ValueId value) { forms.push_back(value); });
    return forms;
  }

  // The values of one pill have forms that read alike.
  void addTerminal(BoxKind kind, const std::vector<ValueId>& values, int frame, std::string caption = {}) {
    const ValueId first = values.front();
    const std::string& name = model_.value(first).name;
    const bool isInner = alone_ >= 0 && model_.producer(first) && !model_.isGraphOutput(first);
    const int box = add({.kind = kind,
                         .values = values,
                         .title = values.size() > 1 ? cardText(namePattern(name))
                                  : isInner         ? shortValueName(model_, first)
                                                    : cardText(name),
                         .caption = values.size() > 1 ? fmt::format("×{}", values.size()) : std::move(caption)},
                        frame);
    const std::vector<ValueId> shown = formsOf(kind, first);
    for (const ValueId form : shown) kind == BoxKind::Input ? addOutlet(box, form) : addLink(outletOf(form), box);
    for (const ValueId value : values) {
      diagram_.terminalOfValue[value.index] = box;
      const std::vector<ValueId> forms = formsOf(kind, value);
      for (size_t form = 0; form < forms.size(); ++form) {
        if (diagram_.outletOfValue[forms[form].index] >= 0) continue;
        assignOutlet(forms[form], diagram_.outletOfValue[shown[form].index]);
      }
    }
  }

  bool isInPickedLayer(int box) const {
    while (box > 0 && !diagram_.boxes[box].hasPicker()) box = diagram_.boxes[box].parent;
    return box > 0;
  }

  // Numbered ones, such as a cache per layer, sit beside their layers, and are one pill while those are hidden. A stack
  // that shows one layer shows only that layer's.
  void addTerminals(BoxKind kind, std::vector<ValueId> values) {
    std::unordered_set<ValueId> listed;
    std::erase_if(values, [&](ValueId value) {
      if (!value || !listed.insert(value).second) return true;
      return kind == BoxKind::Input &&
             (model_.value(value).weight || (alone_ >= 0 && boxAroundNeighbours(kind, value) < 0));
    });
    struct Family {
      int size = 0;
      bool isInPickedLayer = false;
    };
    using BundleKey = std::tuple<std::string, int, std::string>;
    std::vector<BundleKey> keys;
    std::map<BundleKey, std::vector<ValueId>> bundles;
    std::map<std::string, Family> families;
    for (const ValueId value : values) {
      throwIfCancelled(progress_);
      std::string words;
      for (const ValueId form : formsOf(kind, value)) {
        words += typeAndShapeText(structure_, form) + markOf(conversionsTo(form)) + '\n';
      }
      const int around = boxAroundNeighbours(kind, value);
      keys.emplace_back(namePattern(model_.value(value).name), around, std::move(words));
      bundles[keys.back()].push_back(value);
      Family& family = families[std::get<0>(keys.back())];
      ++family.size;
      family.isInPickedLayer = family.isInPickedLayer || isInPickedLayer(around);
    }
    for (size_t index = 0; index < values.size(); ++index) {
      const auto& [pattern, around, words] = keys[index];
      int frame = families[pattern].size > 1 ? std::max(around, 0) : 0;
      if (diagram_.boxes[frame].kind != BoxKind::Frame) frame = diagram_.boxes[frame].parent;
      if (isA(BoxKind::Layers, around) && families[pattern].isInPickedLayer) {
        if (kind == BoxKind::Input) isLeftOut_[values[index].index] = true;
      } else if (!hidesNodes(around)) {
        addTerminal(kind, {values[index]}, frame);
      } else if (auto bundle = bundles.extract(keys[index])) {
        addTerminal(kind, bundle.mapped(), frame);
      }
    }
  }

  // Of a module that is shown alone.
  std::vector<ValueId> valuesLeavingView() const {
    std::vector<ValueId> values;
    const auto leaves = [&](Use use) {
      const NodeId reader = ancestorIn(model_, use.node, graph_.id);
      return reader && !isInView(reader) && structure_.folding.of(reader) == Fold::None;
    };
    for (const NodeId node : model_.sortedNodes(graph_.id)) {
      if (!isInView(node) || structure_.folding.of(node) != Fold::None) continue;
      for (const ValueId value : model_.node(node).outputs) {
        if (value && (model_.isGraphOutput(value) || std::ranges::any_of(model_.uses(value), leaves))) {
          values.push_back(value);
        }
      }
    }
    return values;
  }

  // -1 for what is folded or left out.
  int outletOf(ValueId value) {
    if (diagram_.outletOfValue[value.index] >= 0) return diagram_.outletOfValue[value.index];
    const ValueId origin = originOf(value);
    if (const int box = producerBox(value); box >= 0) {
      addOutlet(box, value);
    } else if (const int pill = diagram_.terminalOfValue[origin.index]; isA(BoxKind::Input, pill)) {
      addOutlet(pill, value);
    } else if (structure_.folding.of(origin) == Fold::None && !isLeftOut_[origin.index]) {
      const bool isOuter = model_.value(origin).graph != graph_.id;
      addTerminal(BoxKind::Input, {origin}, 0,
                  model_.isDangling(origin) ? "never defined"
                  : isOuter                 ? "outer graph"
                                            : "");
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

  // What every layer reads, such as a mask, is drawn only into the one that is shown.
  bool feedsPickedLayer(ValueId value, int stack) {
    const auto [entry, isNew] = feedsPickedLayer_.try_emplace({value, stack}, false);
    if (!isNew) return entry->second;
    const int layer = diagram_.boxes[diagram_.boxOfModule[stack]].module;
    const auto isInLayer = [&](NodeId node) {
      node = ancestorIn(model_, node, graph_.id);
      return node && !isOnEdge(node) && structure_.folding.of(node) == Fold::None &&
             structure_.isInside(moduleOf(node), layer);
    };
    const ValueId origin = originOf(value);
    if (isInLayer(model_.producer(origin))) return false;
    forEachForm(origin, [&](ValueId form) {
      for (const Use use : model_.uses(form)) entry->second = entry->second || isInLayer(use.node);
    });
    return entry->second;
  }

  void addLinksInto(NodeId node) {
    throwIfCancelled(progress_);
    const int box = diagram_.boxOfNode[node.index];
    forEachOperand(model_, node, [&](ValueId value) {
      const int from = producerBox(value);
      if (from == box && isClosed(box)) return;
      if (isA(BoxKind::Layers, box) && feedsPickedLayer(value, diagram_.boxes[box].stack)) return;
      const bool joinsModules = isClosed(from) && isClosed(box) && !isA(BoxKind::Idiom, box);
      joinsModules ? void(betweenModules_[{from, box}].insert(value)) : addLink(outletOf(value), box);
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
      addLink(addOutlet({.box = ends.first, .label = {label}}), ends.second);
    }
  }

  // A module's ports have no order of their own. Pills on one side leave the other to the edges that pass by.
  void putTerminalsFirst(Box& module) const {
    const auto& links = diagram_.links;
    std::stable_partition(module.inputs.begin(), module.inputs.end(),
                          [&](int link) { return diagram_.boxes[links[link].from].isTerminal(); });
    std::stable_partition(module.outlets.begin(), module.outlets.end(), [&](int outlet) {
      const std::vector<int>& own = diagram_.outlets[outlet].links;
      return !own.empty() && diagram_.boxes[links[own.front()].to].isTerminal();
    });
  }

  // Nor have an idiom's. Its neighbours come first, in the order of the file, and then the tables from further away.
  void sortInputs(Box& idiom) const {
    std::ranges::stable_sort(idiom.inputs, {}, [&](int index) {
      const Link& link = diagram_.links[index];
      const Box& source = diagram_.boxes[link.from];
      const bool isNeighbour =
          source.parent == idiom.parent && source.kind != BoxKind::Collapsed && source.kind != BoxKind::Layers;
      return std::pair(!isNeighbour, originOf(diagram_.outlets[link.outlet].value));
    });
  }

  void assignHiddenNodes() {
    for (const auto& [value, outlet] : earlierForms_) {
      if (diagram_.outletOfValue[value.index] < 0) diagram_.outletOfValue[value.index] = outlet;
    }
    for (const NodeId node : model_.sortedNodes(graph_.id)) {
      if (!isOnEdge(node)) continue;
      const int own = diagram_.boxOfModule[moduleOf(node)];
      const int outlet = diagram_.outletOfValue[model_.node(node).output(0).index];
      diagram_.boxOfNode[node.index] = isClosed(own) ? own
                                       : outlet >= 0 ? diagram_.outlets[outlet].box
                                                     : producerBox(model_.node(node).input(0));
    }
    for (const NodeId node : model_.allNodes()) {
      if (diagram_.boxOfNode[node.index] >= 0) continue;
      if (const NodeId outer = ancestorIn(model_, node, graph_.id)) {
        diagram_.boxOfNode[node.index] = diagram_.boxOfNode[structure_.folding.hosts[outer.index].index];
      }
    }
  }

  void addLabels() {
    std::unordered_set<Expr> sizes;
    std::set<int> entries;
    std::vector<const ValueShape*> inputs;
    for (Outlet& outlet : diagram_.outlets) {
      throwIfCancelled(progress_);
      if (!outlet.value) continue;
      const std::vector<int>& links = diagram_.boxes[outlet.box].inputs;
      inputs.clear();
      for (const int link : std::span(links).first(std::min(links.size(), mostComparedInputs))) {
        inputs.push_back(&shapes_.of(diagram_.outlets[diagram_.links[link].outlet].value));
      }
      const ValueShape& shape = shapes_.of(outlet.value);
      outlet.label = labelOf(structure_.names, shape, inputs);
      for (size_t axis = 0; shape.shape && axis < shape.shape->size(); ++axis) {
        const Expr& size = (*shape.shape)[axis].expr;
        if (size.term() && sizes.insert(size).second) structure_.names.addEntries(size, entries);
      }
    }
    for (const int entry : entries) diagram_.legend.push_back(structure_.names.legend()[entry]);
  }

  const Structure& structure_;
  const Model& model_;
  const Shapes& shapes_;
  const ViewState& state_;
  const Progress& progress_;
  const Graph& graph_;
  int alone_;
  Diagram diagram_;
  std::vector<bool> isOnEdge_;
  std::vector<bool> isLeftOut_;  // By value: the inputs of hidden layers.
  std::vector<std::pair<ValueId, int>> earlierForms_;
  std::map<std::pair<ValueId, int>, bool> feedsPickedLayer_;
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
           x.rows.size() == y.rows.size() && x.hasRowsInHeader == y.hasRowsInHeader && x.inputs == y.inputs &&
           x.outlets == y.outlets;
  };
  const auto sameLink = [](const Link& x, const Link& y) { return x.outlet == y.outlet; };
  // A shape that has become known needs room that "?" did not reserve.
  const auto sameOutlet = [](const Outlet& x, const Outlet& y) {
    return std::ranges::count(x.label.text, '?') <= std::ranges::count(y.label.text, '?') && x.mark == y.mark &&
           y.label.text.size() <= x.label.text.size() + mostAddedLetters;
  };
  return a.graph == b.graph &&
         std::equal(a.outlets.begin(), a.outlets.end(), b.outlets.begin(), b.outlets.end(), sameOutlet) &&
         std::equal(a.boxes.begin(), a.boxes.end(), b.boxes.begin(), b.boxes.end(), sameBox) &&
         std::equal(a.links.begin(), a.links.end(), b.links.begin(), b.links.end(), sameLink);
}

}  // namespace onnxscope::layout
