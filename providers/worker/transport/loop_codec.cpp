#include "providers/worker/transport/loop_codec.h"

namespace onnxscope {
namespace {

template <class T>
std::vector<T> listIn(const google::protobuf::RepeatedField<T>& field) {
  return {field.begin(), field.end()};
}

void encodeLoopStep(const LoopStep& step, wire::LoopStep& out) {
  for (const LoopRow& row : step.rows) {
    wire::LoopRow& encoded = *out.add_rows();
    encoded.set_token(row.token);
    for (const auto& [index, score, probability] : row.likeliest) {
      encoded.add_likeliest(index);
      encoded.add_scores(score);
      encoded.add_probabilities(probability);
    }
    encoded.mutable_sample()->Assign(row.sample.begin(), row.sample.end());
  }
  out.mutable_input_dims()->Assign(step.inputDims.begin(), step.inputDims.end());
  out.mutable_cache_dims()->Assign(step.cacheDims.begin(), step.cacheDims.end());
  out.set_seconds(step.seconds);
}

LoopStep decodeLoopStep(const wire::LoopStep& step) {
  LoopStep out{
      .inputDims = listIn(step.input_dims()), .cacheDims = listIn(step.cache_dims()), .seconds = step.seconds()};
  for (const wire::LoopRow& row : step.rows()) {
    out.rows.push_back({.token = row.token(), .sample = listIn(row.sample())});
    for (int i = 0; i < row.likeliest_size(); ++i)
      out.rows.back().likeliest.push_back({row.likeliest(i), row.scores().at(i), row.probabilities().at(i)});
  }
  return out;
}

}  // namespace

void encode(const LoopRun& run, Request& request) {
  encode(run.feeds, *request.message.mutable_feeds(), request.memory);
  wire::LoopRun& out = *request.message.mutable_loop();
  for (const auto& [input, binding] : run.loop.inputs) {
    wire::Binding& encoded = *out.add_bindings();
    encoded.set_input(input);
    encoded.set_role(static_cast<int>(binding.role));
    encoded.set_source(binding.source);
    encoded.set_axis(binding.axis);
    encoded.set_appends(binding.appends);
  }
  out.set_logits(run.loop.logits);
  out.set_first_step(run.firstStep);
  out.set_last_step(run.lastStep);
  out.set_most_seconds(run.mostSeconds);
  for (const auto& [step, tokens] : run.forced) {
    wire::ForcedTokens& forced = *out.add_forced();
    forced.set_step(step);
    forced.mutable_tokens()->Assign(tokens.begin(), tokens.end());
  }
  out.mutable_end_tokens()->Assign(run.endTokens.begin(), run.endTokens.end());
  for (const bool hasEnded : run.endedRows) out.add_ended_rows(hasEnded);
  encode(std::vector<Datum>{run.signal}, *out.mutable_signal(), request.memory);
}

LoopRun decodeLoopRun(const Request& request) {
  const wire::LoopRun& run = request.message.loop();
  LoopRun out{.loop = {.logits = run.logits()},
              .feeds = decodeNamed(request.message.feeds(), request.memory),
              .firstStep = run.first_step(),
              .lastStep = run.last_step(),
              .mostSeconds = run.most_seconds(),
              .endTokens = listIn(run.end_tokens()),
              .endedRows = listIn(run.ended_rows()),
              .signal = decode(run.signal(), request.memory).at(0).tensor};
  for (const wire::Binding& binding : run.bindings())
    out.loop.inputs[binding.input()] = {static_cast<decoding::Role>(binding.role()), binding.source(), binding.axis(),
                                        binding.appends()};
  for (const wire::ForcedTokens& forced : run.forced()) out.forced[forced.step()] = listIn(forced.tokens());
  return out;
}

void encode(const LoopResult& result, const Numbering& numbering, Reply& reply) {
  encode(RunResult{.outputs = result.feeds, .failure = result.failure}, numbering, reply);
  wire::LoopOutcome& out = *reply.message.mutable_loop();
  for (const LoopStep& step : result.steps) encodeLoopStep(step, *out.add_steps());
  for (const bool hasEnded : result.endedRows) out.add_ended_rows(hasEnded);
  out.set_is_not_finite(result.isNotFinite);
}

LoopResult decodeLoopResult(const Reply& reply, const Numbering& numbering) {
  RunResult run = decodeResult(reply, numbering, {});
  const wire::LoopOutcome& outcome = reply.message.loop();
  LoopResult result{.feeds = std::move(run.outputs),
                    .endedRows = listIn(outcome.ended_rows()),
                    .failure = std::move(run.failure),
                    .isNotFinite = outcome.is_not_finite()};
  for (const wire::LoopStep& step : outcome.steps()) result.steps.push_back(decodeLoopStep(step));
  return result;
}

}  // namespace onnxscope
