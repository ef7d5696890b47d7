#pragma once

#include <map>
#include <set>

#include "core/passes/lowering/lowering.h"

// Lowerings are written as formulas: x * 0.5 * (apply("Erf", x / sqrt2) + 1).
namespace onnxscope::lowering {

class Builder;

// A value of the graph, with its element type. It is empty for an input that is left out.
struct Var {
  Builder* builder = nullptr;
  ValueId id;
  ElementType type = ElementType::Undefined;

  explicit operator bool() const { return static_cast<bool>(id); }
};
using Vars = std::vector<Var>;

// Thrown by a formula that does not fit its node.
struct Refusal {
  std::string_view reason;
};
// The reason is a string literal.
inline void require(bool condition, std::string_view reason) {
  if (!condition) throw Refusal{reason};
}

// Reads one node, and adds those that take its place, at any opset from 11 on. It notes which inputs and attributes
// were asked for: a node that has any other is refused, so that nothing is dropped unseen.
class Builder {
 public:
  explicit Builder(rewrite::Site& at) : site(at), node(at.root), rewriter(at.rewriter) {}

  rewrite::Site& site;
  const Node node;
  Rewriter& rewriter;

  Var input(size_t slot);
  Var optionalInput(size_t slot);
  Vars inputs();
  Var var(ValueId id);
  bool isRead(size_t outputSlot) const { return rewriter.isRead(node.output(outputSlot)); }

  int64_t integer(std::string_view name, int64_t absent);
  float real(std::string_view name, float absent);
  std::string text(std::string_view name, std::string absent);
  Dims integers(std::string_view name, Dims absent = {});
  std::vector<float> reals(std::string_view name);
  std::vector<std::string> texts(std::string_view name);
  // Those that the node has, to be passed on.
  std::vector<Attribute> attributes(std::initializer_list<std::string_view> names);
  void ignore(std::initializer_list<std::string_view> names) { attributes(names); }

  // The result has the type of the first input, unless another is given.
  Var add(std::string opType, const Vars& operands, std::vector<Attribute> settings = {}, ElementType type = {});
  Var addWithList(std::string opType, Var x, const Dims& axes, std::vector<Attribute> settings = {});
  Var constant(WeightPtr weight);
  Var constant(Tensor tensor) { return constant(Weight::of(std::move(tensor))); }
  Var number(double value, ElementType type);
  Var scalar(int64_t value) { return constant(Tensor::of<int64_t>({}, {value})); }
  template <class T = int64_t>
  Var list(const std::vector<T>& values) {
    return constant(Tensor::of<T>({std::ssize(values)}, values));
  }

  // Puts the results in the place of the node's outputs. With none, the formula has rewired the graph itself.
  void replaceOutputs(const Vars& results);
  // Removes what was added and is not read.
  void removeUnread();

 private:
  const Attribute* attribute(std::string_view name, AttributeKind kind);
  Var added(ValueId id, ElementType type);

  std::set<size_t> seenInputs_;
  std::set<std::string, std::less<>> seenAttributes_;
  std::map<std::pair<double, ElementType>, Var> numbers_;
  std::vector<ValueId> added_;
};

// Gives a value for each output of the node, or throws a Refusal.
using Formula = std::function<Vars(Builder&)>;

// It brought Range, Round, GatherElements and negative axes.
inline constexpr int64_t leastOpsetOfFormulas = 11;

// With no operators, it is tried on every node.
Lowering byFormula(std::string_view title, const std::vector<std::string>& operators, Formula formula,
                   std::string_view assumption = {}, int64_t leastOpset = leastOpsetOfFormulas);

}  // namespace onnxscope::lowering
