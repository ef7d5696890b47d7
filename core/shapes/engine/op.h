#pragma once

#include "core/model/model.h"
#include "core/shapes/engine/known.h"
#include "core/shapes/engine/real.h"
#include "core/shapes/shapes.h"

namespace onnxscope::shapes {

class Engine;

// One node, as its rule sees it. Every output starts as a tensor of the first input's type, with no known shape.
// Asking for what is not known ends the rule and keeps what it has set, so a rule sets types first.
class Op {
 public:
  Op(Engine& engine, const Node& node, Inputs inputs, std::span<Known> outputs);

  const Node& node() const { return node_; }
  int64_t opset() const;
  Engine& engine() { return engine_; }

  // Inputs.
  int inputCount() const { return static_cast<int>(inputs_.size()); }
  const Known& in(int input) const;
  bool has(int input) const { return !in(input).absent; }
  bool hasRank(int input) const { return in(input).shape.has_value(); }
  ElementType type(int input) const { return in(input).element; }
  Axes shape(int input) const;
  // Fails on another rank. Where the rank is unknown, so are the axes.
  Axes shape(int input, int rank) const;
  Axes shapeOfAtLeast(int input, int rank) const;
  // The elements of a short input. Those that depend on data are unknown.
  Shape list(int input) const;
  // From the attribute in old opsets, or the input in new ones; nothing if it is given in neither.
  std::optional<Shape> list(std::string_view attribute, int input) const;
  Dim scalar(int input) const;
  Real real(const Dim& element) const;

  // Attributes.
  int64_t integer(std::string_view attribute, int64_t fallback) const {
    return node_.intAttribute(attribute).value_or(fallback);
  }
  int64_t positive(std::string_view attribute, std::optional<int64_t> fallback = {}) const;
  // `count` of them.
  Dims integers(std::string_view attribute, int count, int64_t fallback) const;
  std::string text(std::string_view attribute, const char* fallback) const {
    return node_.stringAttribute(attribute).value_or(fallback);
  }
  ElementType typeAttribute(std::string_view attribute, ElementType fallback) const;
  // From 0, whichever end it counts from. Fails when there is no such axis.
  int axis(int64_t index, int rank) const;
  std::vector<int> axes(Axes indices, int rank) const;

  // Outputs. One that the node lacks can be set, to no effect.
  int outputCount() const { return static_cast<int>(outputs_.size()); }
  Known& out(int output = 0) { return output < outputCount() ? outputs_[output] : spare_; }
  void setType(ElementType type, int output = 0) { out(output).element = type; }
  void setShape(Shape shape, int output = 0) { out(output).shape = std::move(shape); }
  void setExtremes(Extremes extremes) { out().extremes = std::make_shared<const Extremes>(std::move(extremes)); }
  // The input's shape, known or not.
  void copyShape(int input, int output = 0) { out(output).shape = in(input).shape; }

  // Sizes. `from` is where the trail of a new one leads.
  Dim derive(const Expr& size, Axes from);
  Dim product(Axes factors) { return derive(productOf(factors), factors); }
  Dim element(const Real& value, Axes from);
  // A new symbol for a size that only the data decides.
  Dim dataSize(const Expr& atMost = {});
  // The size if it is known, and otherwise a new symbol, unless inference lost it earlier.
  Dim orFromData(const Dim& size, const Expr& atMost = {});
  Truth decide(const Condition& condition) const;
  Condition simplify(const Condition& condition) const;
  bool isSurelyAtLeast(const Expr& size, int64_t bound) const;

  // Demands. Each {} of the message takes a size, a shape, a number or text.
  template <class... Args>
  void require(const Condition& condition, Demand demand, Axes operands, std::string_view message,
               const Args&... args) {
    if (condition.term() && !meets(condition, demand, operands)) fail(demand, operands, message, args...);
  }
  template <class... Args>
  [[noreturn]] void fail(Demand demand, Axes operands, std::string_view message, const Args&... args) const {
    failWith(demand, operands, message, {describe(args)...});
  }
  // The demands that follow are made only by some runtimes. Set the outputs first: they stay if one is not met.
  void demandOnlyAs(Caveat runtimes) { caveat_ = runtimes; }
  // Inference goes on as if it held, although the node may run without it. See Shapes::assumptions().
  void assume(const Condition& condition);
  [[noreturn]] static void giveUp(std::string why);

  // These return the size that results. `what` names the two: "the input's and the weight's channels".
  Dim same(const Dim& a, const Dim& b, std::string_view what);
  Shape same(Axes a, Axes b, std::string_view what);
  // Of two sizes that are required to be equal, the one that tells more.
  Dim either(const Dim& a, const Dim& b);
  Shape broadcast(Axes a, Axes b);
  void requireBroadcastsTo(Axes from, Axes to);
  Dim divide(const Dim& size, const Dim& parts, std::string_view what);
  Dim nonNegative(const Dim& size);

 private:
  static std::string describe(const Expr& size) { return size.text(); }
  static std::string describe(int64_t number) { return std::to_string(number); }
  static std::string describe(std::string_view text) { return std::string(text); }
  static std::string describe(Axes shape);

  bool meets(const Condition& condition, Demand demand, Axes operands);
  [[noreturn]] void failWith(Demand demand, Axes operands, std::string_view message,
                             std::initializer_list<std::string> arguments) const;
  std::string inputName(int input) const;

  Engine& engine_;
  const Node& node_;
  Inputs inputs_;
  std::span<Known> outputs_;
  Known spare_;
  Caveat caveat_ = Caveat::None;
};

}  // namespace onnxscope::shapes
