// The original says nothing about sizes that it never ran at. But where no node mixes values along an axis, the edited
// model can be held against itself: a batch must give what its rows give, each at the size that the original took.
#include <algorithm>

#include "core/base/text.h"
#include "core/edit/mixing.h"
#include "core/shapes/size_search.h"
#include "core/tensor/difference.h"
#include "providers/debug/proof/trial.h"

namespace onnxscope {
namespace {

using Outcome = ProofStep::Outcome;

// Symbols freed alike, which grow together since the graph may need them equal.
struct FreedAxis {
  int position = 0;
  int64_t rowSize = 1;
  std::vector<const Symbol*> symbols;
};

std::vector<bool> axesInvolving(const ValueShape& shape, const std::string& symbol) {
  std::vector<bool> axes;
  for (const Dim& dim : *shape.shape) axes.push_back(std::ranges::count(dim.expr.symbols(), symbol) > 0);
  return axes;
}

bool movedInOutputs(const Trial& trial, const std::string& before, const std::string& after) {
  return std::ranges::any_of(trial.edited().mainGraph().outputs, [&](ValueId id) {
    const ValueId former = trial.originalOf(id);
    if (!former || !trial.originalShapes->of(former).isComplete() || !trial.editedShapes->of(id).shape) return false;
    return axesInvolving(trial.originalShapes->of(former), before) != axesInvolving(trial.editedShapes->of(id), after);
  });
}

// The one size at which the original was right, if the symbol is free of it now.
std::optional<int64_t> formerSize(const Trial& trial, const Symbol& symbol) {
  for (const Place& place : symbol.axes) {
    const ValueId input = trial.originalOf(place.value);
    if (!input || !trial.original().isGraphInput(input)) continue;
    const auto& shape = trial.originalShapes->of(input).shape;
    if (!shape || place.index >= std::ssize(*shape)) continue;
    const Expr& size = (*shape)[place.index].expr;
    if (size.constant()) return size.constant();
    const auto former = size.asSymbol();
    if (!former || onlySize(*trial.editedShapes, symbol.identifier)) continue;
    if (const auto only = onlySize(*trial.originalShapes, *former)) return only;
    const bool split = trial.originalShapes->findSymbol(*former)->axes.size() != symbol.axes.size();
    if (!trial.request.editedByHand && !split && movedInOutputs(trial, *former, symbol.identifier)) return 1;
  }
  return std::nullopt;
}

std::vector<FreedAxis> freedAxes(const Trial& trial) {
  std::vector<FreedAxis> freed;
  for (const Symbol& symbol : trial.editedShapes->symbols()) {
    const int64_t size = formerSize(trial, symbol).value_or(0);
    if (size <= 0) continue;
    const int position = symbol.axes.front().index;
    auto alike =
        std::ranges::find_if(freed, [&](auto& axis) { return axis.position == position && axis.rowSize == size; });
    if (alike == freed.end()) alike = freed.insert(alike, {position, size});
    alike->symbols.push_back(&symbol);
  }
  return freed;
}

// One of `parts` equal parts along an axis.
Tensor partOf(const Tensor& tensor, size_t axis, int64_t part, int64_t parts) {
  Dims dims = tensor.dims();
  dims[axis] /= parts;
  const int64_t run = elementCount(Dims(dims.begin() + axis, dims.end())).value();
  const int64_t runs = run == 0 ? 0 : tensor.count() / parts / run;
  if (tensor.type() == ElementType::String) {
    std::vector<std::string> strings;
    for (int64_t i = 0; i < runs; ++i) {
      std::copy_n(tensor.as<std::string>().begin() + (i * parts + part) * run, run, std::back_inserter(strings));
    }
    return Tensor::ofStrings(dims, std::move(strings));
  }
  Tensor result = Tensor::allocate(tensor.type(), dims).value();
  const int64_t bytes = run * elementBytes(tensor.type());
  for (int64_t i = 0; i < runs; ++i) {
    std::copy_n(tensor.bytes().begin() + (i * parts + part) * bytes, bytes, result.mutableBytes().begin() + i * bytes);
  }
  return result;
}

struct Finding {
  Outcome outcome = Outcome::Passed;
  std::string detail;
};

class RowTest {
 public:
  RowTest(const Trial& trial, const FreedAxis& axis) : trial_(trial), axis_(axis), rows_(axis.rowSize > 8 ? 2 : 3) {}

  Result<ProofStep> run() const {
    std::vector<std::string> names;
    NodeId mixer;
    for (const Symbol* symbol : axis_.symbols) {
      names.push_back(symbol->identifier);
      if (!mixer) mixer = nodeMixingAlong(trial_.edited(), *trial_.editedShapes, *symbol);
    }
    // A leading axis is nearly always a batch, whatever the graph seems to do, so it is tried all the same.
    auto finding = !mixer || axis_.position == 0 ? compareWithRows() : Finding{Outcome::Skipped};
    if (!finding) return fail(finding.error());
    if (mixer && finding->outcome != Outcome::Passed) {
      finding = {Outcome::Skipped, fmt::format("{} ({}) may mix values along this axis, so its rows need not be equal",
                                               trial_.edited().displayName(mixer), trial_.edited().node(mixer).opType)};
    }
    const char* verb = finding->outcome == Outcome::Failed ? "does not equal" : "equals";
    return ProofStep{fmt::format("A batch {} its rows along {}", verb, listed(names)), finding->outcome,
                     finding->detail};
  }

 private:
  // Other symbols keep their current sizes, and inputs that have none of these axes their values.
  Result<Feeds> batchFeeds() const {
    FeedPlan plan{
        .given = trial_.currentFeeds.data, .sizes = trial_.currentShapes.sizes, .seed = trial_.request.plan.seed};
    for (const Symbol* symbol : axis_.symbols) {
      plan.sizes[symbol->identifier] = rows_ * axis_.rowSize;
      for (const Place& place : symbol->axes) plan.given.erase(trial_.edited().value(place.value).name);
    }
    return makeFeeds(trial_.edited(), *trial_.editedShapes, plan);
  }

  // Nothing where an input is no tensor or has the axis twice, as a square mask does.
  std::optional<NamedData> rowFeeds(const NamedData& batch, int64_t row) const {
    NamedData feeds = batch;
    std::set<ValueId> cut;
    for (const Symbol* symbol : axis_.symbols) {
      for (const Place& place : symbol->axes) {
        Datum& datum = feeds[trial_.edited().value(place.value).name];
        if (!cut.insert(place.value).second || !datum.isTensor() || place.index >= datum.tensor.rank()) return {};
        datum = partOf(datum.tensor, place.index, row, rows_);
      }
    }
    return feeds;
  }

  Result<Finding> compareWithRows() const {
    const auto feeds = batchFeeds();
    if (!feeds) return Finding{Outcome::Skipped, feeds.error().message};
    const auto batch = trial_.run(trial_.request.edited, feeds->data, trial_.request.config);
    if (!batch) return fail(batch.error());
    const std::string sizes = feedSizesText(feeds->data);
    for (int64_t row = 0; row < rows_; ++row) {
      const auto part = rowFeeds(feeds->data, row);
      if (!part) return Finding{Outcome::Skipped, "An input cannot be cut into rows along it"};
      const auto alone = trial_.run(trial_.request.edited, *part, trial_.request.config);
      if (!alone) return fail(alone.error());
      if (alone->failure) {
        return Finding{Outcome::Skipped,
                       "On generated values one row " + failureText(trial_.edited(), *alone->failure)};
      }
      if (batch->failure) {
        return Finding{Outcome::Failed, fmt::format("One row runs, but for {} it {}", sizes,
                                                    failureText(trial_.edited(), *batch->failure))};
      }
      for (const auto& [name, datum] : alone->outputs) {
        const Finding finding = compareOutput(batch->outputs.at(name), datum, row);
        if (finding.outcome == Outcome::Passed) continue;
        return Finding{finding.outcome, fmt::format("For {}, the output {} {}", sizes, name, finding.detail)};
      }
    }
    return Finding{Outcome::Passed, fmt::format("{} rows run one by one, for {}", rows_, sizes)};
  }

  Finding compareOutput(const Datum& batch, const Datum& alone, int64_t row) const {
    if (!batch.isTensor() || !alone.isTensor()) return {Outcome::Skipped, "is no tensor"};
    const Dims& whole = batch.tensor.dims();
    const Dims& part = alone.tensor.dims();
    const std::string shapes = fmt::format("is {}, and {} for one row", dimsText(whole), dimsText(part));
    const size_t axis = std::ranges::mismatch(whole, part).in2 - part.begin();
    Dims stacked = part;
    if (axis < part.size()) stacked[axis] *= rows_;
    if (stacked != whole) return {Outcome::Skipped, shapes};

    // Rows that share an axis with something else may lie in it in any order, unless they were meant to lead.
    const bool merged = axis < part.size() && part[axis] != axis_.rowSize;
    if (merged && axis_.position == 0 && axis > 0 && part[0] == axis_.rowSize) {
      return {Outcome::Failed, shapes + ": the batch is folded into another axis"};
    }
    const Tensor ofRow = axis < part.size() ? partOf(batch.tensor, axis, row, rows_) : batch.tensor;
    const Difference difference = differenceBetween(alone, ofRow, trial_.tolerance());
    if (difference.agrees()) return {};
    return {merged ? Outcome::Skipped : Outcome::Failed,
            fmt::format("differs from row {} run alone: {}", row, difference.text())};
  }

  const Trial& trial_;
  const FreedAxis& axis_;
  int64_t rows_;
};

}  // namespace

Result<std::vector<ProofStep>> proveRows(const Trial& trial) {
  std::vector<ProofStep> steps;
  for (const FreedAxis& axis : freedAxes(trial)) {
    auto step = RowTest(trial, axis).run();
    if (!step) return fail(step.error());
    steps.push_back(std::move(*step));
  }
  return steps;
}

}  // namespace onnxscope
