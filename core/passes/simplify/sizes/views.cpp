#include "core/passes/simplify/sizes/views.h"

#include <algorithm>

#include "core/ops/ops.h"
#include "core/rewrite/queries.h"

namespace onnxscope::rewrite {
namespace {

using Axes = std::vector<Expr>;

constexpr std::string_view mergeTitle = "Merge a chain of Reshapes and other views";
constexpr std::string_view targetTitle = "Write a target shape with fewer computed sizes";
constexpr size_t longestChain = 8;
constexpr size_t mostReadersOfLink = 16;

// The positions in `more` of the axes of size 1 that it has besides those of `fewer`.
std::optional<Dims> extraUnitAxes(const Axes& fewer, const Axes& more) {
  Dims extra;
  size_t next = 0;
  for (size_t axis = 0; axis < more.size(); ++axis) {
    if (next < fewer.size() && areEqual(fewer[next], more[axis])) {
      ++next;
    } else if (more[axis] == 1) {
      extra.push_back(static_cast<int64_t>(axis));
    } else {
      return std::nullopt;
    }
  }
  if (next < fewer.size() || extra.empty()) return std::nullopt;
  return extra;
}

// A target that gives `to` at every size. A 0 copies an axis, so a computed size must never come to 0, and a -1 is
// ambiguous beside an axis that may be empty.
std::optional<SizeList> reshapeTarget(const Axes& from, const Axes& to, const SizeWriter& writer) {
  SizeList target{to};
  std::vector<size_t> mayBeEmpty;
  std::vector<size_t> computed;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis].constant() > 0) continue;
    if (!to[axis].isKnown() || !writer.isPositive(to[axis])) mayBeEmpty.push_back(axis);
    if (axis < from.size() && areEqual(from[axis], to[axis])) {
      target.sizes[axis] = 0;
    } else {
      computed.push_back(axis);
    }
  }
  const auto costOfAxis = [&](size_t axis) { return writer.costOf(SizeList{{to[axis]}}).value_or(INT32_MAX); };
  const auto risky = std::ranges::find_first_of(computed, mayBeEmpty);
  if (risky != computed.end()) {
    if (mayBeEmpty.size() > 1) return std::nullopt;
    target.sizes[*risky] = -1;
  } else if (mayBeEmpty.empty() && !computed.empty()) {
    target.sizes[*std::ranges::max_element(computed, {}, costOfAxis)] = -1;
  }
  return target;
}

// The view's input, and then that of each view before it which would go if its readers read past it.
std::vector<ValueId> sourcesOf(const Rewriter& rewriter, const Node& view) {
  const auto needsNoElements = [&](const Use& use) {
    const Node& reader = rewriter.node(use.node);
    return (use.slot == 0 && isView(rewriter, reader)) || ops::has(reader, ops::ReadsOnlyShape);
  };
  std::vector<ValueId> sources{view.input(0)};
  while (sources.size() < longestChain) {
    const ValueId link = sources.back();
    const Node* earlier = rewriter.producer(link);
    const std::span<const Use> readers = rewriter.uses(link);
    if (!earlier || !isView(rewriter, *earlier) || rewriter.isOutput(link) || readers.size() > mostReadersOfLink ||
        !std::ranges::all_of(readers, needsNoElements))
      break;
    sources.push_back(earlier->input(0));
  }
  return sources;
}

class ViewSearch {
 public:
  ViewSearch(Rewriter& rewriter, SizeWriter& writer, const Node& view, Axes output)
      : rewriter_(rewriter),
        writer_(writer),
        view_(view),
        output_(std::move(output)),
        sources_(sourcesOf(rewriter, view)),
        hasComputedTarget_(view.is("Reshape") && view.input(1) && !rewriter.constant(view.input(1))) {}

  // The earliest source is the best, but a constant target is better still.
  std::optional<ViewRewrite> run() {
    for (const bool allowsComputing : {false, true}) {
      for (size_t skipped = sources_.size(); skipped-- > 0;) {
        if ((skipped == 0 || allowsComputing) && !hasComputedTarget_) continue;
        const ValueId result = allowsComputing ? withComputedTarget(skipped) : withoutComputing(skipped);
        if (result) return ViewRewrite{result, skipped > 0 ? mergeTitle : targetTitle};
      }
    }
    return std::nullopt;
  }

 private:
  NodeBuilder builderSkipping(size_t skipped) {
    NodeBuilder builder(rewriter_, view_);
    for (size_t i = 0; i < skipped; ++i) builder.addOrigins({&rewriter_.producer(sources_[i])->id, 1});
    return builder;
  }

  std::optional<SizeList> targetFrom(ValueId source) const {
    return reshapeTarget(axesOf(rewriter_, source).value_or(Axes()), output_, writer_);
  }

  ValueId withoutComputing(size_t skipped) {
    const ValueId source = sources_[skipped];
    if (haveSameShape(rewriter_, source, view_.output(0))) return source;
    NodeBuilder builder = builderSkipping(skipped);
    if (const std::optional<Axes> input = axesOf(rewriter_, source)) {
      if (const auto added = extraUnitAxes(*input, output_))
        return builder.addWithList("Unsqueeze", source, "axes", *added);
      if (const auto dropped = extraUnitAxes(output_, *input))
        return builder.addWithList("Squeeze", source, "axes", *dropped);
    }
    const std::optional<SizeList> target = targetFrom(source);
    if (!target || !target->isConstant()) return {};
    return builder.add("Reshape", {source, writer_.write(*target, view_)});
  }

  ValueId withComputedTarget(size_t skipped) {
    const std::optional<SizeList> target = targetFrom(sources_[skipped]);
    const std::optional<SizeWriter::Cost> cost = target ? writer_.costOf(*target) : std::nullopt;
    const auto saved = static_cast<SizeWriter::Cost>(skipped) * SizeWriter::costOfNode;
    if (!cost || *cost - saved >= writer_.costOf(view_.input(1))) return {};
    return builderSkipping(skipped).add("Reshape", {sources_[skipped], writer_.write(*target, view_)});
  }

  Rewriter& rewriter_;
  SizeWriter& writer_;
  const Node& view_;
  Axes output_;
  std::vector<ValueId> sources_;
  bool hasComputedTarget_;
};

}  // namespace

bool isView(const Rewriter& rewriter, const Node& node) {
  if (!node.input(0) || !node.output(0)) return false;
  if (ops::isAnyOf(node, {"Reshape", "Flatten", "Squeeze", "Unsqueeze"})) return true;
  // So is a Transpose that moves only axes of size 1.
  std::optional<Dims> order = node.is("Transpose") ? node.intsAttribute("perm") : std::nullopt;
  const std::optional<Axes> axes = order ? axesOf(rewriter, node.input(0)) : std::nullopt;
  if (!axes || axes->size() != order->size()) return false;
  if (std::ranges::any_of(*order, [&](int64_t axis) { return axis < 0 || axis >= std::ssize(*axes); })) return false;
  std::erase_if(*order, [&](int64_t axis) { return (*axes)[axis] == 1; });
  return std::ranges::is_sorted(*order);
}

std::optional<ViewRewrite> simplerView(Rewriter& rewriter, SizeWriter& writer, const Node& view) {
  std::optional<Axes> output = axesOf(rewriter, view.output(0));
  if (!output) return std::nullopt;
  return ViewSearch(rewriter, writer, view, std::move(*output)).run();
}

std::optional<ViewRewrite> simplerExpand(Rewriter& rewriter, SizeWriter& writer, const Node& expand) {
  const std::optional<Axes> input = axesOf(rewriter, expand.input(0));
  const std::optional<Axes> output = axesOf(rewriter, expand.output(0));
  std::optional<SizeList> target = computedSizesIn(rewriter, expand.input(1));
  if (!input || !output || !target || target->isScalar) return std::nullopt;
  const size_t shared = std::min({input->size(), output->size(), target->sizes.size()});
  for (size_t back = 1; back <= shared; ++back)
    if (areEqual(*(input->end() - back), *(output->end() - back))) *(target->sizes.end() - back) = 1;
  const std::optional<SizeWriter::Cost> cost = writer.costOf(*target);
  if (!cost || (!target->isConstant() && *cost >= writer.costOf(expand.input(1)))) return std::nullopt;
  return ViewRewrite{NodeBuilder(rewriter, expand).add("Expand", {expand.input(0), writer.write(*target, expand)}),
                     targetTitle};
}

}  // namespace onnxscope::rewrite
