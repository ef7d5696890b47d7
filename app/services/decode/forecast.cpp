// forecastOf() of stages.h. The requirements say which steps to look at, and inference on a step's sizes confirms it.

#include <algorithm>

#include "app/services/decode/stages.h"
#include "core/base/guarded.h"
#include "core/feeds/adaptations.h"
#include "core/feeds/generation/input_use.h"
#include "core/feeds/input_type.h"
#include "core/shapes/infer.h"

namespace onnxscope::decoding {
namespace {

// The greatest of the indices, looking back through what only repeats or reshapes them.
std::optional<int64_t> greatestIndexIn(const Model& model, const Shapes& shapes, ValueId indices) {
  while (indices && !shapes.of(indices).elements && model.producer(indices)) {
    const Node& node = model.node(model.producer(indices));
    if (!node.is("Expand") && !node.is("Reshape") && !node.is("Unsqueeze") && !node.is("Identity")) return {};
    indices = node.input(0);
  }
  if (!indices || !shapes.of(indices).elements) return {};
  std::optional<int64_t> greatest;
  for (const Dim& index : *shapes.of(indices).elements) greatest = std::max(greatest, index.expr.constant());
  return greatest;
}

// A cache of fixed size is written at the tokens' positions, and inference does not hold those against its size.
std::optional<Forecast> writePastTheEnd(const Model& model, const Shapes& shapes, int64_t step) {
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (!node.is("ScatterElements") || node.graph != model.mainGraph().id || !node.input(0)) continue;
    const Dims dims = shapes.of(node.input(0)).dims().value_or(Dims());
    const std::optional<int64_t> given = node.intAttribute("axis");
    const int64_t axis = given.value_or(0) + (given.value_or(0) < 0 ? std::ssize(dims) : 0);
    if (axis < 0 || axis >= std::ssize(dims)) continue;
    const std::optional<int64_t> index = greatestIndexIn(model, shapes, node.input(1));
    if (index < dims[axis]) continue;
    return Forecast{step, id,
                    fmt::format("index {} is out of range: axis {} of {} has {} entries", *index, axis,
                                model.value(node.input(0)).name, dims[axis])};
  }
  return {};
}

class Forecaster {
 public:
  Forecaster(const Model& model, const Shapes& symbolic, const Loop& loop, const NamedData& first,
             const Progress& progress)
      : model_(model), symbolic_(symbolic), loop_(loop), progress_(progress) {
    feeds_[0] = first;
  }

  std::optional<Forecast> forecast(int64_t steps) {
    for (int64_t step = 1; step <= lastExact; ++step) {
      if (const auto failure = at(step).failure) return failure;
      if (step < lastExact && !addFeedsAfter(step)) return {};
    }
    std::set<int64_t> suspects = suspectSteps();
    suspects.insert(steps);
    constexpr int mostTried = 6;
    const auto fails = [this](int64_t step) { return at(step).failure.has_value(); };
    int tried = 0;
    for (int64_t passing = lastExact; const int64_t suspect : suspects) {
      if (suspect <= lastExact || (++tried > mostTried && suspect != steps)) continue;
      if (!fails(suspect)) {
        passing = suspect;
        continue;
      }
      const int64_t step = fails(suspect - 1) ? firstFailingBetween(passing, suspect - 1, fails) : suspect;
      return growsAsAssumed(step) ? at(step).failure : std::nullopt;
    }
    return {};
  }

 private:
  // The feeds of these steps are worked out one by one. From there on, every size and position changes as it last did.
  static constexpr int64_t lastExact = 3;
  static constexpr int64_t mostElementsInferred = 16;
  static constexpr int64_t mostPositionsInferred = 1 << 20;

  struct Inferred {
    ShapesPtr shapes;
    std::optional<Forecast> failure;
  };

  static Tensor shapeOnly(ElementType type, Dims dims) { return Tensor::wrap(type, std::move(dims), nullptr); }

  // False if a cache's next shape is unknown.
  bool addFeedsAfter(int64_t step) {
    NamedData feeds = feeds_[step - 1];
    NamedData outputs;
    Loop replacing = loop_;  // These caches have no elements to append to.
    for (auto& [name, binding] : replacing.inputs) {
      if (!binding.isCache()) continue;
      if (!feeds.contains(name) || !feeds.at(name).isTensor()) return false;
      const Tensor& cache = feeds.at(name).tensor;
      std::optional<Dims> dims = at(step).shapes->of(model_.findValue(binding.source)).dims();
      if (!dims && binding.role == Role::CacheOnce && cache.count() == 0 && step == 1) return false;
      if (std::exchange(binding.appends, false) || !dims) {
        dims = cache.dims();
        const bool grows =
            binding.role == Role::Cache && binding.axis != Binding::noAxis && binding.axis < cache.rank();
        if (grows) (*dims)[binding.axis] += tokenCount(loop_, feeds);
      }
      outputs[binding.source] = shapeOnly(cache.type(), *dims);
    }
    const StepTokens anyTokens(loop_.choosesTokens() ? rowCount(loop_, feeds) : 0);
    if (!advance(replacing, feeds, outputs, anyTokens)) return false;
    feeds_[step] = std::move(feeds);
    return true;
  }

  // Those of a model with no cache, which is fed all of them at each step.
  static std::optional<Tensor> longerPositions(const Tensor& fed, const Binding& binding, int64_t added) {
    if (fed.count() * added > mostPositionsInferred * fed.dims().at(binding.axis)) return {};
    const Loop loop{.inputs = {{"positions", binding}}};
    const std::vector<StepTokens> steps(added);
    return orThrow(withTokensAppended(loop, {{"positions", fed}}, steps)).at("positions").tensor;
  }

  InputFact factAt(const std::string& name, int64_t step) const {
    const Tensor& fed = feeds_[std::min(step, lastExact) - 1].at(name).tensor;
    const auto binding = loop_.inputs.find(name);
    const Role role = binding == loop_.inputs.end() ? Role::Fixed : binding->second.role;
    const bool isKnown = role != Role::Tokens && role != Role::Cache && role != Role::CacheOnce && role != Role::Stream;
    InputFact fact{fed.dims()};
    if (isKnown && fed.count() <= (role == Role::Positions ? mostPositionsInferred : mostElementsInferred))
      fact.data = fed;
    if (step <= lastExact) return fact;

    const Tensor& before = feeds_[lastExact - 2].at(name).tensor;
    for (int axis = 0; axis < std::min(fed.rank(), before.rank()); ++axis)
      fact.dims[axis] += std::max<int64_t>(fed.dims()[axis] - before.dims()[axis], 0) * (step - lastExact);
    if (role == Role::Positions && fact.dims != fed.dims()) {
      fact.data = longerPositions(fed, binding->second, step - lastExact);
      return fact;
    }
    if (fact.dims != fed.dims() || role == Role::Mask) fact.data.reset();
    if (fact.data && (role == Role::Positions || role == Role::PastLength || role == Role::TotalLength)) {
      std::vector<int64_t> values = fed.integers();
      for (int64_t& value : values) value += step - lastExact;
      fact.data = orThrow(Tensor::of(fed.dims(), values).cast(fed.type()));
    }
    return fact;
  }

  std::map<ValueId, InputFact> factsAt(int64_t step) const {
    std::map<ValueId, InputFact> facts;
    for (const auto& [name, datum] : feeds_[0]) {
      if (const ValueId input = findInput(model_, name); input && datum.isTensor()) facts[input] = factAt(name, step);
    }
    return facts;
  }

  const Inferred& at(int64_t step) {
    if (const auto known = inferred_.find(step); known != inferred_.end()) return known->second;
    const std::map<ValueId, InputFact> facts = factsAt(step);
    Inferred& inferred = inferred_[step] = {orThrow(inferShapes(model_, {.inputs = facts}, progress_))};
    for (const auto& [input, fact] : facts) {
      const ElementType type = feeds_[0].at(model_.value(input).name).tensor.type();
      const std::string misfit = misfitText(model_, input, shapeOnly(type, fact.dims));
      if (!misfit.empty() && !inferred.failure) inferred.failure = {.step = step, .reason = misfit};
    }
    for (const Conflict& conflict : inferred.shapes->conflicts()) {
      if (conflict.certain && !inferred.failure) inferred.failure = {step, conflict.node, conflict.message};
    }
    if (!inferred.failure) inferred.failure = writePastTheEnd(model_, *inferred.shapes, step);
    return inferred;
  }

  // A cache with a sliding window stops growing.
  bool growsAsAssumed(int64_t step) {
    return std::ranges::all_of(loop_.inputs, [&](const auto& input) {
      if (input.second.role != Role::Cache || input.second.appends) return true;
      const std::optional<Dims> dims = at(step - 1).shapes->of(model_.findValue(input.second.source)).dims();
      return !dims || *dims == factAt(input.first, step).dims;
    });
  }

  Sizes sizesAt(int64_t step) const {
    FeedPlan plan;
    for (const auto& [input, fact] : factsAt(step)) plan.shapes[model_.value(input).name] = fact.dims;
    return planShapes(model_, symbolic_, plan).sizes;
  }

  // Those at which a requirement is first broken, or a position first lies past its table.
  std::set<int64_t> suspectSteps() const {
    const Sizes base = sizesAt(lastExact);
    const Sizes next = sizesAt(lastExact + 1);
    std::set<int64_t> suspects;
    for (const auto requirements : {symbolic_.requirements(), symbolic_.branchRequirements()}) {
      for (const Requirement& requirement : requirements) {
        const auto isBroken = [&](int64_t step) {
          Sizes sizes = base;
          for (auto& [symbol, size] : sizes) size += (next.at(symbol) - size) * (step - lastExact);
          return requirement.condition.evaluate(sizes) == Truth::No;
        };
        constexpr int64_t lastSingly = 16;
        for (int64_t passing = lastExact; passing < DecodeRequest::mostSteps;) {
          const int64_t step = passing < lastSingly ? passing + 1 : passing * 2;
          if (isBroken(step)) {
            suspects.insert(firstFailingBetween(passing, step, isBroken));
            break;
          }
          passing = step;
        }
      }
    }
    for (const auto& [name, binding] : loop_.inputs) {
      if (binding.role != Role::Positions || !feeds_.back().contains(name)) continue;
      const std::vector<int64_t> positions = feeds_.back().at(name).tensor.integers();
      const std::optional<double> end = useOf(model_, symbolic_, base, findInput(model_, name)).indexEnd;
      if (end && *end < DecodeRequest::mostSteps && !positions.empty())
        suspects.insert(lastExact + static_cast<int64_t>(*end) - std::ranges::max(positions));
    }
    return suspects;
  }

  const Model& model_;
  const Shapes& symbolic_;
  const Loop& loop_;
  const Progress& progress_;
  std::array<NamedData, lastExact> feeds_;  // The caches after the first step have no elements.
  std::map<int64_t, Inferred> inferred_;
};

}  // namespace

std::optional<Forecast> forecastOf(const Model& model, const Shapes& symbolic, const Loop& loop, const NamedData& first,
                                   int64_t steps, const Progress& progress) {
  return Forecaster(model, symbolic, loop, first, progress).forecast(steps);
}

}  // namespace onnxscope::decoding
