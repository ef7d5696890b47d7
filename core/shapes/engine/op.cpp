#include "core/shapes/engine/op.h"

#include <algorithm>
#include <array>

#include "core/base/letter_case.h"
#include "core/shapes/engine/engine.h"

namespace onnxscope::shapes {

Op::Op(Engine& engine, const Node& node, Inputs inputs, std::span<Known> outputs)
    : engine_(engine), node_(node), inputs_(inputs), outputs_(outputs) {
  for (Known& output : outputs_) {
    output.kind = ValueKind::Tensor;
    output.element = type(0);
  }
}

int64_t Op::opset() const { return engine_.model().opsetOf(node_); }

const Known& Op::in(int input) const { return input < inputCount() ? *inputs_[input] : engine_.value({}); }

std::string Op::inputName(int input) const {
  return node_.input(input) ? fmt::format("\"{:.200}\"", engine_.model().value(node_.input(input)).name)
                            : fmt::format("input {}", input);
}

Axes Op::shape(int input) const {
  if (hasRank(input)) return *in(input).shape;
  // An input with no rank brings its own reason.
  giveUp(has(input) ? "" : "lacks " + inputName(input));
}

Axes Op::shape(int input, int rank) const {
  static const std::array<Dim, limits::rank> unknown;
  if (has(input) && !hasRank(input)) return Axes(std::span<const Dim>(unknown)).before(rank);
  const Axes axes = shape(input);
  if (axes.size() != rank) fail(Demand::Rank, axes, "{} must have rank {}, but is {}", inputName(input), rank, axes);
  return axes;
}

Axes Op::shapeOfAtLeast(int input, int rank) const {
  const Axes axes = shape(input);
  if (axes.size() < rank)
    fail(Demand::Rank, axes, "{} must have rank {} or more, but is {}", inputName(input), rank, axes);
  return axes;
}

Shape Op::list(int input) const {
  if (in(input).elements) return *in(input).elements;
  const auto length = productOf(shape(input)).constant();
  if (!length || length > 2 * limits::rank)
    giveUp(fmt::format("needs the values of {}, whose length is not fixed", inputName(input)));
  return Shape(*length);
}

std::optional<Shape> Op::list(std::string_view attribute, int input) const {
  if (has(input)) return list(input);
  const auto numbers = node_.intsAttribute(attribute);
  return numbers ? std::optional(shapeOf(*numbers)) : std::nullopt;
}

Dim Op::scalar(int input) const {
  const auto& elements = in(input).elements;
  return elements && elements->size() == 1 ? elements->front() : Dim{};
}

Real Op::real(const Dim& element) const { return engine_.realOf(element); }

int64_t Op::positive(std::string_view attribute, std::optional<int64_t> fallback) const {
  const int64_t value = integer(attribute, fallback.value_or(0));
  if (value <= 0) giveUp(fmt::format("needs a positive \"{}\"", attribute));
  return value;
}

Dims Op::integers(std::string_view attribute, int count, int64_t fallback) const {
  Dims values = node_.intsAttribute(attribute).value_or(Dims());
  if (values.empty()) values.resize(count, fallback);
  if (std::ssize(values) != count) giveUp(fmt::format("needs {} numbers in \"{}\"", count, attribute));
  return values;
}

ElementType Op::typeAttribute(std::string_view attribute, ElementType fallback) const {
  const int64_t number = integer(attribute, 0);
  return number == 0 ? fallback : elementTypeFromNumber(number);
}

int Op::axis(int64_t index, int rank) const {
  if (index < -rank || index >= rank) fail(Demand::Rank, {}, "there is no axis {} at rank {}", index, rank);
  return static_cast<int>(index < 0 ? index + rank : index);
}

std::vector<int> Op::axes(Axes indices, int rank) const {
  if (indices.size() > limits::rank) giveUp("names more axes than a tensor can have");
  std::vector<int> result;
  for (const Dim& index : indices) {
    if (!index.expr.constant()) giveUp("takes its axes from data");
    result.push_back(axis(*index.expr.constant(), rank));
  }
  return result;
}

Dim Op::derive(const Expr& size, Axes from) {
  Dim dim{size.term() ? engine_.facts().simplify(size) : size};
  for (const Dim& source : from) dim.origin = engine_.trails().join(dim.origin, source.origin);
  return dim;
}

Dim Op::element(const Real& value, Axes from) {
  const Dim plain = engine_.elementOf(value);
  Dim dim = derive(plain, from);
  dim.fraction = plain.fraction;
  return dim;
}

Dim Op::dataSize(const Expr& atMost) {
  if (atMost == 0) return {0};
  const std::string stem = lowerCase(node_.opType) + "_size";
  const Expr symbol = engine_.symbols().addDataSymbol(node_.id, stem, atMost);
  if (atMost.isKnown()) engine_.facts().assume(isAtMost(symbol, atMost));
  return {symbol};
}

Dim Op::orFromData(const Dim& size, const Expr& atMost) {
  if (size.expr.isKnown()) return size;
  const auto isLost = [](const Known* input) { return input->reason >= 0; };
  return std::any_of(inputs_.begin(), inputs_.end(), isLost) ? Dim{{}, size.origin} : dataSize(atMost);
}

Truth Op::decide(const Condition& condition) const { return engine_.facts().decide(condition); }

Condition Op::simplify(const Condition& condition) const { return engine_.facts().simplify(condition); }

bool Op::isSurelyAtLeast(const Expr& size, int64_t bound) const {
  if (!size.term()) return size.constant() >= bound;
  return rangeOf(size).low >= bound || decide(isAtLeast(size, bound)) == Truth::Yes;
}

bool Op::meets(const Condition& condition, Demand demand, Axes operands) {
  // What depends on the version is no requirement.
  if (caveat_ == Caveat::OlderOnnxRuntime || caveat_ == Caveat::NewerOnnxRuntime) return decide(condition) != Truth::No;
  return engine_.demand(node_, condition, demand, operands);
}

void Op::assume(const Condition& condition) { engine_.assume(condition); }

std::string Op::describe(Axes shape) { return shapeText({.shape = shape.copy()}); }

void Op::failWith(Demand demand, Axes operands, std::string_view message,
                  std::initializer_list<std::string> arguments) const {
  std::string text;
  for (const std::string& argument : arguments) {
    const size_t gap = message.find("{}");
    text.append(message.substr(0, gap)).append(argument);
    message.remove_prefix(gap + 2);
  }
  throw Failure{demand, engine_.placesOf(operands), text.append(message), caveat_};
}

void Op::giveUp(std::string why) { throw Undecided{std::move(why)}; }

Dim Op::same(const Dim& a, const Dim& b, std::string_view what) {
  require(isEqual(a, b), Demand::Equal, {a, b}, "{} differ: {} and {}", what, a, b);
  return either(a, b);
}

Shape Op::same(Axes a, Axes b, std::string_view what) {
  if (a.size() != b.size()) fail(Demand::Rank, join({a, b}), "{} differ in rank: {} and {}", what, a, b);
  Shape shape;
  for (int i = 0; i < a.size(); ++i) {
    require(isEqual(a[i], b[i]), Demand::Equal, {a[i], b[i]}, "{} differ: {} and {}", what, a, b);
    shape.push_back(either(a[i], b[i]));
  }
  return shape;
}

Dim Op::either(const Dim& a, const Dim& b) {
  // A symbol that the model pins to a number stays in sight.
  const auto worth = [&](const Expr& size) {
    if (!size.term()) return size.isKnown() ? 2 : 0;
    return engine_.symbols().anyFromData(size.symbols()) ? 1 : size.asSymbol() ? 4 : 3;
  };
  return derive(a.expr == b.expr || worth(a) >= worth(b) ? a : b, {a, b});
}

Shape Op::broadcast(Axes a, Axes b) {
  const int rank = std::max(a.size(), b.size());
  const int shared = std::min(a.size(), b.size());
  for (int i = -1; i >= -shared; --i) {
    require(canBroadcast(a[i], b[i]), Demand::Broadcast, {a[i], b[i]},
            "cannot broadcast {} with {}: axis {} is {} and {}", a, b, rank + i, a[i], b[i]);
  }
  Shape shape = (a.size() == rank ? a : b).copy();
  for (int i = -1; i >= -shared; --i) {
    Dim& size = shape[rank + i] = derive(onnxscope::broadcast(a[i], b[i]), {});
    const bool fromA = a[i].expr != 1 || b[i].expr == 1;
    const bool fromB = b[i].expr != 1 || a[i].expr == 1;
    size.origin = engine_.trails().join(fromA ? a[i].origin : -1, fromB ? b[i].origin : -1);
  }
  return shape;
}

void Op::requireBroadcastsTo(Axes from, Axes to) {
  for (int i = -1; i >= -std::min(from.size(), to.size()); --i) {
    if (from[i].expr == 1) continue;
    require(isEqual(from[i], to[i]) || isEqual(from[i], 1), Demand::Broadcast, {to[i], from[i]},
            "cannot broadcast {} to {}: axis {} is {} and {}", from, to, to.size() + i, from[i], to[i]);
  }
}

Dim Op::divide(const Dim& size, const Dim& parts, std::string_view what) {
  require(isMultiple(size, parts), Demand::Divisible, {size, parts}, "{} must be a multiple of {}, but is {}", what,
          parts, size);
  return derive(floorDiv(size, parts), {size, parts});
}

Dim Op::nonNegative(const Dim& size) {
  if (rangeOf(size).low < 0)
    require(isAtLeast(size, 0), Demand::Minimum, {size}, "an axis would have the size {}", size);
  return size;
}

}  // namespace onnxscope::shapes
