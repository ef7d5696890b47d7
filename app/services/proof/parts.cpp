// The original says nothing about sizes that it never ran at. But where no node mixes values along an axis, the edited
// model can be held against itself: a long input must give what its parts give, each at the size that the original
// took.
#include <algorithm>
#include <ranges>

#include "app/services/common/nan.h"
#include "app/services/proof/trial.h"
#include "core/base/text.h"
#include "core/passes/mixing.h"
#include "core/shapes/size_search.h"
#include "providers/api/tensor_parts.h"

namespace onnxscope {
namespace {

using Outcome = ProofStep::Outcome;

// Each test takes several runs, and each symbol a walk over the model.
constexpr size_t mostPartTests = 8;
constexpr size_t mostSymbolsWalked = 16;

// Symbols freed alike, which grow together since the graph may need them equal.
struct FreedAxis {
  int position = 0;
  int64_t partSize = 1;
  std::vector<const Symbol*> symbols;
};

// Finds the one size at which the original was right, for the symbols that are free of it now.
class FormerSizes {
 public:
  explicit FormerSizes(const Trial& trial)
      : trial_(trial), heldBefore_(onlySizes(*trial.originalShapes)), heldAfter_(onlySizes(*trial.editedShapes)) {
    const Sizes sizes = chooseSizes(*trial.editedShapes).value_or(Sizes());
    for (const ValueId id : trial.edited().mainGraph().outputs) {
      const ValueId former = trial.originalOf(id);
      if (!former || !trial.originalShapes->of(former).isComplete() || !trial.editedShapes->of(id).shape) continue;
      const std::vector<Dim>& before = *trial.originalShapes->of(former).shape;
      const std::vector<Dim>& after = *trial.editedShapes->of(id).shape;
      noteAxes(id, before, outputAxesBefore_);
      noteAxes(id, after, outputAxesAfter_);
      const auto isSameSize = [&](const Dim& was, const Dim& is) {
        return was.expr.evaluate(sizes) && was.expr.evaluate(sizes) == is.expr.evaluate(sizes);
      };
      resizesAnOutput_ = resizesAnOutput_ || !std::ranges::equal(before, after, isSameSize);
    }
  }

  std::optional<int64_t> of(const Symbol& symbol) {
    for (const Place& place : symbol.axes) {
      const ValueId input = trial_.originalOf(place.value);
      if (!input || !trial_.original().isGraphInput(input)) continue;
      const auto& shape = trial_.originalShapes->of(input).shape;
      if (!shape || place.index >= std::ssize(*shape)) continue;
      const Expr& size = (*shape)[place.index].expr;
      if (size.constant()) return size.constant();
      const auto former = size.asSymbol();
      if (!former || heldAfter_.contains(symbol.identifier)) continue;
      if (heldBefore_.contains(*former)) return heldBefore_.at(*former);
      if (trial_.request.editedByHand || trial_.originalShapes->findSymbol(*former)->axes.size() != symbol.axes.size())
        continue;
      // A batch that was folded into another axis of an output was right only at 1.
      if (resizesAnOutput_ && outputAxesBefore_[*former] != outputAxesAfter_[symbol.identifier]) return 1;
      break;
    }
    return std::nullopt;
  }

 private:
  using AxesBySymbol = std::map<std::string, std::vector<Place>>;

  static void noteAxes(ValueId output, const std::vector<Dim>& shape, AxesBySymbol& axes) {
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      for (const std::string& symbol : shape[axis].expr.symbols()) axes[symbol].push_back({output, axis});
    }
  }

  const Trial& trial_;
  Sizes heldBefore_;
  Sizes heldAfter_;
  AxesBySymbol outputAxesBefore_;
  AxesBySymbol outputAxesAfter_;
  bool resizesAnOutput_ = false;  // Otherwise its sizes are only written in another way.
};

std::vector<FreedAxis> freedAxes(const Trial& trial) {
  FormerSizes formerSizes(trial);
  std::vector<FreedAxis> freed;
  std::map<std::pair<int, int64_t>, size_t> indices;
  for (const Symbol& symbol : trial.editedShapes->symbols()) {
    const int64_t size = formerSizes.of(symbol).value_or(0);
    if (size <= 0) continue;
    const int position = symbol.axes.front().index;
    const auto [index, isNew] = indices.try_emplace({position, size}, freed.size());
    if (isNew) freed.push_back({position, size});
    freed[index->second].symbols.push_back(&symbol);
  }
  return freed;
}

std::string namesOf(std::span<const FreedAxis> axes) {
  std::vector<std::string> names;
  for (const FreedAxis& axis : axes) {
    for (const Symbol* symbol : axis.symbols) names.push_back(symbol->identifier);
  }
  return listed(names, "and", 3);
}

std::string partsTitle(std::span<const FreedAxis> axes) { return "Gives what its parts give along " + namesOf(axes); }

// One of `parts` equal parts along an axis.
Tensor equalPart(const Tensor& tensor, size_t axis, int64_t part, int64_t parts) {
  const int64_t length = tensor.dims()[axis] / parts;
  return orThrow(partOf(tensor, axis, part * length, length));
}

struct Finding {
  Outcome outcome = Outcome::Passed;
  std::string detail;
};

class PartTest {
 public:
  PartTest(const Trial& trial, const FreedAxis& axis) : trial_(trial), axis_(axis), parts_(axis.partSize > 8 ? 2 : 3) {}

  ProofStep run() const {
    NodeId mixer;
    for (const Symbol* symbol : axis_.symbols | std::views::take(mostSymbolsWalked)) {
      if (!mixer) mixer = nodeMixingAlong(trial_.edited(), *trial_.editedShapes, *symbol);
    }
    // A leading axis is nearly always a batch, whatever the graph seems to do, so it is tried all the same.
    Finding finding = !mixer || axis_.position == 0 ? compareWithParts() : Finding{Outcome::Skipped};
    if (mixer && finding.outcome != Outcome::Passed) {
      finding = {Outcome::Skipped, fmt::format("{} ({}) may mix values along this axis, so the two need not be equal",
                                               trial_.edited().displayName(mixer), trial_.edited().node(mixer).opType)};
    }
    if (finding.outcome != Outcome::Failed) return {partsTitle({&axis_, 1}), finding.outcome, finding.detail};
    return {"Does not give what its parts give along " + namesOf({&axis_, 1}), finding.outcome, finding.detail};
  }

 private:
  // Other symbols keep their current sizes, and inputs that have none of these axes their values.
  Result<Feeds> wholeFeeds() const {
    FeedPlan plan{
        .given = trial_.currentFeeds.data, .sizes = trial_.currentShapes.sizes, .seed = trial_.request.plan.seed};
    for (const Symbol* symbol : axis_.symbols) {
      plan.sizes[symbol->identifier] = parts_ * axis_.partSize;
      for (const Place& place : symbol->axes) plan.given.erase(trial_.edited().value(place.value).name);
    }
    return makeFeeds(trial_.edited(), *trial_.editedShapes, plan);
  }

  // Nothing where an input is no tensor or has the axis twice, as a square mask does.
  std::optional<NamedData> partFeeds(const NamedData& whole, int64_t part) const {
    NamedData feeds = whole;
    std::set<ValueId> cut;
    for (const Symbol* symbol : axis_.symbols) {
      for (const Place& place : symbol->axes) {
        Datum& datum = feeds[trial_.edited().value(place.value).name];
        if (!cut.insert(place.value).second || !datum.isTensor() || place.index >= datum.tensor.rank()) return {};
        datum = equalPart(datum.tensor, place.index, part, parts_);
      }
    }
    return feeds;
  }

  Finding compareWithParts() const {
    const auto feeds = wholeFeeds();
    if (!feeds) return {Outcome::Skipped, feeds.error().message};
    const RunResult whole = trial_.runEdited(feeds->data);
    const std::string sizes = feedSizesText(feeds->data);
    std::optional<Finding> skipped;
    for (int64_t part = 0; part < parts_; ++part) {
      const auto cut = partFeeds(feeds->data, part);
      if (!cut) return {Outcome::Skipped, "An input cannot be cut into parts along it"};
      const RunResult alone = trial_.runEdited(*cut);
      if (alone.failure) {
        return {Outcome::Skipped, "On generated values one part " + failureText(trial_.edited(), *alone.failure)};
      }
      if (whole.failure) {
        return {Outcome::Failed,
                fmt::format("One part runs, but for {} it {}", sizes, failureText(trial_.edited(), *whole.failure))};
      }
      for (const auto& [name, datum] : alone.outputs) {
        Finding finding = compareOutput(whole.outputs.at(name), datum, part);
        finding.detail = fmt::format("For {}, the output {} {}", sizes, name, finding.detail);
        if (finding.outcome == Outcome::Failed) return finding;
        if (finding.outcome == Outcome::Skipped && !skipped) skipped = finding;
      }
    }
    if (skipped) return *skipped;
    if (areAllNan(whole.outputs)) return {Outcome::Skipped, "It gives only NaN, for " + sizes};
    return {Outcome::Passed, fmt::format("{} parts run one by one, for {}", parts_, sizes)};
  }

  Finding compareOutput(const Datum& whole, const Datum& alone, int64_t part) const {
    if (!whole.isTensor() || !alone.isTensor()) return {Outcome::Skipped, "is no tensor"};
    const Dims& wholeDims = whole.tensor.dims();
    const Dims& partDims = alone.tensor.dims();
    const std::string shapes = fmt::format("is {}, and {} for one part", dimsText(wholeDims), dimsText(partDims));
    const size_t axis = std::ranges::mismatch(wholeDims, partDims).in2 - partDims.begin();
    Dims stacked = partDims;
    if (axis < partDims.size()) stacked[axis] *= parts_;
    if (stacked != wholeDims) return {Outcome::Skipped, shapes};

    // Parts that share an axis with something else may lie in it in any order, unless they were meant to lead.
    const bool merged = axis < partDims.size() && partDims[axis] != axis_.partSize;
    if (merged && axis_.position == 0 && axis > 0 && partDims[0] == axis_.partSize) {
      return {Outcome::Failed, shapes + ": the batch is folded into another axis"};
    }
    const Tensor ofPart = axis < partDims.size() ? equalPart(whole.tensor, axis, part, parts_) : whole.tensor;
    const Difference difference = differenceBetween(alone, ofPart, tolerance_);
    if (difference.agrees()) return {};
    return {merged ? Outcome::Skipped : Outcome::Failed,
            fmt::format("differs from part {} run alone: {}", part, difference.text())};
  }

  const Trial& trial_;
  const FreedAxis& axis_;
  int64_t parts_;
  double tolerance_ = trial_.tolerance();
};

}  // namespace

std::vector<ProofStep> proveFreedAxes(const Trial& trial) {
  std::vector<FreedAxis> freed = freedAxes(trial);
  const auto tested = std::span(freed).first(std::min(freed.size(), mostPartTests));
  std::vector<ProofStep> steps;
  for (const FreedAxis& axis : tested) steps.push_back(PartTest(trial, axis).run());
  if (const auto rest = std::span(freed).subspan(tested.size()); !rest.empty())
    steps.push_back({partsTitle(rest), Outcome::Skipped, fmt::format("Only {} axes are tried", mostPartTests)});

  // A model can agree with its own parts and still be wrong, as when every token gets position 0.
  for (FreedAxis& axis : freed) {
    std::erase_if(axis.symbols, [&](const Symbol* symbol) {
      const auto fed = Expr::symbol(symbol->identifier).evaluate(trial.currentShapes.sizes);
      return !trial.request.expected.empty() && fed != axis.partSize;
    });
  }
  std::erase_if(freed, [](const FreedAxis& axis) { return axis.symbols.empty(); });
  if (!freed.empty()) {
    steps.push_back({"Gives your program's outputs at other sizes of " + namesOf(freed), Outcome::Skipped,
                     "The original shows them for one size only"});
  }
  return steps;
}

}  // namespace onnxscope
