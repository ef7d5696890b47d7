#include "providers/worker/profiling.h"

#include <algorithm>

#include "providers/api/stopwatch.h"

namespace onnxscope {
namespace {

// ONNX Runtime's profiler takes about 1.5 kB for each call, in each repeat of the run.
constexpr int64_t mostRecordedCalls = 20'000;
constexpr int64_t valueBudget = int64_t{256} << 20;

// Sums the time that another provider takes for each node.
class NodeTimer final : public Provider {
 public:
  explicit NodeTimer(Provider& timed) : timed_(timed) {}

  ProviderInfo info() const override { return timed_.info(); }
  std::unique_ptr<ModelSession> open(ModelPtr model) override { return timed_.open(std::move(model)); }

  Result<std::vector<Datum>> runNode(const Model& model, const Node& node, int64_t opset,
                                     std::span<const Datum> inputs) override {
    // The first call compiles the node.
    if (!seconds_.contains(node.id)) std::ignore = timed_.runNode(model, node, opset, inputs);
    const Stopwatch stopwatch;
    auto outputs = timed_.runNode(model, node, opset, inputs);
    seconds_[node.id] += stopwatch.seconds();
    return outputs;
  }

  const std::map<NodeId, double>& seconds() const { return seconds_; }

 private:
  Provider& timed_;
  std::map<NodeId, double> seconds_;
};

bool hasLoops(const Model& model) {
  return std::ranges::any_of(model.allNodes(),
                             [&](NodeId id) { return model.node(id).is("Loop") || model.node(id).is("Scan"); });
}

// Only a run tells how long a Loop goes on.
bool loopsTooLongToRecord(const Program& program) {
  if (!hasLoops(*program.model)) return false;
  const int64_t limit = mostRecordedCalls + std::ssize(program.model->allNodes());
  Interpreter interpreter(program, valueBudget);
  while (interpreter.canStep() && interpreter.position() <= limit) interpreter.step();
  return interpreter.position() > limit;
}

// Empty if a node fails alone.
std::vector<KernelTime> timesOfNodes(Program program) {
  const auto timer = std::make_shared<NodeTimer>(*program.provider);
  const std::shared_ptr<Provider> timed = std::exchange(program.provider, timer);
  Interpreter interpreter(program, valueBudget);
  while (interpreter.canStep()) interpreter.step();
  std::vector<KernelTime> times;
  if (interpreter.failure()) return times;
  for (const auto& [id, seconds] : timer->seconds()) {
    times.push_back({program.model->displayName(id), program.model->node(id).opType, {id}, seconds});
  }
  return times;
}

Result<RunResult> profileByNode(ModelSession& session, const Program& program, RunOptions options) {
  options.profile = false;
  Result<RunResult> result = session.run(program.feeds, options);
  if (!result || result->failure) return result;
  result->profile = timesOfNodes(program);
  result->isProfiledByNode = true;
  return result;
}

// A pause of the machine counts for whichever kernel was running, so a profile is the fastest of a few.
Result<RunResult> fastestProfile(ModelSession& session, const NamedData& feeds, const RunOptions& options) {
  const Stopwatch stopwatch;
  Result<RunResult> best = session.run(feeds, options);
  for (int tries = 1; best && !best->failure && tries < 5 && stopwatch.seconds() < 2; ++tries) {
    Result<RunResult> again = session.run(feeds, options);
    if (again && !again->failure && again->runSeconds < best->runSeconds) best = std::move(again);
  }
  return best;
}

}  // namespace

Result<RunResult> runWithProfile(ModelSession& session, const Program& program, const Capabilities& capabilities,
                                 const RunOptions& options) {
  if (capabilities.isInPython || (capabilities.profilerRecordsEveryCall && loopsTooLongToRecord(program)))
    return profileByNode(session, program, options);
  return fastestProfile(session, program.feeds, options);
}

}  // namespace onnxscope
