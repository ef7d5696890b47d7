#include <algorithm>

#include "core/base/guarded.h"
#include "core/model/weight_data.h"
#include "core/ops/ops.h"
#include "core/passes/simplify/rules.h"

// Rules that do now what the runtime would do on every run.
namespace onnxscope::rewrite {
namespace {

constexpr std::string_view foldingTitle = "Fold constants";
// A result that is at most this much larger than what it replaces is hardly larger than a node.
constexpr int64_t negligibleBytes = 256;

// Sizes that pass through floats are left to the evaluator, which rounds as a runtime does.
std::optional<Tensor> knownTensor(const ValueShape& shape) {
  using enum ElementType;
  const bool isExact = shape.element == Int64 || shape.element == Int32 || shape.element == Bool;
  if (shape.kind != ValueKind::Tensor || !isExact) return std::nullopt;
  const std::optional<Dims> numbers = knownIntegers(shape);
  if (!numbers || !shape.dims()) return std::nullopt;
  return Tensor::of(*shape.dims(), *numbers).cast(shape.element).value();
}

void replaceByConstant(Site& site, ValueId output, WeightPtr weight) {
  Rewriter& rewriter = site.rewriter;
  rewriter.replace(output, rewriter.addConstant(site.root.graph, "folded", std::move(weight)));
  rewriter.prune(output);
}

bool onlyNamesAnOutput(const Site& site) {
  return site.root.is("Identity") && site.rewriter.isOutput(site.root.output(0));
}

// One node on constant inputs, which can be computed at any time and on any thread.
struct Computation {
  Evaluator evaluate;
  Node node;
  int64_t opset = 0;
  std::vector<WeightPtr> inputs;

  Result<std::vector<Datum>> run() const {
    return guarded([&] {
      std::vector<Datum> data;
      for (const WeightPtr& input : inputs) data.push_back(input ? Datum(orThrow(input->read())) : Datum());
      return orThrow(evaluate(node, opset, data));
    });
  }
};

int64_t bytesFreedWithout(const Site& site) {
  int64_t bytes = 0;
  for (const ValueId input : site.root.inputs)
    if (site.rewriter.uses(input).size() == 1 && !site.rewriter.isOutput(input))
      bytes += site.rewriter.constant(input)->byteSize();
  return bytes;
}

std::optional<int64_t> foreseenBytes(const Site& site) {
  int64_t bytes = 0;
  for (const ValueId output : site.root.outputs) {
    if (!output) continue;
    const ValueShape& shape = site.rewriter.shape(output);
    const std::optional<int64_t> count = shape.dims() ? elementCount(*shape.dims()) : std::nullopt;
    if (!count) return std::nullopt;
    bytes += std::min(*count, int64_t{1} << 40) * bitWidth(shape.element) / 8;
  }
  return bytes;
}

bool mayRound(const Site& site) {
  const auto isFloat = [&](ValueId input) { return input && isFloating(site.rewriter.constant(input)->type()); };
  const bool onlyCopies = ops::has(site.root, ops::View | ops::Rearranges | ops::Copies) ||
                          ops::isAnyOf(site.root, {"Concat", "Gather", "Where"});
  return !onlyCopies && std::ranges::any_of(site.root.inputs, isFloat);
}

Replacement fold(Site& site, const SimplifyOptions& options, FoldingBudget& budget) {
  const Node node = site.root;
  const Rewriter& rewriter = site.rewriter;
  const auto isConstant = [&](ValueId input) { return !input || rewriter.constant(input); };
  if (!std::ranges::all_of(node.inputs, isConstant)) return refusal("an input is not constant");
  if (!node.domain.empty() || node.is("Constant") || !node.subgraphs().empty() || onlyNamesAnOutput(site) ||
      rewriter.base().functionOf(node))
    return refusal("it is no plain computation");
  if (ops::isRandom(rewriter.base(), node)) return refusal("it is random");
  if (!options.mayRoundDifferently && mayRound(site)) return refusal("the runtime may round it otherwise");
  if (ops::has(node, ops::Quantizes)) return refusal("runtimes look for it to run its readers in integers");

  const int64_t allowed = bytesFreedWithout(site) + std::max(budget.fileBytes, negligibleBytes);
  const std::optional<int64_t> foreseen = foreseenBytes(site);
  if (foreseen ? *foreseen > allowed : ops::has(node, ops::Grows)) return refusal("the file might grow too much");

  const auto computation = std::make_shared<Computation>(Computation{options.evaluate, node, site.opset()});
  for (const ValueId input : node.inputs) computation->inputs.push_back(rewriter.constant(input));
  const Result<std::vector<Datum>> results = computation->run();
  if (!results || results->size() < node.outputs.size()) return refusal("it cannot be computed");
  int64_t bytes = 0;
  for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
    if (!node.outputs[slot]) continue;
    if (!(*results)[slot].isTensor()) return refusal("it gives no tensor");
    bytes += Weight::of((*results)[slot].tensor)->byteSize();
  }
  if (bytes > allowed) return refusal("the file might grow too much");

  budget.fileBytes -= bytes - bytesFreedWithout(site);
  const bool isHeld = bytes <= std::max<int64_t>(budget.memoryBytes, 64 << 10);
  if (isHeld) budget.memoryBytes -= bytes;
  for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
    if (!rewriter.isRead(node.outputs[slot])) continue;
    const Tensor& tensor = (*results)[slot].tensor;
    const auto computeAgain = [computation, slot] {
      return computation->run().map([slot](const std::vector<Datum>& outputs) { return outputs[slot].tensor; });
    };
    replaceByConstant(site, node.outputs[slot],
                      isHeld || tensor.type() == ElementType::String
                          ? Weight::of(tensor)
                          : derivedWeight(tensor.type(), tensor.dims(), computeAgain));
  }
  return rewired;
}

}  // namespace

Rule foldKnownSizes() {
  return {foldingTitle, any(), [](Site& site) -> Replacement {
            const ValueId output = site.root.output(0);
            std::optional<Tensor> known = knownTensor(site.rewriter.shape(output));
            if (!known) return refusal("its values are not known");
            if (site.root.is("Constant") || onlyNamesAnOutput(site) || !site.rewriter.isRead(output))
              return refusal("nothing would be gained");
            replaceByConstant(site, output, Weight::of(std::move(*known)));
            return rewired;
          }};
}

Rule foldConstants(const SimplifyOptions& options, FoldingBudget& budget) {
  return {foldingTitle, any(), [&options, &budget](Site& site) { return fold(site, options, budget); }};
}

Rule foldDecidedIf() {
  const Pattern condition = anyConstant();
  return {"Replace an If by the branch that always runs", op("If", {condition}), [=](Site& site) -> Replacement {
            const std::optional<Tensor> flag = smallConstant(site.rewriter, site[condition]);
            if (!flag || flag->count() != 1 || flag->type() != ElementType::Bool) return refusal("it is malformed");
            const GraphId branch = site.root.graphAttribute(flag->integer(0) ? "then_branch" : "else_branch");
            if (!branch || site.rewriter.base().graph(branch).outputs.size() != site.root.outputs.size() ||
                !site.rewriter.base().graph(branch).inputs.empty())
              return refusal("it is malformed");
            site.rewriter.inlineBranch(site.root.id, branch);
            return rewired;
          }};
}

}  // namespace onnxscope::rewrite
