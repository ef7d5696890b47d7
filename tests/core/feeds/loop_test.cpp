#include "core/base/text.h"
#include "core/feeds/decoding/bindings.h"
#include "core/feeds/decoding/first_feeds.h"
#include "core/shapes/infer.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class LoopTest : public QObject {
  Q_OBJECT

  static decoding::Loop loopIn(const Model& model) {
    return decoding::findLoop(model, *inferShapes(model).value()).value();
  }

  static QString bindingsIn(std::string_view text) {
    const decoding::Loop loop = loopIn(*modelFromText(text));
    std::vector<std::string> parts;
    for (const auto& [name, binding] : loop.inputs) parts.push_back(name + '=' + decoding::bindingText(binding));
    return QString::fromStdString(joined(parts, " ") + " > " + loop.logits);
  }

 private slots:
  void findsALoopThatHasNoTellingNames() {
    QCOMPARE(
        bindingsIn(R"(g (int64[B,S] a, int64[B,T] b, int64[B,S] c, float[B,P,2] d) => (float[B,S,2] y, float[B,T,2] z)
        <float[2,2] table = {1,0,0,1}, int64[1] last = {2}> {
      x = Gather(table, a)
      angle = Cast<to = 1>(c)
      column = Unsqueeze(angle, last)
      y = Add(x, column)
      z = Concat<axis = 1>(d, y) })"),
        "a=tokens b=mask c=positions d=cache:z > y");
  }

  void leavesTheSourceOfAWholeTransformerAlone() {
    QCOMPARE(
        bindingsIn(
            R"(g (int64[B,S] input_ids, int64[B,S] attention_mask, int64[B,T] decoder_input_ids) => (float[B,T,2] logits)
        <float[2,2] table = {1,0,0,1}> { logits = Gather(table, decoder_input_ids) })"),
        "attention_mask=fixed decoder_input_ids=tokens input_ids=fixed > logits");
  }

  void endsItsSearchAtACycle() {
    QCOMPARE(bindingsIn(R"(g (int64[B,S] ids, float[B,P] past, int64 start) => (float[B,S,2] logits, float[B,P] present)
        <float[2,2] table = {1,0,0,1}> {
      logits = Gather(table, ids)  present = Relu(past)  a = Identity(b)  b = Identity(a)  c = Add(start, a) })"),
             "ids=tokens past=cache:present start=fixed > logits");
  }

  void theMasksPositionsAndLengthsFollowTheCache() {
    const ModelPtr model =
        modelFromText(R"(g (int64[B,S] ids, float[B,P] past, int64[B,T] mask, float[B,1,S,T] causal_mask,
        int64[B,S] position_ids, int64 past_length) => (float[B,S,2] logits, float[B,T] present)
        <float[2,2] table = {1,0,0,1}> { logits = Gather(table, ids)  present = Relu(past) })");
    const decoding::Loop loop = loopIn(*model);
    const FeedPlan plan{
        .given = {{"ids", Tensor::of<int64_t>({1, 3}, {0, 1, 1})}, {"mask", Tensor::of<int64_t>({1, 3}, {0, 1, 1})}}};
    NamedData feeds = decoding::firstFeeds(*model, *inferShapes(*model).value(), loop, plan).value().data;
    QCOMPARE(feeds.at("past").tensor.dims(), (Dims{1, 0}));
    QCOMPARE(feeds.at("position_ids").tensor.integers(), (Dims{0, 0, 1}));
    const float hidden = decoding::hiddenScore;
    QVERIFY(feeds.at("causal_mask").tensor ==
            Tensor::of<float>({1, 1, 3, 3}, {0, hidden, hidden, 0, 0, hidden, 0, 0, 0}));

    const Tensor present = Tensor::of<float>({1, 3}, {1, 2, 3});
    VERIFY_OK(decoding::advance(loop, feeds, {{"present", present}}, {1}));
    QVERIFY(feeds == (NamedData{{"ids", Tensor::of<int64_t>({1, 1}, {1})},
                                {"past", present},
                                {"mask", Tensor::of<int64_t>({1, 4}, {0, 1, 1, 1})},
                                {"causal_mask", Tensor::of<float>({1, 1, 1, 4}, {0, 0, 0, 0})},
                                {"position_ids", Tensor::of<int64_t>({1, 1}, {2})},
                                {"past_length", Tensor::of<int64_t>({}, {3})}}));
  }
};

REGISTER_TEST(LoopTest)

}  // namespace onnxscope

#include "loop_test.moc"
