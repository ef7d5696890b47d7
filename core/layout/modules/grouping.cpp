// Names say where a node was written, which is not always a box that can be drawn or is worth drawing:
// - a module that the data leaves and enters again would make a cycle when collapsed, so it is cut into parts;
// - a module of one idiom or two nodes is dissolved, and a module with nothing but one child is merged with it;
// - numbered siblings that do alike become a stack;
// - a long preparation that lies loose among modules, such as that of an attention mask, gets a box of its own.

#include "core/layout/modules/grouping.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "core/base/cancelling.h"
#include "core/base/text.h"
#include "core/layout/adjacency.h"
#include "core/layout/modules/layers.h"
#include "core/layout/wording.h"
#include "core/ops/ops.h"

namespace onnxscope::layout {
namespace {

constexpr size_t fewestInModule = 3;
constexpr size_t fewestInSideChain = 4;
constexpr int mostLayersInSideChain = 2;
constexpr size_t fewestSharingReaders = 4;
constexpr size_t wrapperRatio = 8;
constexpr double leastLikeness = 0.55;

// Some of a scope's nodes, as indices into them.
struct Part {
  int scope = 0;
  std::vector<int> members;
};

// Vertices of one group become one vertex. Groups are numbered below the number of vertices.
Digraph contracted(const Digraph& graph, const std::vector<int>& groupOf) {
  std::vector<Arc> arcs;
  for (const Arc arc : graph.arcs) {
    if (groupOf[arc.from] != groupOf[arc.to]) arcs.push_back({groupOf[arc.from], groupOf[arc.to]});
  }
  return {graph.size(), std::move(arcs)};
}

// A box around nearly everything says nothing, and would cost a click.
bool isWrapped(const Group& root) {
  return root.children.size() == 1 && root.children.front().kind == ModuleKind::Named &&
         root.units.size() * wrapperRatio < root.unitCount();
}

void unwrap(Group& root) {
  Group wrapper = std::move(root.children.front());
  root.units.insert(root.units.end(), wrapper.units.begin(), wrapper.units.end());
  root.children = std::move(wrapper.children);
  root.scope = wrapper.scope;
}

class Grouper {
 public:
  Grouper(const Model& model, const Shapes& shapes, const Units& units, const Scopes& scopes, const Progress& progress)
      : model_(model), shapes_(shapes), units_(units), scopes_(scopes), progress_(progress) {}

  // `nodes` are sorted units, and all lie within `scope`.
  Group group(const std::vector<NodeId>& nodes, int scope) const {
    Group result{.name = scopes_.all[scope].name, .scope = scope};
    if (std::ranges::all_of(nodes, [&](NodeId node) { return scopeOf(node) == scope; })) {
      result.units = nodes;
      return result;
    }
    const Digraph flow = flowAmong(nodes);
    const std::vector<Part> parts = partsOf(nodes, scope, flow);
    std::vector<bool> taken(nodes.size());
    for (const Part& part : parts) {
      for (const int member : part.members) taken[member] = true;
    }
    result.children = stackParts(parts, nodes, flow);
    if (!parts.empty()) addSideChains(result, nodes, flow, taken);
    for (size_t member = 0; member < nodes.size(); ++member) {
      if (!taken[member]) result.units.push_back(nodes[member]);
    }
    return result;
  }

 private:
  int scopeOf(NodeId unit) const { return scopes_.ofNode[units_.main(unit).id.index]; }

  Digraph flowAmong(const std::vector<NodeId>& nodes) const {
    std::unordered_map<NodeId, int> earlier(nodes.size());
    std::vector<Arc> arcs;
    for (int member = 0; member < std::ssize(nodes); ++member) {
      throwIfCancelled(progress_);
      for (const NodeId unit : units_.sources(nodes[member])) {
        if (const auto source = earlier.find(unit); source != earlier.end()) arcs.push_back({source->second, member});
      }
      earlier.emplace(nodes[member], member);
    }
    return {static_cast<int>(nodes.size()), std::move(arcs)};
  }

  int childScope(NodeId node, int scope) const {
    int inner = scopeOf(node);
    while (inner != scope && scopes_.all[inner].parent != scope) inner = scopes_.all[inner].parent;
    return inner;
  }

  // Within a cycle of modules, a node's stage counts the borders that its data has crossed. Cutting there leaves none.
  std::vector<Part> partsOf(const std::vector<NodeId>& nodes, int scope, const Digraph& flow) const {
    std::vector<int> groupOf(nodes.size());
    std::map<int, int> firstOfScope;
    for (int member = 0; member < flow.size(); ++member) {
      const int inner = childScope(nodes[member], scope);
      groupOf[member] = inner == scope ? member : firstOfScope.try_emplace(inner, member).first->second;
    }
    const std::vector<int> cycle = strongComponents(contracted(flow, groupOf));
    std::vector<int> stage(nodes.size());
    std::vector<Part> parts;
    std::map<std::pair<int, int>, size_t> partAt;
    for (int member = 0; member < flow.size(); ++member) {
      throwIfCancelled(progress_);
      const int own = groupOf[member];
      for (const int arc : flow.in[member]) {
        const int source = flow.arcs[arc].from;
        if (cycle[groupOf[source]] != cycle[own]) continue;
        stage[member] = std::max(stage[member], stage[source] + (groupOf[source] != own ? 1 : 0));
      }
      const int inner = childScope(nodes[member], scope);
      if (inner == scope) continue;
      const auto [entry, isNew] = partAt.try_emplace({inner, stage[member]}, parts.size());
      if (isNew) parts.push_back({.scope = inner});
      parts[entry->second].members.push_back(member);
    }
    std::erase_if(parts, [&](const Part& part) {
      size_t count = 0;
      for (const int member : part.members) count += units_.nodeCount(nodes[member]);
      return part.members.size() < 2 || count < fewestInModule;
    });
    return parts;
  }

  Group groupOfPart(const Part& part, const std::vector<NodeId>& nodes) const {
    std::vector<NodeId> own;
    for (const int member : part.members) own.push_back(nodes[member]);
    Group outer = group(own, part.scope);
    if (!outer.units.empty() || outer.children.size() != 1) return outer;
    Group inner = std::move(outer.children.front());
    if (!inner.name.starts_with(outer.name)) inner.name = outer.name + "/" + inner.name;
    return inner;
  }

  // As far as is known.
  bool giveSameShape(NodeId a, NodeId b) const {
    const ValueId x = model_.node(a).output(0);
    const ValueId y = model_.node(b).output(0);
    if (!x || !y || !shapes_.of(x).isComplete() || !shapes_.of(y).isComplete()) return true;
    return std::equal(shapes_.of(x).shape->begin(), shapes_.of(x).shape->end(), shapes_.of(y).shape->begin(),
                      shapes_.of(y).shape->end(), [](const Dim& p, const Dim& q) { return p.expr == q.expr; });
  }

  // The names differ only in their number, the results have one shape, and most of the operators are the same.
  bool repeats(const Part& a, const Part& b, const std::vector<NodeId>& nodes) const {
    const auto [stem, number] = splitNumber(scopes_.all[a.scope].name);
    const auto [nextStem, nextNumber] = splitNumber(scopes_.all[b.scope].name);
    if (stem != nextStem || number.empty() || nextNumber.empty() || number == nextNumber) return false;
    if (!giveSameShape(nodes[a.members.back()], nodes[b.members.back()])) return false;
    // An operator in one submodule does not match the same in another, whose name differs by more than a number.
    const auto roleOf = [&](const Part& part, int member) {
      const int inner = childScope(nodes[member], part.scope);
      const std::string_view name = inner == part.scope ? std::string_view() : scopes_.all[inner].name;
      return std::pair(name.substr(0, name.find_first_of("0123456789")), std::string_view(units_.title(nodes[member])));
    };
    std::map<std::pair<std::string_view, std::string_view>, int> unmatched;
    for (const int member : a.members) ++unmatched[roleOf(a, member)];
    double shared = 0;
    for (const int member : b.members) shared += unmatched[roleOf(b, member)]-- > 0 ? 1 : 0;
    return shared / (static_cast<double>(a.members.size() + b.members.size()) - shared) >= leastLikeness;
  }

  // For each part, the first part of its stack, or itself.
  std::vector<int> findStacks(const std::vector<Part>& parts, const std::vector<NodeId>& nodes,
                              const Digraph& flow) const {
    std::vector<int> head(parts.size());
    for (int part = 0; part < std::ssize(parts); ++part) {
      head[part] = part > 0 && repeats(parts[part - 1], parts[part], nodes) ? head[part - 1] : part;
    }
    std::vector<int> groupOf(nodes.size());
    std::iota(groupOf.begin(), groupOf.end(), 0);
    for (int part = 0; part < std::ssize(parts); ++part) {
      for (const int member : parts[part].members) groupOf[member] = parts[head[part]].members.front();
    }
    const std::vector<int> cycle = strongComponents(contracted(flow, groupOf));
    std::vector<int> cycleSize(nodes.size());
    for (const int component : cycle) ++cycleSize[component];
    for (int part = 0; part < std::ssize(parts); ++part) {
      if (cycleSize[cycle[groupOf[parts[part].members.front()]]] > 1) head[part] = part;
    }
    return head;
  }

  std::vector<Group> stackParts(const std::vector<Part>& parts, const std::vector<NodeId>& nodes,
                                const Digraph& flow) const {
    if (parts.empty()) return {};
    const std::vector<int> head = findStacks(parts, nodes, flow);
    std::vector<Group> groups;
    for (size_t first = 0, end = 0; first < parts.size(); first = end) {
      Group stack{.kind = ModuleKind::Stack, .scope = scopes_.all[parts[first].scope].parent};
      for (; end < parts.size() && head[end] == head[first]; ++end) {
        stack.children.push_back(groupOfPart(parts[end], nodes));
      }
      stack.name = rangeName(scopes_.all[parts[first].scope].name, scopes_.all[parts[end - 1].scope].name);
      groups.push_back(stack.children.size() > 1 ? std::move(stack) : std::move(stack.children.front()));
    }
    return groups;
  }

  std::string sideChainName(const std::vector<NodeId>& chain) const {
    std::vector<ValueId> inputs;
    for (const NodeId node : chain) {
      forEachOperand(model_, node, [&](ValueId value) {
        const NodeId mark = model_.producer(value);
        if (mark && model_.node(mark).is("Cast") && model_.node(mark).input(0)) value = model_.node(mark).input(0);
        if (!model_.isGraphInput(value) || model_.value(value).weight || inputs.size() > 2) return;
        if (std::find(inputs.begin(), inputs.end(), value) == inputs.end()) inputs.push_back(value);
      });
    }
    std::vector<std::string> names;
    for (const ValueId input : inputs) names.push_back(cardText(model_.value(input).name));
    if (!names.empty() && names.size() <= 2) return "from " + listed(names);
    return units_.title(chain.front()) + " … " + units_.title(chain.back());
  }

  // Connected nodes of the scope itself that depend on none of its modules. Nothing can lead out of them and back in.
  void addSideChains(Group& parent, const std::vector<NodeId>& nodes, const Digraph& flow,
                     std::vector<bool>& taken) const {
    std::vector<bool> isEarly(nodes.size());
    std::vector<Arc> bothWays;
    for (int member = 0; member < flow.size(); ++member) {
      const auto in = flow.in[member];
      isEarly[member] = scopeOf(nodes[member]) == parent.scope &&
                        std::all_of(in.begin(), in.end(), [&](int arc) { return isEarly[flow.arcs[arc].from]; });
      if (!isEarly[member]) continue;
      for (const int arc : in) bothWays.insert(bothWays.end(), {flow.arcs[arc], {member, flow.arcs[arc].from}});
    }
    const std::vector<int> chainOf = strongComponents({flow.size(), std::move(bothWays)});
    const Buckets chains(nodes.size(), nodes.size(), [&](size_t member) { return chainOf[member]; });
    for (int chain = 0; chain < chains.size(); ++chain) {
      const auto isLayer = [&](int member) {
        return ops::categoryOf(units_.main(nodes[member]).opType) == ops::Category::Layer;
      };
      if (chains[chain].size() < fewestInSideChain) continue;
      if (std::ranges::count_if(chains[chain], isLayer) > mostLayersInSideChain) continue;
      Group side{.kind = ModuleKind::SideChain, .scope = parent.scope};
      for (const int member : chains[chain]) {
        side.units.push_back(nodes[member]);
        taken[member] = true;
      }
      side.name = sideChainName(side.units);
      parent.children.push_back(std::move(side));
    }
  }

  const Model& model_;
  const Shapes& shapes_;
  const Units& units_;
  const Scopes& scopes_;
  const Progress& progress_;
};

}  // namespace

void moveSharedViews(const Model& model, const Units& units, Scopes& scopes) {
  const auto scopeOf = [&](NodeId unit) -> int& { return scopes.ofNode[units.main(unit).id.index]; };
  for (const GraphId graph : model.allGraphs()) {
    for (const NodeId unit : units.in(graph)) {
      const Node& node = model.node(unit);
      if (!node.output(0) || model.uses(node.output(0)).size() < fewestSharingReaders) continue;
      if (units.idiom(unit) || units.sources(unit).size() != 1 || !ops::has(node, ops::View)) continue;
      const int own = scopeOf(unit);
      const auto isOutside = [&](NodeId other) {
        return other && commonAncestor(scopes.all, own, scopeOf(other)) != own;
      };
      const auto readers = model.uses(node.output(0));
      const auto outside = std::ranges::count_if(readers, [&](Use use) { return isOutside(units.holding(use.node)); });
      if (2 * outside >= std::ssize(readers) && isOutside(units.sources(unit).front())) {
        scopeOf(unit) = scopeOf(units.sources(unit).front());
      }
    }
  }
}

Group groupUnits(const Model& model, const Shapes& shapes, const Units& units, const Scopes& scopes, GraphId graph,
                 const Progress& progress) {
  Group root = Grouper(model, shapes, units, scopes, progress).group(units.in(graph), 0);
  while (isWrapped(root)) unwrap(root);
  return root;
}

}  // namespace onnxscope::layout
