#include "core/feeds/feed_files.h"

#include <cmath>

#include "core/model/load.h"
#include "core/tensor/npy.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

ModelPtr taking(const std::string& inputs) {
  return modelFromText("g (" + inputs + ") => (float[] y) { y = Constant<value_float = 1.0>() }");
}

}  // namespace

class FeedFilesTest : public QObject {
  Q_OBJECT

  // The type and shape that the file gives the one input, or the error.
  QString fed(const std::string& input, const std::string& file, const std::string& text) {
    const auto feeds = readFeeds(*taking(input + " x"), scratch_.write(file, text));
    return QString::fromStdString(feeds ? datumText(feeds->at("x"))
                                        : feeds.error().message.substr(feeds.error().message.find(file)));
  }

  Scratch scratch_;

 private slots:
  void aFeedThatMatchesNoInputNamesBothSides() {
    VERIFY_FAILS(readFeeds(*taking("float[1] left, float[1] right"), examplePath("shared-symbol", "bad.npz")),
                 "encoder_output");
    QCOMPARE(fed("float[1]", "f.json", R"({"z": [1]})"), "f.json matches no input: it holds z, and the model takes x");
    VERIFY_FAILS(readFeeds(*taking("float[1] a, float[1] b"), scratch_.write("f.csv", "1")), "a and b");
    VERIFY_FAILS(readFeeds(*taking("float[1] a"), scratch_.write("f.xlsx", "PK")), "npz, npy");
  }

  void aLoneTensorGoesToTheOnlyInputThatCanBeMeant() {
    const ModelPtr model = taking("float[N,2] a, int64[N,2] b, int64[N,2] c");
    const Tensor real = Tensor::of<float>({1, 2}, {1, 2});
    const Tensor whole = *real.cast(ElementType::Int64);
    VERIFY_OK(writeNpy(scratch_.path("real.npy"), real));
    VERIFY_OK(writeNpy(scratch_.path("c.npy"), whole));
    VERIFY_OK(writeNpy(scratch_.path("whole.npy"), whole));
    QVERIFY(readFeeds(*model, scratch_.path("real.npy")) == (NamedData{{"a", real}}));
    QVERIFY(readFeeds(*model, scratch_.path("c.npy")) == (NamedData{{"c", whole}}));
    VERIFY_FAILS(readFeeds(*model, scratch_.path("whole.npy")), "which input");
  }

  void typedFilesAreFedAsTheyAreUntilCast() {
    const ModelPtr model = taking("float[1] x");
    VERIFY_OK(writeNpz(scratch_.path("double.NPZ"), {{"arr_0", Tensor::of<double>({1}, {0.5})}}));
    const auto feeds = readFeeds(*model, scratch_.path("double.NPZ"));
    VERIFY_OK(feeds);
    QCOMPARE(datumText(feeds->at("x")), "float64 [1]");
    QVERIFY(castFeeds(*model, *feeds) == (NamedData{{"x", Tensor::of<float>({1}, {0.5})}}));
    VERIFY_FAILS(castFeeds(*taking("int64[1] x"), *feeds), "x cannot be cast");
  }

  void arraysThatFeedNothingAreNotUnpacked() {
    const Tensor one = Tensor::of<float>({1}, {1});
    VERIFY_OK(writeNpz(scratch_.path("two.npz"), {{"notes", Tensor::of<int16_t>({1}, {1})}, {"x", one}}));
    std::string bytes = scratch_.read("two.npz");
    bytes.replace(bytes.find("<i2"), 3, "|O8");
    const std::string path = scratch_.write("pickled.npz", bytes);
    QVERIFY(readFeeds(*taking("float[1] x"), path) == (NamedData{{"x", one}}));
    VERIFY_FAILS(readFeeds(*taking("float[1] notes"), path), "pickled Python objects");
  }

  void savedFeedsLoadAgainWhateverTheirType() {
    const ModelPtr model = taking("bfloat16[2] a, int4[2] b, seq(float[2]) c, map(string, float) d");
    const Tensor values = Tensor::of<float>({2}, {-3, 7});
    const NamedData feeds{{"a", *values.cast(ElementType::BFloat16)},
                          {"b", *values.cast(ElementType::Int4)},
                          {"c", Datum(Datum::Kind::Sequence, {values, values})},
                          {"d", Datum(Datum::Kind::Map, {Tensor::ofStrings({2}, {"k", "l"}), values})}};
    VERIFY_OK(writeNpz(scratch_.path("saved.npz"), feeds));
    QVERIFY(readFeeds(*model, scratch_.path("saved.npz")) == feeds);
  }

  void readsATestDataSet() {
    for (const char* name :
         {"test_add", "test_sequence_insert_at_front", "test_optional_get_element_optional_tensor"}) {
      const std::string folder = nodeTestsPath() + "/" + name;
      const ModelPtr model = *loadModel(folder + "/model.onnx");
      const auto feeds = readFeeds(*model, folder + "/test_data_set_0");
      VERIFY_OK(feeds);
      QCOMPARE(feeds->size(), model->feedInputs().size());
      QVERIFY(readFeeds(*model, folder) == *feeds);
    }
  }

  void aTableTakesTheInputsShape() {
    QCOMPARE(fed("int64[B,S]", "f.csv",
                 "\xef\xbb\xbf"
                 "1,2,3"),
             "int64 [1, 3]");
    QCOMPARE(fed("float[N]", "f.CSV", "1\n2\n3"), "float32 [3]");
    QCOMPARE(fed("float", "f.txt", "1"), "float32 []");
    QCOMPARE(fed("float[B,3]", "f.csv", "1\n2\n3"), "float32 [1, 3]");
    QCOMPARE(fed("float[B,S,3]", "f.csv", "1,2,3\n4,5,6"), "float32 [1, 2, 3]");
    QCOMPARE(fed("float[B,1,2,2]", "f.csv", "1,2,3,4\n5,6,7,8\n1,2,3,4"), "float32 [3, 1, 2, 2]");
    QCOMPARE(fed("string[N]", "f.csv", "id,X\n1,cat\n2,dog\n3,ox"), "string [3]");
    QCOMPARE(fed("string[N]", "f.csv", "x\nthe cat\n\"a dog, too\""), "string [2]");
  }

  void aTableThatDoesNotFitIsNotRefolded() {
    QCOMPARE(fed("float[B,2]", "f.csv", "1,2,3,4"), "float32 [1, 4]");
    QCOMPARE(fed("float[3,2]", "f.csv", "1,2,3\n4,5,6"), "float32 [2, 3]");
  }

  void columnsFeedTheInputsOfTheirNames() {
    const auto feeds = readFeeds(*taking("float[N,1] age, string[N,1] home_town"),
                                 scratch_.write("f.csv", "People\nid;Home town;Age\n7;Oslo;31,5\n"));
    VERIFY_OK(feeds);
    QVERIFY(*feeds == (NamedData{{"age", Tensor::of<float>({1, 1}, {31.5})},
                                 {"home_town", Tensor::ofStrings({1, 1}, {"Oslo"})}}));
  }

  void aColumnOfStringsKeepsItsSpaces() {
    const auto feeds =
        readFeeds(*taking("float[N,1] age, string[N,1] work"), scratch_.write("f.csv", "age, work\n39, Private\n"));
    QVERIFY(feeds ==
            (NamedData{{"age", Tensor::of<float>({1, 1}, {39})}, {"work", Tensor::ofStrings({1, 1}, {" Private"})}}));
  }

  void saysHowAHeadingWasTaken() {
    const auto said = [&](const std::string& inputs, const std::string& text) {
      std::string notice;
      const std::string path = scratch_.write("f.csv", text);
      std::ignore =
          readFeeds(*taking(inputs), path, [&](const std::string& told) { notice = told.substr(path.size() + 2); });
      return notice;
    };
    QCOMPARE(
        said("string[N] text", "review\ngood\n"),
        "row 1 (\"review\") was fed as values, not taken for a heading; if it is one, delete it or change it to text");
    QCOMPARE(said("string[N] text", "id,Text\n1,good\n"),
             "row 1 was taken for a heading, and the column \"Text\" was fed");
    QCOMPARE(said("float[N,2] x", "b,a\n1,2\n"),
             "row 1 (\"b\", \"a\") was taken for a heading and left out; the columns are fed in the order of the file");
    QCOMPARE(said("float[N] a, float[N] b", "id,b,a\n7,1,2\n"),
             "row 1 was taken for the names of the inputs; no input is named \"id\"");
    QCOMPARE(said("float[N,2] x", "1,2\n3,4\n"), "");
  }

  void readsASequenceAsNumpySavesAList() {
    const ModelPtr model = taking("seq(float[N]) x");
    const std::string path = scratch_.path("list.npz");
    VERIFY_OK(writeNpz(path, {{"x", Tensor::of<float>({2, 1}, {1, 2})}}));
    QVERIFY(
        readFeeds(*model, path) ==
        (NamedData{{"x", Datum(Datum::Kind::Sequence, {Tensor::of<float>({1}, {1}), Tensor::of<float>({1}, {2})})}}));
    const NamedData empty{{"x", Datum(Datum::Kind::Sequence, {})}};
    VERIFY_OK(writeNpz(path, empty));
    QVERIFY(readFeeds(*model, path) == empty);
  }

  void readsJsonInItsUsualForms() {
    QCOMPARE(fed("float[B,S]", "f.json", R"({"x": [[1, 2], [3, "4"]], "note": {}})"), "float32 [2, 2]");
    QCOMPARE(fed("int32[B,S]", "f.json", "[1, 2.0, 3]"), "int32 [1, 3]");
    QCOMPARE(fed("float[B,S]", "f.json", R"({"shape": [2, 1], "data": [1, 2]})"), "float32 [2, 1]");
    QCOMPARE(fed("float[1,2,P,8]", "f.json", "[[[], []]]"), "float32 [1, 2, 0, 8]");
    QCOMPARE(fed("bool", "f.json", "true"), "bool []");
    QCOMPARE(fed("seq(float[N])", "f.json", "[[1], [2, 3]]"), "sequence of 2");
    QCOMPARE(fed("map(int64, float)", "f.json", R"({"1": 0.5})"), "map of 1");
  }

  void readsPythonsNonFiniteNumbers() {
    const auto feeds = readFeeds(*taking("float[2] x, string s"),
                                 scratch_.write("f.json", R"({"s": "\"NaN", /* 5" */ "x": [NaN, -Infinity]})"));
    VERIFY_OK(feeds);
    QVERIFY(std::isnan(feeds->at("x").tensor.number(0)) && feeds->at("x").tensor.number(1) == -INFINITY);
    QCOMPARE(feeds->at("s").tensor.text(0), "\"NaN");
  }

  void namesWhatIsWrongWithJson() {
    QCOMPARE(fed("float[B,S]", "f.json", "[[1, 2], [3]]"),
             "f.json: x: its lists differ in length: [1] has 1 item, but the first has 2");
    QCOMPARE(fed("int64[B,S]", "f.json", "[[1, 2.5]]"), "f.json: x: at [0, 1]: int64 cannot hold \"2.5\"");
    QVERIFY(fed("float[N]", "f.json", "[1, null]").contains("null"));
    QVERIFY(fed("float[N]", "f.json", "[1,\n2,]").contains("line 2"));
    QVERIFY(fed("float[N]", "f.json", std::string(100000, '[')).contains("nested"));
    QVERIFY(fed("float[N]", "f.json", std::string("\xff\xfe[\0", 4)).contains("UTF-8"));
  }
};

REGISTER_TEST(FeedFilesTest)
#include "feed_files_test.moc"
