// Sizes that meet at a node are put in one set. Two sizes of a set link their axes if the file's names make them the
// same size: past_a + new and past_b + new do, but a mask's length and past + length do not.

#include "core/diagnose/evidence/axis_links.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <unordered_map>

#include "core/base/lists.h"
#include "core/feeds/cache_axes.h"
#include "core/feeds/input_type.h"
#include "core/ops/ops.h"
#include "core/passes/axis_role.h"
#include "core/shapes/equations.h"
#include "core/shapes/node_axes.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

using Symbols = std::vector<std::string>;

template <class T>
class DisjointSets {
 public:
  size_t setOf(const T& item) {
    const auto [entry, isNew] = indices_.emplace(item, parents_.size());
    if (isNew) parents_.push_back(parents_.size());
    size_t index = entry->second;
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }

  void join(const T& a, const T& b) {
    const size_t first = setOf(a);
    const size_t second = setOf(b);
    parents_[first] = second;
  }

  const std::unordered_map<T, size_t>& items() const { return indices_; }

 private:
  std::unordered_map<T, size_t> indices_;
  std::vector<size_t> parents_;
};

Symbols onlyIn(const Symbols& a, const Symbols& b) {
  Symbols only;
  std::ranges::set_difference(a, b, std::back_inserter(only));
  return only;
}

class Linker {
 public:
  Linker(const Model& model, const Shapes& fresh) : model_(model), fresh_(fresh) {
    // Unrelated sizes, one for each name, on which no two different expressions are likely to agree.
    std::map<std::string, int64_t> sizeOfName;
    for (const Symbol& symbol : fresh.symbols()) {
      if (symbol.axes.empty()) continue;
      const auto stored = model.value(symbol.axes.front().value).declared.shape.value_or(std::vector<DeclaredDim>{});
      if (symbol.axes.front().index >= std::ssize(stored)) continue;
      const int64_t next = 67 + 41 * std::ssize(sizeOfName) + 3 * std::ssize(sizeOfName) * std::ssize(sizeOfName);
      sample_[symbol.identifier] = sizeOfName.emplace(stored[symbol.axes.front().index].name, next).first->second;
    }
    for (const NodeId id : model.allNodes()) meetAt(model.node(id));
    linkEqualSizes();
  }

  DisjointSets<std::string> symbols;

 private:
  std::span<const Dim> axesOf(ValueId id) const {
    return id && fresh_.of(id).shape ? std::span<const Dim>(*fresh_.of(id).shape) : std::span<const Dim>();
  }

  std::span<const Dim> elementsOf(ValueId id) const {
    return id && fresh_.of(id).elements ? std::span<const Dim>(*fresh_.of(id).elements) : std::span<const Dim>();
  }

  void meet(const Expr& a, const Expr& b) {
    if (a.term() && b.term() && a != b) sizes_.join(a, b);
  }

  void meetAt(const Node& node) {
    if (node.is("Expand")) {
      // A length that is expanded to past + length is 1 there, or the past is empty: that is no link.
      for (const auto sizes : {axesOf(node.input(0)), elementsOf(node.input(1))})
        meetAlike(sizes, axesOf(node.output(0)));
      return;
    }
    if (node.inputs.size() < 2) return;
    const ops::AxisMap map = axisMapOf(model_, fresh_, node).value_or(ops::AxisMap());
    std::vector<bool> isMapped(node.inputs.size());
    for (const ops::MappedAxis& axis : map) {
      for (const ops::InputAxis at : axis.inputs) isMapped[at.slot] = true;
      // A table that is cut to another input's length stands for that length.
      if (axis.use != ops::AxisUse::Resized || node.is("Slice")) meetAlong(node, axis);
    }
    if (tellsAllLinks(node, isMapped)) return;
    for (size_t slot = 1; slot < node.inputs.size(); ++slot) {
      for (const size_t earlier : {size_t{0}, slot - 1})
        linkDifference(symbolsOf(node.inputs[earlier]), symbolsOf(node.inputs[slot]));
    }
  }

  void meetAlong(const Node& node, const ops::MappedAxis& axis) {
    const auto sizeOf = [&](ops::InputAxis at) { return sizeAt(fresh_, {node.input(at.slot), at.axis}); };
    const bool goesOn = axis.output && axis.use != ops::AxisUse::Combined;
    const Expr shared = goesOn ? sizeAt(fresh_, {node.output(0), *axis.output}) : sizeOf(axis.inputs.front());
    for (const ops::InputAxis at : axis.inputs) meet(sizeOf(at), shared);
  }

  // Whether the axis map has every input that the node may hold against another. Settings are held against none.
  bool tellsAllLinks(const Node& node, const std::vector<bool>& isMapped) const {
    const ops::Description& description = ops::describe(node);
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      const ops::Role role = description.operand(slot).role;
      const bool isSetting = role == ops::Role::Parameter || role == ops::Role::Axes || role == ops::Role::Shape;
      const bool isScalar = axesOf(node.inputs[slot]).empty() && description.axes != ops::AxisRule::Unknown;
      if (node.inputs[slot] && !isMapped[slot] && !isSetting && !isScalar) return false;
    }
    return true;
  }

  void meetAlike(std::span<const Dim> a, std::span<const Dim> b) {
    for (size_t i = 1; i <= std::min(a.size(), b.size()); ++i) {
      const Expr& own = a[a.size() - i];
      const Expr& result = b[b.size() - i];
      if (own.term() && own != result && own.evaluate(sample_) == result.evaluate(sample_)) meet(own, result);
    }
  }

  Symbols symbolsOf(ValueId id) const {
    Symbols all;
    for (const auto sizes : {axesOf(id), elementsOf(id)}) {
      for (const Dim& size : sizes) std::ranges::copy(size.expr.symbols(), std::back_inserter(all));
    }
    sortUnique(all);
    return all;
  }

  // Links the symbols of one name that only one side has to those that only the other has.
  void linkDifference(const Symbols& a, const Symbols& b) {
    const Symbols others = onlyIn(b, a);
    for (const std::string& symbol : onlyIn(a, b)) {
      for (const std::string& other : others) {
        const auto size = sample_.find(symbol);
        if (size != sample_.end() && sample_.contains(other) && sample_.at(other) == size->second)
          symbols.join(symbol, other);
      }
    }
  }

  void linkEqualSizes() {
    std::map<std::pair<size_t, int64_t>, std::vector<Symbols>> equals;
    for (const auto& [size, index] : sizes_.items()) {
      if (const auto value = size.evaluate(sample_)) equals[{sizes_.setOf(size), *value}].push_back(size.symbols());
    }
    for (auto& [key, all] : equals) {
      std::ranges::sort(all, {}, [](const Symbols& some) { return std::pair(some.size(), some); });
      for (size_t i = 1; i < all.size(); ++i) {
        linkDifference(all.front(), all[i]);
        linkDifference(all[i - 1], all[i]);
      }
    }
  }

  const Model& model_;
  const Shapes& fresh_;
  Sizes sample_;

  DisjointSets<Expr> sizes_;
};

// Links axes that no node needs equal, but that callers keep equal by convention.
class ConventionLinker {
 public:
  ConventionLinker(const Model& model, const Shapes& fresh, DisjointSets<std::string>& sets)
      : model_(model), fresh_(fresh), sets_(sets) {
    for (const Symbol& symbol : fresh.symbols()) {
      if (!symbol.axes.empty()) namesakes_[symbol.name].push_back(&symbol);
    }
  }

  void link() {
    std::set<std::string> returned;
    for (const ValueId id : model_.mainGraph().outputs) {
      for (const Dim& axis : fresh_.of(id).shape.value_or(std::vector<Dim>{})) {
        std::ranges::copy(axis.expr.symbols(), std::inserter(returned, returned.end()));
      }
    }
    linkKeysAndValues();
    for (const auto& [name, symbols] : namesakes_) {
      linkUnread(symbols);
      linkLayers(symbols);
      linkAlternatives(symbols);
      linkLoneMasks(symbols);
      if (roleOf(*symbols.front()) == AxisRole::Batch) linkBatches(symbols, returned);
    }
  }

 private:
  using Namesakes = std::vector<const Symbol*>;

  void linkKeysAndValues() {
    for (const auto& [key, value] : cacheAxisPairs(model_)) {
      const auto first = sizeAt(fresh_, key).asSymbol();
      const auto second = sizeAt(fresh_, value).asSymbol();
      if (first && second) sets_.join(*first, *second);
    }
  }

  // The graph says nothing of an input that it does not read, so its axes are what their names say.
  void linkUnread(const Namesakes& symbols) {
    const auto isRead = [&](const Symbol* symbol) { return !model_.uses(symbol->axes.front().value).empty(); };
    const auto read = std::ranges::find_if(symbols, isRead);
    const Symbol* anchor = read == symbols.end() ? symbols.front() : *read;
    for (const Symbol* symbol : symbols) {
      if (!isRead(symbol)) sets_.join(symbol->identifier, anchor->identifier);
    }
  }

  // past.0.key, past.1.key and so on hold the same tokens. Two images, image0 and image1, need not be alike.
  void linkLayers(const Namesakes& symbols) {
    std::map<std::pair<std::string, int>, Namesakes> families;
    for (const Symbol* symbol : symbols) {
      std::string stem = model_.value(symbol->axes.front().value).name;
      std::erase_if(stem, [](unsigned char c) { return std::isdigit(c) != 0; });
      families[{stem, symbol->axes.front().index}].push_back(symbol);
    }
    for (const auto& [key, family] : families) {
      if (family.size() < 3 && !hasWord(key.first + " " + family.front()->name, {"cache", "past", "state"})) continue;
      for (const Symbol* symbol : family) sets_.join(symbol->identifier, family.front()->identifier);
    }
  }

  // The one branch of an If that reads the symbol's input, if nothing else does.
  GraphId branchReading(const Symbol& symbol) const {
    const auto uses = model_.uses(symbol.axes.front().value);
    if (uses.empty()) return {};
    const Graph& graph = model_.graph(model_.node(uses.front().node).graph);
    const auto isThere = [&](Use use) { return model_.node(use.node).graph == graph.id; };
    return graph.owner && model_.node(graph.owner).is("If") && std::ranges::all_of(uses, isThere) ? graph.id
                                                                                                  : GraphId{};
  }

  // No run reads both the encoder's output, in one branch, and its cache, in the other.
  void linkAlternatives(const Namesakes& symbols) {
    const GraphId first = branchReading(*symbols.front());
    if (!first) return;
    for (const Symbol* symbol : symbols) {
      const GraphId branch = branchReading(*symbol);
      if (branch && branch != first && model_.graph(branch).owner == model_.graph(first).owner) {
        sets_.join(symbol->identifier, symbols.front()->identifier);
      }
    }
  }

  // A mask that meets no other axis, as when it is only summed, belongs to the input that is declared like it.
  void linkLoneMasks(const Namesakes& symbols) {
    std::map<size_t, int> members;
    for (const Symbol* symbol : symbols) ++members[sets_.setOf(symbol->identifier)];
    std::map<std::pair<size_t, int>, const Symbol*> firstAlike;  // By rank and axis.
    for (const Symbol* symbol : symbols) {
      const Place axis = symbol->axes.front();
      const size_t rank = fresh_.of(axis.value).shape.value_or(std::vector<Dim>{}).size();
      const Symbol* alike = firstAlike.try_emplace({rank, axis.index}, symbol).first->second;
      if (members[sets_.setOf(symbol->identifier)] == 1 && hasWord(model_.value(axis.value).name, {"mask"})) {
        sets_.join(symbol->identifier, alike->identifier);
      }
    }
  }

  // CLIP has a batch of texts and one of images, and each sizes an output, so they may differ. A batch that sizes no
  // output, such as that of a mask, is taken to equal the first that does, and so is that of a cache.
  void linkBatches(const Namesakes& symbols, const std::set<std::string>& returned) {
    const Symbol* main = symbols.front();
    std::set<size_t> ownRows;
    for (const Symbol* symbol : symbols) {
      const bool isCache = hasWord(model_.value(symbol->axes.front().value).name, {"cache", "past", "state"});
      if (!returned.contains(symbol->identifier) || isCache) continue;
      if (ownRows.empty()) main = symbol;
      ownRows.insert(sets_.setOf(symbol->identifier));
    }
    for (const Symbol* symbol : symbols) {
      if (!ownRows.contains(sets_.setOf(symbol->identifier))) sets_.join(symbol->identifier, main->identifier);
    }
  }

  const Model& model_;
  const Shapes& fresh_;
  DisjointSets<std::string>& sets_;
  std::map<std::string, Namesakes> namesakes_;
};

}  // namespace

AxisLinks::AxisLinks(const Model& model, const Shapes& fresh) {
  Linker linker(model, fresh);
  ConventionLinker(model, fresh, linker.symbols).link();
  for (const Symbol& symbol : fresh.symbols()) {
    for (const Place axis : symbol.axes) groupOfAxis_[axis] = linker.symbols.setOf(symbol.identifier);
  }
  isComplete_ = std::ranges::all_of(model.allValues(), [&](ValueId id) {
    const ValueShape& shape = fresh.of(id);
    return !model.producer(id) || (model.uses(id).empty() && !model.isGraphOutput(id)) ||
           (shape.isComplete() && !shape.declared);
  });
}

std::vector<std::vector<Place>> AxisLinks::groupsOf(const std::vector<Place>& axes) const {
  std::vector<std::vector<Place>> groups;
  std::map<size_t, size_t> indexOfGroup;
  for (const Place axis : axes) {
    const auto linked = groupOfAxis_.find(axis);
    const auto [index, isNew] = indexOfGroup.emplace(linked == groupOfAxis_.end() ? 0 : linked->second, groups.size());
    if (isNew) groups.emplace_back();
    groups[index->second].push_back(axis);
  }
  return groups;
}

}  // namespace onnxscope
