#include <algorithm>
#include <numeric>

#include "core/ops/conversions.h"
#include "core/passes/simplify/rules.h"

// Rules that do in one node what two in a row did.
namespace onnxscope::rewrite {
namespace {

std::optional<Dims> permutationOf(const Rewriter& rewriter, const Node& transpose) {
  Dims order = transpose.intsAttribute("perm").value_or(Dims());
  const std::optional<int> rank = order.empty() ? rankOf(rewriter, transpose.input(0)) : static_cast<int>(order.size());
  if (!rank) return std::nullopt;
  Dims reversed(*rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  if (order.empty()) return reversed;
  if (!std::ranges::is_permutation(order, reversed)) return std::nullopt;
  return order;
}

Rule mergeTransposes() {
  const Pattern x = any();
  const Pattern inner = op("Transpose", {x});
  const auto rewrite = [=](Site& site) -> Replacement {
    const auto first = permutationOf(site.rewriter, site.node(inner));
    auto order = permutationOf(site.rewriter, site.root);
    if (!first || !order || first->size() != order->size()) return refusal("their orders are not known");
    for (int64_t& axis : *order) axis = (*first)[axis];
    if (std::ranges::is_sorted(*order)) return site[x];
    return site.add("Transpose", {site[x]}, {Attribute::ofInts("perm", *order)});
  };
  return {
      .title = "Merge Transposes", .pattern = op("Transpose", {inner}), .rewrite = rewrite, .allowsOtherReaders = true};
}

bool isOrdinaryNumber(ElementType type) {
  return type == ElementType::Bool || (isInteger(type) && bitWidth(type) >= 8) ||
         (isFloating(type) && bitWidth(type) >= 16);
}

// Whether `to` holds every value of `from`, and a further Cast treats the two alike. Integers wrap around where floats
// do not, so a Cast between the two kinds counts only for bool.
bool isLosslessCast(ElementType from, ElementType to) {
  if (!isOrdinaryNumber(from) || !isOrdinaryNumber(to)) return false;
  if (from == ElementType::Bool) return true;
  const bool isWider = bitWidth(to) > bitWidth(from);
  return isWider && (isFloating(from) ? isFloating(to) : isInteger(to) && (isSigned(to) || !isSigned(from)));
}

Rule mergeCasts() {
  const Pattern x = any();
  const Pattern inner = op("Cast", {x});
  const auto rewrite = [=](Site& site) -> Replacement {
    const ElementType to = ops::castTarget(site.root);
    if (!isLosslessCast(site.type(x), ops::castTarget(site.node(inner))) || !isOrdinaryNumber(to))
      return refusal("the first may change values");
    return to == site.type(x) ? site[x] : site.cast(site[x], to);
  };
  return {.title = "Merge Casts", .pattern = op("Cast", {inner}), .rewrite = rewrite, .allowsOtherReaders = true};
}

// It then no longer reads the other tensor, and can be folded or merged.
Rule resolveCastLike() {
  const Pattern x = any();
  const Pattern like = any();
  return {"Replace a CastLike by a Cast", op("CastLike", {x, like}), [=](Site& site) -> Replacement {
            if (!isOrdinaryNumber(site.type(like))) return refusal("the type is not known");
            return site.cast(site[x], site.type(like));
          }};
}

std::optional<int64_t> concatAxis(const Rewriter& rewriter, const Node& concat) {
  const std::optional<int64_t> axis = concat.intAttribute("axis");
  const std::optional<int> rank = rankOf(rewriter, concat.output(0));
  return axis && *axis < 0 && rank ? *axis + *rank : axis;
}

Rule mergeConcats() {
  // Copying a longer list for each link of a chain would take quadratic time.
  constexpr size_t mostParts = 64;
  return {"Merge Concats", op("Concat"), [](Site& site) -> Replacement {
            const Rewriter& rewriter = site.rewriter;
            const std::optional<int64_t> axis = concatAxis(rewriter, site.root);
            if (!axis) return refusal("it has no axis");
            std::vector<ValueId> parts;
            for (const ValueId input : site.root.inputs) {
              const Node* inner = rewriter.producer(input);
              const auto axes = axesOf(rewriter, input);
              if (axes && *axis >= 0 && *axis < std::ssize(*axes) && (*axes)[*axis] == 0) continue;
              if (inner && inner->is("Concat") && inner->graph == site.root.graph && inner->inputs.size() < mostParts &&
                  rewriter.uses(input).size() == 1 && !rewriter.isOutput(input) &&
                  concatAxis(rewriter, *inner) == axis) {
                site.addOrigins({&inner->id, 1});
                parts.insert(parts.end(), inner->inputs.begin(), inner->inputs.end());
              } else {
                parts.push_back(input);
              }
            }
            if (parts.empty() || parts == site.root.inputs) return refusal("no part is empty or a Concat");
            return site.add("Concat", parts, site.root.attributes);
          }};
}

struct Cuts {
  Dims starts;
  Dims ends;
  Dims axes;
  Dims steps;
};

std::optional<Cuts> cutsOf(const Rewriter& rewriter, const Node& slice, int rank) {
  const auto starts = listOf(rewriter, slice, "starts", 1);
  const auto ends = listOf(rewriter, slice, "ends", 2);
  const auto axes = axisListOf(rewriter, slice, 3, rank);
  if (!starts || !ends || !axes) return std::nullopt;
  const auto steps = listOf(rewriter, slice, "steps", 4, Dims(starts->size(), 1));
  const size_t count = axes->size();
  if (!steps || starts->size() != count || ends->size() != count || steps->size() != count) return std::nullopt;
  return Cuts{*starts, *ends, *axes, *steps};
}

Rule mergeSlices() {
  const Pattern x = any();
  const Pattern inner = op("Slice", {x});
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.opset() < 10) return refusal("its bounds are attributes");
    const std::optional<int> rank = rankOf(site.rewriter, site[x]);
    auto cuts = rank ? cutsOf(site.rewriter, site.node(inner), *rank) : std::nullopt;
    const auto more = rank ? cutsOf(site.rewriter, site.root, *rank) : std::nullopt;
    if (!cuts || !more) return refusal("their bounds are not constant");
    if (std::ranges::find_first_of(cuts->axes, more->axes) != cuts->axes.end()) return refusal("they cut one axis");
    std::vector<ValueId> inputs{site[x]};
    for (const auto list : {&Cuts::starts, &Cuts::ends, &Cuts::axes, &Cuts::steps}) {
      std::ranges::copy((*more).*list, std::back_inserter((*cuts).*list));
      inputs.push_back(site.list((*cuts).*list));
    }
    return site.add("Slice", inputs);
  };
  return {"Merge Slices", op("Slice", {inner}), rewrite};
}

// A reduction that drops its axes, and an Unsqueeze that puts them back.
Rule keepReducedAxes() {
  const Pattern x = any();
  const Pattern reduced = op("ReduceMean", {x}) | op("ReduceSum", {x}) | op("ReduceMax", {x}) | op("ReduceMin", {x}) |
                          op("ReduceProd", {x}) | op("ReduceL1", {x}) | op("ReduceL2", {x});
  return {"Merge an Unsqueeze into a reduction", op("Unsqueeze", {reduced}), [=](Site& site) -> Replacement {
            Node reduction = site.node(reduced);
            const std::optional<int> rank = rankOf(site.rewriter, site[x]);
            const auto dropped = rank ? axisListOf(site.rewriter, reduction, 1, *rank) : std::nullopt;
            const auto added = rank ? axisListOf(site.rewriter, site.root, 1, *rank) : std::nullopt;
            if (reduction.intAttribute("keepdims") != 0 || !dropped || !added || dropped->empty() ||
                !std::ranges::is_permutation(*dropped, *added))
              return refusal("the Unsqueeze does not put the reduced axes back");
            reduction.setAttribute(Attribute::ofInt("keepdims", 1));
            return site.add(reduction.opType, reduction.inputs, reduction.attributes);
          }};
}

// SequenceAt(SequenceConstruct(a, b), 1) is b.
Rule skipSequence() {
  const Pattern sequence = op("SequenceConstruct");
  const Pattern position = anyNumber();
  const auto rewrite = [=](Site& site) -> Replacement {
    const std::vector<ValueId>& items = site.node(sequence).inputs;
    const auto index = static_cast<int64_t>(site.number(position));
    if (index < -std::ssize(items) || index >= std::ssize(items)) return refusal("there is no such item");
    return items[index < 0 ? index + items.size() : index];
  };
  return {.title = "Read an item without its sequence",
          .pattern = op("SequenceAt", {sequence, position}),
          .rewrite = rewrite,
          .allowsOtherReaders = true};
}

}  // namespace

Rules chainRules() {
  return {mergeTransposes(), mergeCasts(),      resolveCastLike(), mergeConcats(),
          mergeSlices(),     keepReducedAxes(), skipSequence()};
}

}  // namespace onnxscope::rewrite
