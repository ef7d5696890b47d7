#include "providers/worker/looping.h"

#include <algorithm>
#include <cmath>

#include "core/base/guarded.h"
#include "core/tensor/statistics.h"
#include "providers/api/stopwatch.h"
#include "providers/api/tensor_parts.h"

namespace onnxscope {
namespace {

using decoding::Role;

class StepRunner {
 public:
  StepRunner(ModelSession& session, const LoopRun& run)
      : session_(session),
        run_(run),
        loop_(run.loop),
        input_(loop_.inputWith(loop_.has(Role::Tokens) ? Role::Tokens : Role::Stream)),
        cache_(loop_.inputWith(Role::Cache)),
        result_{.feeds = run.feeds, .endedRows = run.endedRows} {}

  LoopResult runAll() {
    double seconds = 0;
    for (int64_t step = run_.firstStep; step <= run_.lastStep && seconds < run_.mostSeconds; ++step) {
      if (!take(step)) break;
      seconds += result_.steps.back().seconds;
      if (!result_.endedRows.empty() && std::ranges::count(result_.endedRows, false) == 0) break;
    }
    return std::move(result_);
  }

 private:
  bool take(int64_t number) {
    const Stopwatch stopwatch;
    const RunResult ran = orThrow(session_.run(result_.feeds, {}));
    // The first run of a session loads the model too.
    const double loading = number == run_.firstStep ? stopwatch.seconds() - ran.runSeconds : 0;
    result_.failure = ran.failure;
    if (ran.failure) return false;

    LoopStep step{.inputDims = dimsOf(input_), .cacheDims = dimsOf(cache_)};
    step.rows = loop_.choosesTokens() ? rankedRows(ran.outputs) : streamRows(ran.outputs);
    if (result_.isNotFinite) return false;
    const decoding::StepTokens tokens = loop_.choosesTokens() ? choose(number, step.rows) : decoding::StepTokens();
    orThrow(decoding::advance(loop_, result_.feeds, ran.outputs, tokens));
    if (run_.signal.count() > 0) feedChunk(number + 1 - run_.firstStep);
    step.seconds = stopwatch.seconds() - loading;
    result_.steps.push_back(std::move(step));
    return true;
  }

  Dims dimsOf(const std::string& input) const {
    const auto feed = result_.feeds.find(input);
    return feed == result_.feeds.end() ? Dims() : feed->second.tensor.dims();
  }

  std::vector<LoopRow> rankedRows(const NamedData& outputs) {
    constexpr size_t mostCandidates = 5;
    std::vector<LoopRow> rows(decoding::rowCount(loop_, result_.feeds));
    for (int64_t row = 0; row < std::ssize(rows); ++row) {
      const std::vector<float> logits = orThrow(decoding::logitsOf(loop_, outputs, std::ssize(rows), row));
      rows[row] = {.likeliest = rankScores(logits, mostCandidates), .sample = sampleOf(logits)};
      result_.isNotFinite |= std::isnan(rows[row].likeliest.front().probability);
    }
    return rows;
  }

  std::vector<LoopRow> streamRows(const NamedData& outputs) {
    std::vector<LoopRow> rows;
    for (const auto& [name, output] : outputs) {
      const auto isSource = [&name](const auto& input) {
        return input.second.isCache() && input.second.source == name;
      };
      const Tensor& tensor = output.tensor;
      if (!isFloating(tensor.type()) || std::ranges::any_of(loop_.inputs, isSource)) continue;
      result_.isNotFinite |= !allFinite(tensor);
      if (rows.empty()) rows.push_back({.sample = sampleOf(floatsOf(tensor, 0, tensor.count()))});
    }
    return rows;
  }

  decoding::StepTokens choose(int64_t number, std::vector<LoopRow>& rows) {
    const auto forced = run_.forced.find(number);
    const bool isForced = forced != run_.forced.end();
    result_.endedRows.resize(rows.size());
    decoding::StepTokens tokens;
    for (size_t row = 0; row < rows.size(); ++row) {
      const int64_t token = isForced ? forced->second.at(row) : rows[row].likeliest.front().index;
      if (!isForced && std::ranges::count(run_.endTokens, token) > 0) result_.endedRows[row] = true;
      rows[row].token = token;
      tokens.push_back(token);
    }
    return tokens;
  }

  void feedChunk(int64_t index) {
    const int axis = loop_.inputs.at(input_).axis;
    const int64_t length = dimsOf(input_).at(axis);
    if ((index + 1) * length > run_.signal.dims().at(axis)) return;
    result_.feeds[input_] = orThrow(partOf(run_.signal, axis, index * length, length));
  }

  ModelSession& session_;
  const LoopRun& run_;
  const decoding::Loop& loop_;
  std::string input_;
  std::string cache_;
  LoopResult result_;
};

}  // namespace

Result<LoopResult> runSteps(ModelSession& session, const LoopRun& run) {
  return guarded([&] { return StepRunner(session, run).runAll(); });
}

std::vector<float> sampleOf(std::span<const float> values) {
  constexpr size_t most = 128;
  std::vector<float> sample(std::min(values.size(), most));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = values[i * values.size() / sample.size()];
  return sample;
}

}  // namespace onnxscope
