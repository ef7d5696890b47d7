#include <algorithm>

#include "core/shapes/engine/engine.h"
#include "core/shapes/rules/rules.h"

// If, Loop and Scan.
namespace onnxscope::shapes {
namespace {

using enum ElementType;

constexpr int mostLoopPasses = 8;

Condition isTrue(const Known& flag) {
  return flag.elements && flag.elements->size() == 1 ? !isEqual(flag.elements->front(), 0)
                                                     : conditionOf(Truth::Unknown);
}

// Until a subgraph tells them, the outputs have no type.
void clearOutputs(Op& op) {
  for (int i = 0; i < op.outputCount(); ++i) op.out(i) = {};
}

// By the size in each branch. Outputs that choose between the same two, as a decoder's caches do, share a symbol.
using Choices = std::unordered_map<Expr, std::unordered_map<Expr, Expr>>;

Known eitherOf(Op& op, const Condition& condition, const Known& then, const Known& otherwise, Choices& choices) {
  Known result = merge(op, then, otherwise,
                       [&](const Dim& a, const Dim& b) { return op.derive(select(condition, a, b), {a, b}); });
  for (size_t i = 0; result.shape && i < result.shape->size(); ++i) {
    Dim& size = (*result.shape)[i];
    if (size.expr.isKnown() || result.sequence) continue;
    const Expr& first = (*then.shape)[i];
    const Expr& second = (*otherwise.shape)[i];
    Expr& symbol = choices[first][second];
    if (const Expr bound = maximum(first, second); bound.isKnown() && !symbol.isKnown()) symbol = op.dataSize(bound);
    size.expr = symbol;
  }
  return result;
}

bool differInRank(const Visit& then, const Visit& otherwise) {
  for (size_t i = 0; i < std::min(then.outputs.size(), otherwise.outputs.size()); ++i) {
    const auto& first = then.outputs[i].shape;
    const auto& second = otherwise.outputs[i].shape;
    if (first && second && first->size() != second->size()) return true;
  }
  return false;
}

// PyTorch writes x.squeeze(-1) on a dynamic axis as an If, and the nodes after it mostly take just one of the two
// ranks. The model then requires the sizes at which that branch is taken.
Truth onlyUsableBranch(Op& op, const Condition& condition, const Visit& then, const Visit& otherwise) {
  Engine& engine = op.engine();
  if (!differInRank(then, otherwise) || !engine.mayLookAhead(condition)) return Truth::Unknown;
  const Engine::Mark mark = engine.mark();
  const bool thenFails = engine.failsAfter(op.node(), then.outputs, condition);
  const bool elseFails = engine.failsAfter(op.node(), otherwise.outputs, !condition);
  if (thenFails || elseFails) engine.rollBack(mark);
  if (thenFails == elseFails) return Truth::Unknown;
  op.require(elseFails ? condition : !condition, Demand::Rank, {op.scalar(0)},
             "it takes the branch whose rank the nodes after it cannot use");
  return elseFails ? Truth::Yes : Truth::No;
}

void branch(Op& op) {
  clearOutputs(op);
  const Condition condition = op.simplify(isTrue(op.in(0)));
  const Visit then = op.engine().visit(op.node().graphAttribute("then_branch"), {}, condition);
  const Visit otherwise = op.engine().visit(op.node().graphAttribute("else_branch"), {}, !condition);
  Truth taken = truthOf(condition);
  if (taken == Truth::Unknown && then.failed != otherwise.failed) taken = then.failed ? Truth::No : Truth::Yes;
  if (taken == Truth::Unknown && !then.failed) taken = onlyUsableBranch(op, condition, then, otherwise);
  Choices choices;
  for (int i = 0; i < op.outputCount(); ++i) {
    op.out(i) = taken == Truth::Unknown ? eitherOf(op, condition, then.outputs.at(i), otherwise.outputs.at(i), choices)
                                        : (taken == Truth::Yes ? then : otherwise).outputs.at(i);
  }
  for (int i = 0; i < op.outputCount(); ++i) {
    if (!op.out(i).shape && op.out(i).reason < 0) Op::giveUp("has branches that give different ranks");
  }
}

Known withoutValues(Known known) {
  known.elements.reset();
  known.extremes.reset();
  if (known.sequence) known.sequence = std::make_shared<const Sequence>(Sequence{known.sequence->length});
  return known;
}

Known scalarOf(ElementType type, const Dim& value) { return {{ValueKind::Tensor, type, Shape(), Shape{value}}}; }

// What the body gives in one iteration, stacked over all of them. Sizes made inside the body mean nothing outside.
Known stacked(Op& op, const Known& each, const Dim& count, int64_t axis, size_t outerSymbols) {
  Known all{{ValueKind::Tensor, each.element}};
  all.reason = each.reason;
  all.declared = each.declared;
  if (!each.shape || count.expr == 0) return all;
  Shape shape = *each.shape;
  for (Dim& size : shape) {
    if (op.engine().symbols().anyAddedSince(outerSymbols, size.expr.symbols())) size = op.dataSize();
  }
  shape.insert(shape.begin() + op.axis(axis, static_cast<int>(shape.size()) + 1), count);
  all.shape = std::move(shape);
  return all;
}

// The first iteration is inferred exactly. Then each size of the carried values that changes becomes a symbol, and the
// body is inferred again until it fits every iteration.
class Loop {
 public:
  explicit Loop(Op& op)
      : op_(op),
        engine_(op.engine()),
        limit_(op.scalar(0)),
        starts_(op.has(1) ? isTrue(op.in(1)) : Condition()),
        runs_(op.has(0) ? starts_ && isAtLeast(limit_, 1) : starts_),
        outerSymbols_(engine_.symbols().size()) {
    for (int i = 2; i < op.inputCount(); ++i) state_.push_back(op.in(i));
  }

  void infer() {
    Visit body = visit(scalarOf(Int64, {0}), {});
    neverBreaks_ = continues(body);
    for (Known& value : state_) value = withoutValues(value);
    if (!body.failed) body = settle(std::move(body));
    const Expr most = maximum(limit_, 0);
    const Expr exact = neverBreaks_ ? select(starts_, most, 0) : Expr();
    const Dim trips = exact.isKnown() ? op_.derive(exact, {limit_}) : op_.dataSize(most);
    const int carried = static_cast<int>(state_.size());
    for (int i = 0; i < op_.outputCount(); ++i) {
      const Known& last = body.outputs.at(i + 1);
      op_.out(i) = i < carried ? finalValue(i, last, trips) : stacked(op_, last, trips, 0, outerSymbols_);
    }
  }

 private:
  Visit visit(Known iteration, const Condition& given) {
    std::vector<Known> inputs{std::move(iteration), scalarOf(Bool, {1})};
    inputs.insert(inputs.end(), state_.begin(), state_.end());
    return engine_.visit(op_.node().graphAttribute("body"), std::move(inputs), runs_, given);
  }

  static bool continues(const Visit& body) { return truthOf(isTrue(body.outputs.at(0))) == Truth::Yes; }

  bool isLocal(const Expr& size) const { return engine_.symbols().anyAddedSince(outerSymbols_, size.symbols()); }

  Visit settle(Visit body) {
    const Dim last = op_.derive(limit_ - 1, {limit_});
    const Expr index = engine_.symbols().addDataSymbol(op_.node().id, "iteration", last);
    const Engine::Mark mark = engine_.mark();
    widen(body);
    for (int pass = 1; pass <= mostLoopPasses; ++pass) {
      engine_.rollBack(mark);
      for (size_t i = 0; pass == mostLoopPasses && i < state_.size(); ++i)
        state_[i] = {{state_[i].kind, state_[i].element}};
      Known iteration = scalarOf(Int64, {index});
      if (neverBreaks_ && last.expr.isKnown())
        iteration.extremes = std::make_shared<const Extremes>(Extremes{{0}, last, false, true});
      body = visit(std::move(iteration), isAtMost(index, last));
      if (!widen(body)) break;
    }
    return body;
  }

  // Whether the state had to become more general.
  bool widen(const Visit& body) {
    bool changed = neverBreaks_ && !continues(body);
    neverBreaks_ = neverBreaks_ && !changed;
    for (size_t i = 0; i < state_.size(); ++i) {
      Known& value = state_[i];
      const bool hadRank = value.shape.has_value();
      value = withoutValues(merge(op_, value, body.outputs.at(i + 1), [&](const Dim& before, const Dim& after) {
        if (!before.expr.isKnown() || (after.expr.isKnown() && isLocal(before))) return before;
        changed = true;
        return after.expr.isKnown() ? op_.derive(op_.dataSize(), {before, after}) : after;
      }));
      changed = changed || hadRank != value.shape.has_value();
      // One symbol cannot stand for the sizes of different items.
      for (size_t axis = 0; value.sequence && value.shape && axis < value.shape->size(); ++axis) {
        if (isLocal((*value.shape)[axis])) (*value.shape)[axis] = {};
      }
    }
    return changed;
  }

  // A size that the body sets or grows by a fixed step is known at the end.
  Dim finalSize(const Dim& initial, const Dim& before, const Dim& after, const Dim& trips) {
    if (!before.expr.isKnown() || !isLocal(before)) return before;
    const Expr step = after - before;
    const Expr exact = !isLocal(step)    ? initial + step * trips
                       : !isLocal(after) ? select(runs_, after, initial)
                                         : Expr();
    return op_.derive(exact.isKnown() ? exact : op_.dataSize().expr, {initial, after, trips});
  }

  Known finalValue(int index, const Known& last, const Dim& trips) {
    const Known& initial = op_.in(index + 2);
    if (op_.decide(runs_) == Truth::No) return initial;
    Known value = state_[index];
    if (value.reason < 0) value.reason = last.reason;
    if (value.sequence && initial.sequence && last.sequence) {
      const Dim length = finalSize(initial.sequence->length, value.sequence->length, last.sequence->length, trips);
      value.sequence = std::make_shared<const Sequence>(Sequence{length});
    } else if (!last.shape || !value.shape || !initial.shape || last.shape->size() != value.shape->size()) {
      value.shape.reset();
    } else {
      for (size_t i = 0; i < value.shape->size(); ++i) {
        (*value.shape)[i] = finalSize(initial.shape->at(i), (*value.shape)[i], (*last.shape)[i], trips);
      }
    }
    return value;
  }

  Op& op_;
  Engine& engine_;
  Dim limit_;
  Condition starts_;
  Condition runs_;
  size_t outerSymbols_;
  std::vector<Known> state_;
  bool neverBreaks_ = false;
};

void loop(Op& op) {
  clearOutputs(op);
  Loop(op).infer();
}

// Opset 8 has the lengths as a first input, and a batch axis before all others.
void scan(Op& op) {
  clearOutputs(op);
  const int batched = op.opset() < 9;
  const int64_t states = op.inputCount() - batched - op.positive("num_scan_inputs");
  if (states < 0 || states > op.outputCount()) Op::giveUp("has too few inputs or outputs for its num_scan_inputs");
  const Dims inputAxes = op.integers("scan_input_axes", static_cast<int>(op.positive("num_scan_inputs")), 0);
  const Dims outputAxes = op.integers("scan_output_axes", static_cast<int>(op.outputCount() - states), 0);
  Dim length;
  Shape batch(batched);
  std::vector<Known> inputs;
  for (int i = 0; i < op.inputCount() - batched; ++i) {
    auto& shape = inputs.emplace_back(withoutValues(op.in(i + batched))).shape;
    if (shape && batched) {
      batch = {shape->at(0)};
      shape = Axes(*shape).without(0);
    }
    if (!shape || i < states) continue;
    const int axis = op.axis(inputAxes[i - states], static_cast<int>(shape->size()));
    length = op.same(length, (*shape)[axis], "the lengths of the scanned inputs");
    shape = Axes(*shape).without(axis);
  }
  const size_t outerSymbols = op.engine().symbols().size();
  const Visit body = op.engine().visit(op.node().graphAttribute("body"), std::move(inputs), isAtLeast(length, 1));
  for (int i = 0; i < op.outputCount(); ++i) {
    Known& output = op.out(i) = i < states
                                    ? withoutValues(op.in(i + batched))
                                    : stacked(op, body.outputs.at(i), length, outputAxes[i - states], outerSymbols);
    if (output.shape && i >= states) output.shape = join({batch, *output.shape});
  }
}

}  // namespace

Known merge(Op& op, const Known& a, const Known& b, const std::function<Dim(const Dim&, const Dim&)>& size) {
  const auto one = [&](const Dim& x, const Dim& y) {
    return x.expr.isKnown() && x.expr == y.expr ? op.derive(x, {x, y}) : size(x, y);
  };
  const auto each = [&](const std::optional<Shape>& x, const std::optional<Shape>& y) -> std::optional<Shape> {
    if (!x || !y || x->size() != y->size()) return std::nullopt;
    Shape merged;
    for (size_t i = 0; i < x->size(); ++i) merged.push_back(one((*x)[i], (*y)[i]));
    return merged;
  };
  // An empty sequence says nothing of its items.
  const auto isEmptySequence = [](const Known& known) { return known.sequence && known.sequence->length.expr == 0; };
  Known result{{a.kind == ValueKind::Unknown ? b.kind : a.kind, a.element == Undefined ? b.element : a.element}};
  result.shape = isEmptySequence(a) ? b.shape : isEmptySequence(b) ? a.shape : each(a.shape, b.shape);
  result.elements = each(a.elements, b.elements);
  result.declared = a.declared || b.declared;
  if (!result.isComplete()) result.reason = std::max(a.reason, b.reason);
  if (a.sequence || b.sequence) {
    result.sequence = std::make_shared<const Sequence>(
        Sequence{a.sequence && b.sequence ? one(a.sequence->length, b.sequence->length) : Dim{}});
  }
  return result;
}

Family controlFlowRules() { return {{"If", branch}, {"Loop", loop}, {"Scan", scan}}; }

}  // namespace onnxscope::shapes
