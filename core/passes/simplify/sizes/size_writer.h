#pragma once

#include <unordered_set>

#include "core/rewrite/node_builder.h"
#include "core/symbolic/algebra.h"
#include "core/symbolic/facts.h"

namespace onnxscope::rewrite {

// The contents of an int64 scalar or list that follows from sizes.
struct SizeList {
  std::vector<Expr> sizes;
  bool isScalar = false;

  bool operator==(const SizeList&) const = default;
  bool isConstant() const;
};

// Nothing for a constant, and for any other kind of value.
std::optional<SizeList> computedSizesIn(const Rewriter& rewriter, ValueId value);

// Supplies lists of sizes to nodes, each from the fewest new nodes, and never computes one twice. It must be shown the
// nodes in order, so that it uses only what is computed before their turn.
class SizeWriter {
 public:
  // Twice the number of nodes, and one more for each size that is read from an inner tensor instead of an input.
  using Cost = int;
  static constexpr Cost costOfNode = 2;

  SizeWriter(Rewriter& rewriter, const Shapes& shapes);

  // For every input on which the model runs.
  bool isPositive(const Expr& size) const { return facts_.decide(isAtLeast(size, 1)) == Truth::Yes; }

  // What is computed inside a subgraph is forgotten on leaving it.
  void enterGraph() { scopes_.emplace_back(); }
  void leaveGraph() { scopes_.pop_back(); }
  // From now on its sizes may be read from it. If it holds sizes, it stays and may be used again.
  void noteAvailable(ValueId value);

  // Nothing if it cannot be written.
  std::optional<Cost> costOf(const SizeList& list) const;
  ValueId write(const SizeList& list, const Node& reader);
  // For a value that holds sizes: the cheaper of keeping its nodes and writing it anew.
  Cost costOf(ValueId value) const;
  ValueId supply(ValueId value, const Node& reader, int depth = 0);

 private:
  struct Recipe;
  struct Axis {
    ValueId tensor;
    int index = 0;
  };
  struct ListHash {
    size_t operator()(const SizeList& list) const;
  };
  struct Scope {
    std::unordered_map<SizeList, ValueId, ListHash> values;
    std::unordered_map<SizeList, ValueId, ListHash> tensorsByShape;
    std::unordered_map<Expr, Axis> axes;
  };

  template <class Table>
  const typename Table::mapped_type* find(Table Scope::* table, const typename Table::key_type& key) const;
  bool isModelInput(ValueId value) const;
  void noteTensor(ValueId tensor);

  std::optional<Recipe> recipeFor(const SizeList& list, int depth = 0) const;
  Recipe shapeRecipe(ValueId tensor) const;
  std::optional<Recipe> axisRecipe(const SizeList& list) const;
  std::optional<Recipe> concatRecipe(const SizeList& list, int depth) const;
  std::optional<Recipe> arithmeticRecipe(const SizeList& list, int depth) const;
  std::optional<Recipe> otherRankRecipe(const SizeList& list) const;
  ValueId follow(const Recipe& recipe, NodeBuilder& builder);

  Cost costOfKeeping(ValueId value, Cost enough) const;
  void keep(ValueId value);

  Rewriter& rewriter_;
  int64_t effort_;
  Facts facts_;
  std::vector<Scope> scopes_;
  std::unordered_set<ValueId> kept_;
};

}  // namespace onnxscope::rewrite
