#include "providers/eigen/eigen_provider.h"

#include <random>

#include "core/model/library/calls.h"
#include "providers/eigen/compute/thread_pool.h"
#include "providers/eigen/contract.h"
#include "providers/eigen/interpreter.h"
#include "providers/eigen/kernels/registry.h"

namespace onnxscope {
namespace {

using namespace eigen;

class EigenSession final : public ModelSession {
 public:
  using Lender = std::function<Result<Provider*>()>;

  EigenSession(const ProviderConfig& config, Expansions& expansions, Lender lender, ModelPtr model)
      : config_(config),
        expansions_(expansions),
        lender_(std::move(lender)),
        model_(std::move(model)),
        program_(*model_) {}

  Result<RunResult> run(const NamedData& feeds, const RunOptions& options) override {
    if (!config_.device.empty())
      return fail("The eigen provider runs on the CPU and has no device \"{}\"", config_.device);
    RunResult result;
    if (!options.loadOnly) result.failure = checkFeeds(*model_, feeds);
    if (result.failure) return result;
    const ThreadPool threads(config_.threads);
    const BufferRecycling recycling;
    try {
      const Stopwatch clock;
      load();
      result.loadSeconds = clock.seconds();
    } catch (const RunFailure& failure) {
      result.failure = failure;
    }
    if (options.loadOnly) return result;
    for (int repeat = 0; repeat < std::max(options.repeats, 1) && !result.failure; ++repeat)
      runOnce(feeds, options, result);
    return result;
  }

 private:
  void load() {
    if (const Result<> calls = checkCalls(*model_); !calls)
      throw RunFailure{RunFailure::Stage::Load, calls.error().message};
    program_.plan(model_->mainGraph().id);
    // The first look-up loads every schema, which is no part of a node's time.
    findSchema({}, "Identity", newestOpset);
  }

  void runOnce(const NamedData& feeds, const RunOptions& options, RunResult& result) {
    Interpreter interpreter(program_, expansions_, lender_, options.seedRandomOperators ? 0 : std::random_device()(),
                            options.profile);
    result.outputs.clear();
    const Stopwatch clock;
    try {
      result.outputs = interpreter.run(feeds);
    } catch (const RunFailure& failure) {
      result.failure = failure;
    }
    result.runSeconds = clock.seconds();
    program_.reset();
    result.placement = interpreter.borrowed();
    result.profile.clear();
    for (const auto& [id, seconds] : interpreter.seconds()) {
      result.profile.push_back({model_->displayName(id), model_->node(id).opType, {id}, seconds});
    }
  }

  const ProviderConfig& config_;
  Expansions& expansions_;
  Lender lender_;
  ModelPtr model_;
  Program program_;
};

class EigenProvider final : public Provider {
 public:
  EigenProvider(ProviderConfig config, std::function<Result<std::unique_ptr<Provider>>()> makeLender)
      : config_(std::move(config)), makeLender_(std::move(makeLender)) {}

  ProviderInfo info() const override {
    return {.provider = "eigen",
            .traits = {.name = "Eigen", .version = simd().version, .newestOpset = newestOpset},
            .library = fmt::format("built in, using {}", simd().name)};
  }

  std::unique_ptr<ModelSession> open(ModelPtr model) override {
    return std::make_unique<EigenSession>(config_, expansions_, [this] { return lender(); }, std::move(model));
  }

  Result<std::vector<Datum>> runNode(const Model& model, const Node& node, int64_t opset,
                                     std::span<const Datum> inputs) override {
    const ThreadPool threads(config_.threads);
    Program program(model);
    try {
      return Interpreter(program, expansions_, [this] { return lender(); }, 0, false).runAlone(node, opset, inputs);
    } catch (const RunFailure& failure) {
      return fail("{}", failure.message);
    }
  }

 private:
  Result<Provider*> lender() {
    if (!config_.fallback || !makeLender_) return fail("borrowing from ONNX Runtime is turned off");
    if (!lender_) lender_ = makeLender_();
    if (!*lender_) return fail("it cannot be borrowed: {}", lender_->error().message);
    return (*lender_)->get();
  }

  ProviderConfig config_;
  std::function<Result<std::unique_ptr<Provider>>()> makeLender_;
  std::optional<Result<std::unique_ptr<Provider>>> lender_;
  Expansions expansions_;
};

}  // namespace

std::unique_ptr<Provider> makeEigenProvider(const ProviderConfig& config,
                                            std::function<Result<std::unique_ptr<Provider>>()> lender) {
  return std::make_unique<EigenProvider>(config, std::move(lender));
}

}  // namespace onnxscope
