#include "app/services/decode.h"

#include "app/services/recording.h"
#include "core/base/guarded.h"
#include "core/diagnose/codes.h"
#include "core/feeds/decoding/bindings.h"
#include "core/model/load.h"
#include "core/model/save.h"
#include "core/shapes/infer.h"
#include "core/tensor/npy.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"
#include "tests/support/toy_decoder.h"

namespace onnxscope {

class DecodeTest : public QObject {
  Q_OBJECT

  Worker worker_;

  static DecodeRequest requestFor(const ModelPtr& model, std::vector<int64_t> prompt, int64_t steps,
                                  const ModelPtr& encoder = {}, const decoding::Corrections& corrections = {}) {
    const ShapesPtr symbolic = inferShapes(*model).value();
    return {.model = model,
            .symbolic = symbolic,
            .config = {.threads = 1},
            .loop = decoding::findLoop(*model, *symbolic, encoder.get(), corrections).value(),
            .encoder = encoder,
            .prompt = std::move(prompt),
            .steps = steps};
  }

  Timeline decoded(const DecodeRequest& request) {
    Result<Timeline> timeline = decodeLoop(worker_, request);
    if (!timeline) throw std::runtime_error(timeline.error().message);
    return *std::move(timeline);
  }

  static std::vector<int64_t> promptOf(uint32_t seed) {
    std::mt19937 random(seed);
    std::vector<int64_t> prompt(2 + seed % 4);
    for (int64_t& token : prompt) token = static_cast<int64_t>(random() % 16);
    return prompt;
  }

  // "cache-mismatch at step 2 in keys", for each finding.
  static QString findingsOf(const Timeline& timeline) {
    std::vector<std::string> lines;
    for (const auto& [step, model, found] : timeline.findings)
      lines.push_back(fmt::format("{} at step {} in {}", found.code, step,
                                  found.node ? model->displayName(found.node) : "no node"));
    return QString::fromStdString(joined(lines));
  }

  // With no cache: the whole text at each step.
  std::vector<int64_t> plainGreedy(const ModelPtr& model, std::vector<int64_t> text, int steps) {
    const Tensor empty = Tensor::zeros(ElementType::Float32, {1, 0, 8}).value();
    for (int step = 0; step < steps; ++step) {
      const Dims dims{1, std::ssize(text)};
      const NamedData feeds{{"input_ids", Tensor::of(dims, text)},
                            {"attention_mask", Tensor::of(dims, std::vector<int64_t>(text.size(), 1))},
                            {"past_key", empty},
                            {"past_value", empty}};
      const Tensor logits = worker_.run(model, feeds, {.threads = 1}).value().outputs.at("logits").tensor;
      const auto last = logits.as<float>().last(16);
      text.push_back(std::ranges::max_element(last) - last.begin());
    }
    return {text.end() - steps, text.end()};
  }

  static ModelPtr saved(const Scratch& scratch, std::string_view text) {
    orThrow(saveModel(*modelFromText(text), scratch.path("model.onnx")));
    return loadModel(scratch.path("model.onnx")).value();
  }

  static std::string mergedDecoder(const char* width = "4") {
    return fmt::format(R"(g (int64[B,S] input_ids, float[B,E,{}] encoder_hidden_states, float[B,P,4] past_decoder_key,
          float[B,E,4] past_encoder_key, bool[1] use_cache_branch)
        => (float[B,S,4] logits, float[B,T,4] present_decoder_key, float[B,F,4] present_encoder_key)
        <float[4,4] table = {{0,1,0,0, 0,0,1,0, 0,0,0,1, 1,0,0,0}}, int64[1] second = {{1}}, int64[1] none = {{0}}> {{
      x = Gather(table, input_ids)
      present_decoder_key = Concat<axis = 1>(past_decoder_key, x)
      cross, present_encoder_key = If(use_cache_branch) <
        then_branch = cached () => (float[B,E,4] a, float[B,F,4] b) {{
          a = Identity(past_encoder_key)
          b = Slice(past_encoder_key, none, none, second) }},
        else_branch = first () => (float[B,E,4] c, float[B,F,4] d) {{
          [project] c = MatMul(encoder_hidden_states, table)
          d = Identity(c) }}>
      heard = ReduceSum(cross, second)
      logits = Add(x, heard) }})",
                       width);
  }

  static ModelPtr encoderOfWidth(int width) {
    return modelFromText(fmt::format(
        "g (float[1,3,{0}] sound) => (float[1,3,{0}] last_hidden_state) {{ last_hidden_state = Relu(sound) }}", width));
  }

  // The toy decoder, with each of these texts in place of the one before it.
  static ModelPtr toyWith(std::initializer_list<std::pair<const char*, const char*>> changes, ToyDecoder toy = {}) {
    QString text = QString::fromStdString(toy.text());
    for (const auto& [before, after] : changes) text.replace(before, after);
    return modelFromText(text.toStdString());
  }

  void verifyDecodesLikeTheToy(const ModelPtr& model) {
    const Timeline timeline = decoded(requestFor(model, {3, 7, 9}, 8));
    QCOMPARE(findingsOf(timeline), "");
    QCOMPARE(timeline.checkedSteps, 8);
    QCOMPARE(timeline.newTokens().at(0), plainGreedy(modelFromText(ToyDecoder().text()), {3, 7, 9}, 8));
  }

  // The logits count how often each token has come.
  static ModelPtr counter(const char* moreInputs, const char* moreOutputs, const char* body) {
    return modelFromText(fmt::format(R"(g (int64[1,1] a, float[1,1,4] b {}) => (float[1,1,4] logits, float[1,1,4] z {})
        <float[4,4] table = {{1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1}}> {{
      x = Gather(table, a)  {}  logits = Identity(z) }})",
                                     moreInputs, moreOutputs, body));
  }

 private slots:
  void pairsCachesAndStatesByStructure() {
    verifyDecodesLikeTheToy(toyWith(
        {{"past_key", "a"},
         {"present_key = Identity(keys)", "both = Unsqueeze(keys, second)  present_key = Squeeze(both, second)"},
         {"present_key", "z"}}));
    QCOMPARE(decoded(requestFor(counter("", "", "z = Add(b, x)"), {1, 3, 3, 0}, 1)).newTokens().at(0).at(0), 3);
    const ModelPtr lstm = modelFromText(R"(g (int64[1,1] a, float[1,1,1] b, float[1,1,1] c)
        => (float[1,1,4] logits, float[1,1,1] y, float[1,1,1] z)
        <float[4,1] table = {1,2,3,4}, float[1,4,1] w = {1,1,1,1}, float[1,4] head = {1,2,3,4}> {
      x = Gather(table, a)
      all, z, y = LSTM<hidden_size = 1>(x, w, w, , , b, c)
      logits = MatMul(z, head) })");
    const decoding::Loop loop = requestFor(lstm, {1}, 1).loop;
    QCOMPARE(loop.inputs.at("b").source + loop.inputs.at("c").source, "zy");
  }

  void refusesAnInputWithNoRole() {
    const ModelPtr model = counter(", float[1,1,4] c", ", float[1,1,4] y", "z = Sum(b, c, x)  y = Mul(b, c)");
    VERIFY_FAILS(decodeLoop(worker_, requestFor(model, {1}, 2)), "--bind b=cache:z");
    VERIFY_FAILS(planLoop(requestFor(model, {1}, 2)), "--bind c=cache:y");
    DecodeRequest request = requestFor(model, {1}, 2, {}, {{"b", "cache:z"}});
    VERIFY_OK(decodeLoop(worker_, request));
    request = requestFor(counter(", float[1] heat", "", "hot = Mul(x, heat)  z = Add(b, hot)"), {1}, 2);
    VERIFY_FAILS(decodeLoop(worker_, request), "--feed heat=FILE.npy");
    request.plan.given["heat"] = Tensor::of<float>({1}, {1});
    VERIFY_OK(decodeLoop(worker_, request));
  }

  void aStartPositionCountsTheTokensBefore() {
    for (const char* name : {"start_pos", "n"}) {
      const std::string input = fmt::format("g (int64 {}, ", name);
      const std::string cached = fmt::format("cached = Identity({})", name);
      verifyDecodesLikeTheToy(toyWith({{"g (", input.c_str()}, {"cached = Gather(cache_shape, one)", cached.c_str()}}));
    }
  }

  void appendsWhereOnlyTheNewKeysAreGiven() {
    verifyDecodesLikeTheToy(toyWith({{"Identity(keys)", "Identity(k)"},
                                     {"Identity(values)", "Identity(v)"},
                                     {"[batch,total,8]", "[batch,sequence,8]"}}));
  }

  void feedsTokensSequenceFirst() {
    const ModelPtr model =
        modelFromText(R"(g (int64[S,B] ids, float[1,B,4] state) => (float[S,B,4] logits, float[1,B,4] state_out)
        <float[4,4] table = {1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1}, int64 time = {0}, int64[1] first = {0}> {
      x = Gather(table, ids)
      counts = CumSum(x, time)
      logits = Add(counts, state)
      all = ReduceSum(x, first)
      state_out = Add(all, state) })");
    QCOMPARE(decoded(requestFor(model, {3, 3, 1}, 2)).newTokens(), (std::vector<std::vector<int64_t>>{{3, 3}}));
    DecodeRequest request = requestFor(model, {}, 2);
    request.plan.given["ids"] = Tensor::of<int64_t>({3, 2}, {3, 2, 3, 2, 1, 0});
    const Timeline timeline = decoded(request);
    QCOMPARE(timeline.prompts, (std::vector<std::vector<int64_t>>{{3, 3, 1}, {2, 2, 0}}));
    QCOMPARE(timeline.newTokens(), (std::vector<std::vector<int64_t>>{{3, 3}, {2, 2}}));
    QCOMPARE(timeline.checkedSteps, 2);
  }

  void foreseesPositionsThatAreValues() {
    const ModelPtr uncached = modelFromText(R"(g (int64[1,S] ids, int64[1,S] position_ids) => (float[1,S,2] logits)
        <float[2,2] table = {1,0,0,1}, float[8,2] places = {0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}> {
      x = Gather(table, ids)  place = Gather(places, position_ids)  logits = Add(x, place) })");
    QCOMPARE(planLoop(requestFor(uncached, {0, 1}, 20)).value().forecast.value_or(Forecast()).step, 8);
    QVERIFY(decoded(requestFor(uncached, {0, 1}, 3)).notes.at(0).starts_with("Nothing was cross-checked"));
    const ModelPtr fixed = modelFromText(R"(g (int64[1,1] ids, int64[1] offset, float[1,6,2] past)
        => (float[1,1,2] logits, float[1,6,2] present) <float[2,2] table = {1,0,0,1}, int64[3] wide = {1,1,2}> {
      logits = Gather(table, ids)  at = Expand(offset, wide)  present = ScatterElements<axis = 1>(past, at, logits) })");
    QCOMPARE(planLoop(requestFor(fixed, {0}, 20)).value().forecast.value_or(Forecast()).step, 7);
  }

  void blamesNoNodeForWhatAnotherModelDoes() {
    DecodeRequest request = requestFor(modelFromText(ToyDecoder().text()), {1, 2}, 4);
    request.otherModel =
        toyWith({{"[head] logits = MatMul(y, head)", "raw = MatMul(y, head)  [extra] logits = Neg(raw)"}});
    const QString details = QString::fromStdString(joined(decoded(request).findings.at(0).diagnostic.details));
    QVERIFY2(details.contains("extra (Neg)") && !details.contains("itself"), qPrintable(details));
  }

  void givesTheTokensOfAPlainLoop() {
    for (uint32_t seed = 1; seed <= 6; ++seed) {
      const ModelPtr model = modelFromText(ToyDecoder{.seed = seed}.text());
      const Timeline timeline = decoded(requestFor(model, promptOf(seed), 12));
      QCOMPARE(timeline.newTokens(), std::vector<std::vector<int64_t>>{plainGreedy(model, promptOf(seed), 12)});
      QCOMPARE(findingsOf(timeline), "");
      QCOMPARE(timeline.checkedSteps, 12);
    }
  }

  void findsAWrongPositionOffset() {
    for (uint32_t seed = 1; seed <= 6; ++seed) {
      const ModelPtr model = modelFromText(ToyDecoder{.seed = seed, .forgetsOffset = true}.text());
      QCOMPARE(findingsOf(decoded(requestFor(model, promptOf(seed), 6))), "cache-mismatch at step 2 in positions");
    }
  }

  void findsASwappedCacheAndTakesACorrection() {
    for (uint32_t seed = 1; seed <= 6; ++seed) {
      const ModelPtr model = modelFromText(ToyDecoder{.seed = seed, .swapsCaches = true}.text());
      const Timeline timeline = decoded(requestFor(model, promptOf(seed), 6));
      QCOMPARE(findingsOf(timeline), "cache-mismatch at step 2 in keys");
      const Cause& cause = timeline.findings[0].diagnostic.causes[0];
      QCOMPARE(cause.message, "present_key and present_value are swapped");
      QCOMPARE(joined(cause.details, "; "),
               "past_key is fed present_key, which is the cache of past_value; "
               "past_value is fed present_value, which is the cache of past_key");
      const decoding::Corrections crosswise{{"past_key", "cache:present_value"}, {"past_value", "cache:present_key"}};
      QCOMPARE(findingsOf(decoded(requestFor(model, promptOf(seed), 6, {}, crosswise))), "");
    }
  }

  void oneWrongCacheIsNotCalledASwap() {
    const ModelPtr model = modelFromText(ToyDecoder{.swapsCaches = true}.text());
    const decoding::Corrections bothTheSame{{"past_key", "cache:present_key"}, {"past_value", "cache:present_key"}};
    const Timeline timeline = decoded(requestFor(model, promptOf(1), 6, {}, bothTheSame));
    QCOMPARE(timeline.findings.at(0).diagnostic.causes.at(0).message,
             "past_key is fed present_key, which is the cache of past_value");
  }

  void foreseesAndExplainsAShortTable() {
    for (uint32_t seed = 1; seed <= 6; ++seed) {
      const int positions = 5 + 7 * static_cast<int>(seed);
      const ModelPtr model = modelFromText(ToyDecoder{.seed = seed, .positions = positions}.text());
      const int64_t step = positions - std::ssize(promptOf(seed)) + 2;
      const Timeline planned = planLoop(requestFor(model, promptOf(seed), 2)).value();
      QVERIFY(planned.forecast && planned.forecast->node == nodeNamed(*model, "place"));
      QCOMPARE(planned.forecast->step, step);
      const Timeline timeline = decoded(requestFor(model, promptOf(seed), 60));
      QVERIFY2(timeline.findings.size() == 1 && findingsOf(timeline).endsWith(QString("at step %1 in place").arg(step)),
               qPrintable(findingsOf(timeline)));
      QVERIFY(timeline.steps.back().hasFailed && timeline.steps.back().number == step);
    }
  }

  void findsAMissingCausalMask() {
    const Timeline timeline = decoded(requestFor(modelFromText(ToyDecoder{.looksAhead = true}.text()), {1, 2, 3}, 8));
    QCOMPARE(findingsOf(timeline), "cache-mismatch at step 1 in no node");
  }

  void aPaddedBatchIsHealthyAndGivesEachStepsFeeds() {
    DecodeRequest request = requestFor(modelFromText(ToyDecoder().text()), {}, 5);
    request.plan.given = {{"input_ids", Tensor::of<int64_t>({2, 3}, {0, 4, 5, 1, 2, 3})},
                          {"attention_mask", Tensor::of<int64_t>({2, 3}, {0, 1, 1, 1, 1, 1})}};
    const Timeline timeline = decoded(request);
    QCOMPARE(findingsOf(timeline), "");
    const NamedData feeds = feedsAtStep(worker_, timeline, 3).value();
    const auto tokens = timeline.newTokens();
    QVERIFY(feeds.at("input_ids").tensor == Tensor::of<int64_t>({2, 1}, {tokens[0][1], tokens[1][1]}));
    QVERIFY(feeds.at("attention_mask").tensor == Tensor::of<int64_t>({2, 5}, {0, 1, 1, 1, 1, 1, 1, 1, 1, 1}));
    QCOMPARE(feeds.at("past_key").tensor.dims(), (Dims{2, 4, 8}));
  }

  void followsTheGenerationConfigWithoutACache() {
    const Scratch scratch;
    scratch.write("generation_config.json",
                  R"({"decoder_start_token_id": 1, "eos_token_id": [2], "forced_decoder_ids": [[1, 3]]})");
    const ModelPtr model = saved(scratch, R"(g (int64[B,S] ids) => (float[B,S,4] scores)
        <float[4,4] next = {0,1,0,0, 0,0,1,0, 0,0,0,1, 1,0,0,0}> { scores = Gather(next, ids) })");
    const Timeline timeline = decoded(requestFor(model, {}, 9));
    QCOMPARE(timeline.newTokens().at(0), (std::vector<int64_t>{3, 0, 1, 2}));
    QCOMPARE(timeline.ending, Timeline::Ending::EndToken);
    QCOMPARE(timeline.steps.back().ran.inputDims, (Dims{1, 4}));
  }

  void feedsAPromptTokenByTokenWhereItMust() {
    const ModelPtr model =
        modelFromText(R"(g (int64[1,1] token, float[1,1,4] state_in) => (float[1,1,4] logits, float[1,1,4] state_out)
        <float[4,4] table = {1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1}> {
      x = Gather(table, token)  state_out = Add(state_in, x)  logits = Identity(state_out) })");
    QCOMPARE(decoded(requestFor(model, {1, 3, 3, 0}, 2)).newTokens().at(0), (std::vector<int64_t>{3, 3}));
  }

  void streamsASignalInChunks() {
    const ModelPtr model =
        modelFromText(R"(g (float[B,N] input, float[B,1] state) => (float[B,1] output, float[B,1] stateN)
        <int64[1] axis = {1}> { sum = ReduceSum(input, axis)  stateN = Add(state, sum)  output = Identity(stateN) })");
    DecodeRequest request = requestFor(model, {}, 100);
    request.chunk = 2;
    request.plan.given["input"] = Tensor::of<float>({1, 5}, {1, 2, 3, 4, 5});
    const Timeline timeline = decoded(request);
    std::vector<float> sums;
    for (const TimelineStep& step : timeline.steps) sums.push_back(step.ran.rows.at(0).sample.at(0));
    QCOMPARE(sums, (std::vector<float>{3, 10, 15}));
    QVERIFY(feedsAtStep(worker_, timeline, 3).value().at("input").tensor == Tensor::of<float>({1, 2}, {5, 0}));
    request.overlap = 1;
    QVERIFY(feedsAtStep(worker_, decoded(request), 1).value().at("input").tensor ==
            Tensor::of<float>({1, 3}, {0, 1, 2}));
    QVERIFY(feedsAtStep(worker_, decoded(request), 3).value().at("input").tensor ==
            Tensor::of<float>({1, 3}, {4, 5, 0}));
  }

  void keepsTheCrossAttentionCacheOfTheFirstStep() {
    const Timeline timeline = decoded(requestFor(modelFromText(mergedDecoder()), {0}, 4, encoderOfWidth(4)));
    QCOMPARE(findingsOf(timeline), "");
    QCOMPARE(timeline.checkedSteps, 4);
    const NamedData feeds = feedsAtStep(worker_, timeline, 4).value();
    QCOMPARE(feeds.at("past_encoder_key").tensor.dims(), (Dims{1, 3, 4}));
    QCOMPARE(feeds.at("use_cache_branch").tensor.number(0), 1);
  }

  void diagnosesAnEncoderOfAnotherWidth() {
    QCOMPARE(findingsOf(decoded(requestFor(modelFromText(mergedDecoder()), {0}, 4, encoderOfWidth(6)))),
             "encoder-mismatch at step 1 in no node");
    const Timeline undeclared = decoded(requestFor(modelFromText(mergedDecoder("W")), {0}, 4, encoderOfWidth(6)));
    QVERIFY2(findingsOf(undeclared).contains("at step 1 in project"), qPrintable(findingsOf(undeclared)));
    QVERIFY(
        undeclared.findings[0].diagnostic.causes.back().message.ends_with("last_hidden_state is float32 [1, 3, 6]"));
  }

  void comparesAlongTheSameTokens() {
    DecodeRequest request = requestFor(modelFromText(ToyDecoder().text()), {1, 2}, 8);
    request.otherConfig = {.provider = "eigen"};
    const Timeline alike = decoded(request);
    QCOMPARE(findingsOf(alike), "");
    QVERIFY(alike.steps.back().otherGap < 1e-4);
    request.otherConfig.reset();
    request.otherModel = modelFromText(ToyDecoder{.forgetsOffset = true}.text());
    QVERIFY2(findingsOf(decoded(request)).startsWith("loops-differ at step 2"),
             qPrintable(findingsOf(decoded(request))));
  }

  void replaysARecordingAndChecksItsFeeds() {
    const Scratch scratch;
    const ModelPtr model = saved(scratch, ToyDecoder().text());
    const DecodeRequest request = requestFor(model, {1, 2}, 5);
    const Timeline original = decoded(request);
    for (const int call : {1, 2, 3, 5}) {
      NamedData feeds = feedsAtStep(worker_, original, call).value();
      if (call == 3) std::swap(feeds["past_key"], feeds["past_value"]);
      if (call == 5) feeds["attention_mask"] = Tensor::of<int64_t>({1, 2}, {1, 1});
      VERIFY_OK(writeNpz(scratch.path(fmt::format("{:06}.npz", call)), feeds));
    }
    scratch.write("recording.json", R"({"version": 1, "model": "model.onnx", "providers": [], "calls": 5})");
    const Timeline timeline =
        replayRecording(worker_, openRecording(scratch.path()).value(), model, request.loop, request.config).value();
    QCOMPARE(timeline.steps.size(), 4);
    QCOMPARE(timeline.findings.size(), 2);
    QVERIFY(timeline.findings[0].step == 5 && timeline.steps.back().hasFailed);
    QVERIFY(timeline.findings[1].step == 3 && timeline.findings[1].diagnostic.code == codes::loopFeed);

    scratch.write("recording.json", R"({"version": 2})");
    VERIFY_FAILS(openRecording(scratch.path()), "a recording of version 2");
    scratch.write("recording.json", R"({"version": 1, "model": 3})");
    VERIFY_FAILS(openRecording(scratch.path()), "model has 3 where a text belongs");
  }
};

REGISTER_TEST(DecodeTest)

}  // namespace onnxscope

#include "decode_test.moc"
