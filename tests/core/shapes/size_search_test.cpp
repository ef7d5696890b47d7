#include "core/shapes/size_search.h"

#include "tests/core/shapes/inferred.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

// Halves and doubles the image, and joins the result to it.
constexpr const char* skipConnection = R"(g (float[batch,1,height,width] x, float[1,1,4,4] w) => (y) {
  down = Conv<strides=[4,4]>(x, w)
  up = ConvTranspose<strides=[4,4]>(down, w)
  y = Concat<axis=1>(x, up)
})";

}  // namespace

class SizeSearchTest : public QObject {
  Q_OBJECT

 private slots:
  void anAxisNamedAsASumGetsThatSize() {
    const Inferred inferred(R"(g (float[new] x, float[past] p, float["past + new"] mask) => (y) { y = Relu(x) })");
    for (const Sizes& fixed : {Sizes{}, {{"new", 7}}, {{"past_plus_new", 40}}, {{"new", 3}, {"past_plus_new", 3}}}) {
      const Sizes sizes = chooseSizes(*inferred.shapes, fixed).value();
      QCOMPARE(sizes.at("past_plus_new"), sizes.at("past") + sizes.at("new"));
    }
    QCOMPARE(chooseSizes(*inferred.shapes, {{"new", 9}, {"past_plus_new", 3}}).value().size(), 3U);
  }

  void theRequirementsOutweighAName() {
    const Inferred inferred(R"(g (float[1,new] x, float[1,past] p, float[1,"past + 1"] mask) => (y) {
      all = Concat<axis=1>(p, x)
      y = Concat<axis=0>(all, mask)
    })");
    for (const Sizes& fixed : {Sizes{}, {{"new", 3}}}) {
      const Sizes sizes = chooseSizes(*inferred.shapes, fixed).value();
      QVERIFY(sizes.at("new") > 1);
      QCOMPARE(sizes.at("past_plus_1"), sizes.at("past") + sizes.at("new"));
    }
  }

  void chosenSizesAreSmallAndDiffer() {
    const Inferred inferred(skipConnection);
    QCOMPARE(chooseSizes(*inferred.shapes), (Sizes{{"batch", 2}, {"height", 4}, {"width", 8}}));
    QCOMPARE(chooseSizes(*inferred.shapes, {{"width", 4}}), (Sizes{{"batch", 2}, {"height", 8}, {"width", 4}}));
    QVERIFY(!chooseSizes(*inferred.shapes, {{"width", 5}}));
  }

  void theOnlySizeIsFoundWhereOthersCannotBeRuledOut() {
    const Inferred inferred(R"(<ir_version: 8, opset_import: ["": 13]>
      g (float[n] x) => (y) { first, second = Split(x) y = Add(second, x) })");
    QCOMPARE(chooseSizes(*inferred.shapes), (Sizes{{"n", 2}}));
  }

  void aProductIsSharedOutEvenly() {
    const Sizes sizes = chooseSizes(*Inferred(exampleModel("position-table")).shapes).value();
    QCOMPARE((sizes.at("height") / 16) * (sizes.at("width") / 16), 504);
    QVERIFY(std::max(sizes.at("height"), sizes.at("width")) < 600);
  }

  void noSizeIsZeroUnlessItMustBe() {
    const Inferred inferred(exampleModel("cache-mask"));
    QCOMPARE(chooseSizes(*inferred.shapes).value().at("sequence_length"), 1);
    QCOMPARE(chooseSizes(*inferred.shapes, {{"sequence_length", 5}}).value().at("past_sequence_length"), 0);
  }

  void theNearestSizesChangeTheLeast() {
    const Inferred inferred(skipConnection);
    const auto near = [&](int64_t height, int64_t width) {
      return nearestWorkingSizes(*inferred.shapes, {{"batch", 7}, {"height", height}, {"width", width}});
    };
    const auto sizes = [](int64_t height, int64_t width) {
      return Sizes{{"batch", 7}, {"height", height}, {"width", width}};
    };
    QCOMPARE(near(32, 33), (std::vector{sizes(32, 32), sizes(32, 36)}));
    QCOMPARE(near(31, 33).at(0), sizes(32, 32));
    QCOMPARE(near(32, 32), std::vector{sizes(32, 32)});
  }

  void onlyAPinnedSymbolHasOneSize() {
    const Inferred inferred(
        "g (float[a,b] x, float[b,c] z, float[8,2] w) => (y) { t = MatMul(x, x) y = MatMul(t, w) }");
    QCOMPARE(onlySize(*inferred.shapes, "a"), 8);
    QCOMPARE(onlySize(*inferred.shapes, "b"), 8);
    QVERIFY(!onlySize(*inferred.shapes, "c"));
  }
};

REGISTER_TEST(SizeSearchTest)
#include "size_search_test.moc"
