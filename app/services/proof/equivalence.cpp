#include "app/services/proof/equivalence.h"

#include <algorithm>

#include "app/services/proof/trial.h"
#include "core/base/text.h"
#include "core/model/weight_data.h"
#include "core/ops/ops.h"
#include "core/shapes/infer.h"
#include "core/shapes/size_search.h"
#include "core/shapes/usual_sizes.h"
#include "providers/api/capabilities.h"

namespace onnxscope {
namespace {

// Two processes hold the weights twice.
constexpr int64_t mostBytesSideBySide = int64_t{1} << 30;
constexpr size_t leastNodesToStep = 2000;
// Each pass reads all the weights.
constexpr int64_t mostBytesToStep = 256 << 20;
constexpr int64_t mostBytesOnOneThread = 16 << 20;
// The two graphs round differently in every layer, and thirty layers add that up to just past the usual tolerance.
constexpr double roundingMargin = 5;
constexpr size_t mostSymbolsVaried = 6;

// Those that the user did not size by naming others, as "past + sequence" does.
std::vector<std::string> freeSymbols(const Shapes& shapes) {
  std::vector<std::string> symbols;
  for (const Symbol& symbol : shapes.symbols())
    if (!symbol.axes.empty() && !statedSize(symbol, shapes).isKnown()) symbols.push_back(symbol.identifier);
  symbols.resize(std::min(symbols.size(), mostSymbolsVaried));
  return symbols;
}

// Moves as many symbols to the wished size as the requirements allow.
Sizes asNearAsAllowed(const Shapes& shapes, const std::function<int64_t(const std::string&)>& wish) {
  Sizes sizes;
  for (const std::string& symbol : freeSymbols(shapes)) {
    sizes[symbol] = wish(symbol);
    if (!chooseSizes(shapes, sizes)) sizes.erase(symbol);
  }
  return sizes;
}

// The current feeds, then larger sizes, sizes of 1, and each axis that may be empty, as a cache is at first.
std::vector<NamedData> feedsAtSeveralSizes(const Model& model, const Shapes& shapes, const FeedPlan& current) {
  const Sizes usual = planShapes(model, shapes, {}).sizes;
  std::vector<Sizes> wishes{
      {},
      asNearAsAllowed(shapes, [&](const std::string& symbol) { return 2 * usual.at(symbol) + 1; }),
      asNearAsAllowed(shapes, [](const std::string&) { return 1; })};
  for (const std::string& symbol : freeSymbols(shapes))
    if (chooseSizes(shapes, {{symbol, 0}})) wishes.push_back({{symbol, 0}});

  std::vector<NamedData> sets{orThrow(makeFeeds(model, shapes, current)).data};
  std::vector<Sizes> tried{planShapes(model, shapes, current).sizes};
  for (const Sizes& wish : wishes) {
    const FeedPlan plan{.sizes = wish, .seed = current.seed + sets.size()};
    const Sizes sizes = planShapes(model, shapes, plan).sizes;
    if (std::ranges::count(tried, sizes) > 0) continue;
    tried.push_back(sizes);
    if (Result<Feeds> feeds = makeFeeds(model, shapes, plan)) sets.push_back(std::move(feeds->data));
  }
  return sets;
}

std::vector<RunResult> runOnEach(const Experiment& experiment, const ModelPtr& model,
                                 const std::vector<NamedData>& sets, const ProviderConfig& config) {
  std::vector<RunResult> results;
  for (const NamedData& feeds : sets) {
    const bool wasRefused =
        !results.empty() && results.back().failure && results.back().failure->stage == RunFailure::Stage::Load;
    results.push_back(wasRefused ? results.back() : experiment.run(model, feeds, config));
  }
  return results;
}

RunResult stepThrough(const Experiment& experiment, const ModelPtr& model, const NamedData& feeds,
                      const ProviderConfig& config) {
  const std::unique_ptr<Stepper> stepper = experiment.step(model, feeds, config);
  if (stepper->state().reason != StepState::Reason::Finished)
    return {.failure = stepper->state().failure.value_or(RunFailure{.message = "it cannot be stepped"})};
  return {.outputs = orThrow(stepper->outputs(experiment.quiet()))};
}

// With no optimiser. ONNX Runtime then takes quadratic time to plan its memory, so a large graph is stepped instead.
std::vector<RunResult> runAsWritten(const Experiment& experiment, const ModelPtr& model,
                                    const std::vector<NamedData>& sets, ProviderConfig config) {
  if (!capabilitiesOf(config).hasOptimizer) return runOnEach(experiment, model, sets, config);
  if (model->allNodes().size() >= leastNodesToStep && weightBytes(*model) <= mostBytesToStep) {
    std::vector<RunResult> results;
    for (const NamedData& feeds : sets) results.push_back(stepThrough(experiment, model, feeds, config));
    if (!results.front().failure) return results;
  }
  config.optimization = Optimization::None;
  // The edited model runs meanwhile, and idle threads would spin.
  if (weightBytes(*model) <= mostBytesOnOneThread) config.threads = 1;
  return runOnEach(experiment, model, sets, config);
}

// "batch = 2, past = 0".
std::string symbolSizesText(const Trial& trial, const NamedData& feeds) {
  std::vector<std::string> parts;
  for (const Symbol& symbol : trial.originalShapes->symbols()) {
    const auto fed = symbol.axes.empty() ? feeds.end() : feeds.find(trial.original().value(symbol.axes[0].value).name);
    if (fed != feeds.end() && symbol.axes[0].index < fed->second.tensor.rank())
      parts.push_back(fmt::format("{} = {}", symbol.identifier, fed->second.tensor.dims()[symbol.axes[0].index]));
  }
  return parts.empty() ? feedSizesText(feeds) : listed(parts, "and", mostSymbolsVaried);
}

double toleranceFor(const Trial& trial, std::string_view output) {
  const double usual = trial.tolerance(output);
  return usual == toleranceOf(ElementType::Float32) ? roundingMargin * usual : usual;
}

ProofStep judgeOutputs(const Trial& trial, const std::vector<NamedData>& sets, const std::vector<RunResult>& before,
                       const std::vector<RunResult>& after) {
  using enum ProofStep::Outcome;
  const std::string title = "Gives the original's outputs";
  const std::string failedTitle = "Gives other outputs than the original";
  const Model& original = trial.original();
  const bool isRandom = std::ranges::any_of(original.mainGraph().nodes,
                                            [&](NodeId id) { return ops::isRandom(original, original.node(id)); });
  std::vector<std::string> agreed;
  double gap = 0;
  for (size_t i = 0; i < sets.size(); ++i) {
    if (before[i].failure) continue;
    const std::string sizes = symbolSizesText(trial, sets[i]);
    if (after[i].failure) {
      return {
          failedTitle, Failed,
          fmt::format("The original runs for {}, but this {}", sizes, failureText(trial.edited(), *after[i].failure))};
    }
    bool showsNumbers = false;
    for (const auto& [name, expected] : before[i].outputs) {
      const auto actual = after[i].outputs.find(name);
      const Difference difference = differenceBetween(
          expected, actual == after[i].outputs.end() ? Datum() : actual->second, toleranceFor(trial, name));
      if (!difference.agrees() && isRandom) return {title, Skipped, "The model draws random numbers"};
      if (!difference.agrees())
        return {failedTitle, Failed, fmt::format("{}: {}; for {}", name, difference.text(), sizes)};
      gap = std::max(gap, difference.worstAbsolute);
      showsNumbers = showsNumbers || !difference.isAllNan();
    }
    if (showsNumbers) agreed.push_back(sizes);
  }
  if (agreed.empty()) {
    const auto& failure = before.front().failure;
    return {title, Skipped, "The original " + (failure ? failureText(original, *failure) : "gives only NaN")};
  }
  const std::string closeness = gap == 0 ? "Identical" : fmt::format("Equal within {:.2g}", gap);
  return {title, Passed, fmt::format("{}, for {}", closeness, joined(agreed, "; for "))};
}

// With the runtime's optimiser on, as the user will run it.
ProofStep judgeUsualRun(const Trial& trial, const NamedData& feeds, const RunResult& run) {
  using enum ProofStep::Outcome;
  const std::string title = "Runs on the current feeds";
  if (!run.failure) return {title, Passed, feedSizesText(feeds)};
  const RunResult original = trial.experiment.run(trial.request.original, feeds, trial.request.config);
  const bool loadsOnlyBefore = run.failure->stage == RunFailure::Stage::Load &&
                               (!original.failure || original.failure->stage != RunFailure::Stage::Load);
  if (original.failure && !loadsOnlyBefore)
    return {title, Skipped, "The original " + failureText(trial.original(), *original.failure)};
  return {"Does not run on the current feeds", Failed, "It " + failureText(trial.edited(), *run.failure)};
}

}  // namespace

EquivalenceProver::EquivalenceProver(Worker& worker, ModelPtr original, FeedPlan plan, ProviderConfig config,
                                     Progress progress)
    : worker_(worker),
      request_{.original = std::move(original), .plan = std::move(plan), .config = std::move(config)},
      progress_(std::move(progress)) {
  const Progress quiet{.isCancelled = [this] { return isAbandoned_ || progress_.cancelled(); }};
  feeds_ = std::async(std::launch::deferred, [this, quiet] {
    const Model& model = *request_.original;
    return feedsAtSeveralSizes(model, *orThrow(inferShapes(model, {}, quiet)), request_.plan);
  });
  originalRuns_ = std::async(std::launch::async, [this, quiet, feeds = feeds_] {
    Worker own;
    return runAsWritten(Experiment(own, quiet), request_.original, feeds.get(), request_.config);
  });
  // What goes wrong here shows again when the worker is needed.
  workerStart_ = std::async(std::launch::async, [this] { std::ignore = worker_.describe(request_.config); });
}

EquivalenceProver::~EquivalenceProver() { isAbandoned_ = true; }

Result<Proof> EquivalenceProver::prove(const ModelPtr& edited) {
  return guarded([&] {
    ProofRequest request = request_;
    request.edited = edited;
    const Trial trial = startTrial(worker_, request, progress_);
    std::future<ProofStep> checked = std::async(std::launch::async, [&] { return proveWithChecker(trial); });
    trial.experiment.report("Comparing with the original");
    const std::vector<NamedData>& sets = feeds_.get();
    if (weightBytes(*request.original) > mostBytesSideBySide) originalRuns_.wait();
    const std::vector<RunResult> usual = runOnEach(trial.experiment, edited, sets, request.config);
    const std::vector<RunResult>& before = originalRuns_.get();
    ProofStep outputs = judgeOutputs(trial, sets, before, usual);
    // The optimiser's rounding, or a fault of its own, must not be taken for ours.
    if (outputs.outcome == ProofStep::Outcome::Failed && capabilitiesOf(request.config).hasOptimizer)
      outputs = judgeOutputs(trial, sets, before, runAsWritten(trial.experiment, request.edited, sets, request.config));
    return Proof{{checked.get(), judgeUsualRun(trial, sets.front(), usual.front()), outputs}};
  });
}

}  // namespace onnxscope
