#include "core/tensor/npy.h"

#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

using namespace onnxscope;
using namespace std::string_literals;

class NpyTest : public QObject {
  Q_OBJECT

  Result<Tensor> read(const std::string& type, const std::string& shape, const std::string& body,
                      bool fortran = false) {
    const std::string header =
        fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", type, fortran ? "True" : "False", shape);
    return readNpy(scratch_.write("x.npy", "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + body));
  }

  Scratch scratch_;

 private slots:
  void readsEitherByteOrderAndFortranOrder() {
    QVERIFY(read("'>i2'", "(2,)", "\1\2\0\3"s) == Tensor::of<int16_t>({2}, {258, 3}));
    QVERIFY(read("'|u1'", "(2, 3)", "\1\4\2\5\3\6", true) == Tensor::of<uint8_t>({2, 3}, {1, 2, 3, 4, 5, 6}));
    QVERIFY(read("'|b1'", "()", "\7") == Tensor::of<bool>({}, {true}));
  }

  void readsStrings() {
    QVERIFY(read("'<U2'", "(2,)", "\xe9\0\0\0\0\0\0\0a\0\0\0b\0\0\0"s) == Tensor::ofStrings({2}, {"é", "ab"}));
    QVERIFY(read("'>U1'", "(1,)", "\0\0\0z"s) == Tensor::ofStrings({1}, {"z"}));
    QVERIFY(read("'>U2'", "(2,)", "\0\0\1\0"s + std::string(12, '\0')) == Tensor::ofStrings({2}, {"Ā", ""}));
    QVERIFY(read("'|S3'", "(1,)", "ab\0"s) == Tensor::ofStrings({1}, {"ab"}));
  }

  void namesWhatIsWrongWithAFile() {
    VERIFY_FAILS(read("'|O'", "(1,)", "\x80\x04"), "pickled");
    VERIFY_FAILS(read("[('a', '<i4')]", "(1,)", "1234"), "structured");
    VERIFY_FAILS(read("'<M8[s]'", "(1,)", "12345678"), "M8");
    VERIFY_FAILS(read("'<f4'", "(1000000000,)", "1234"), "cut short");
    VERIFY_FAILS(read("'<f4'", "(-1,)", "1234"), "impossible");
    VERIFY_FAILS(read("'<f4'", "(4294967296, 4294967296)", ""), "impossible");
    VERIFY_FAILS(read("'<U0'", "(100000000,)", ""), "length");
    VERIFY_FAILS(readNpy(scratch_.write("text.npy", "1, 2, 3, 4, 5")), "not in numpy's npy format");
    VERIFY_FAILS(readNpy(scratch_.write("empty.npy", "")), "empty.npy: the file is empty");
    VERIFY_FAILS(readNpz(scratch_.path("missing.npz")), "No such file");
  }

  void readsWhatNumpyWrote() {
    const auto feeds = readNpz(examplePath("shared-symbol", "bad.npz"));
    VERIFY_OK(feeds);
    QCOMPARE(datumText(feeds->at("encoder_output")), "float32 [1, 32, 64]");
  }

  void readsBackWhatItWrites() {
    const NamedData data{{"/a/b:0", Tensor::of<float>({1, 2}, {1.5, -2})},
                         {"scalar", Tensor::of<int64_t>({}, {7})},
                         {"empty", *Tensor::zeros(ElementType::Float16, {2, 0, 3})},
                         {"größe", Tensor::ofStrings({2}, {"", "日本語"})},
                         {"bytes", Tensor::ofStrings({1}, {"\xff\xfe"})}};
    VERIFY_OK(writeNpz(scratch_.path("all.npz"), data));
    QVERIFY(readNpz(scratch_.path("all.npz")) == data);
    VERIFY_OK(writeNpz(scratch_.path("all.npz"), {}));
    QVERIFY(readNpz(scratch_.path("all.npz")) == NamedData());
  }

  void widensWhatNumpyLacks() {
    const Tensor values = Tensor::of<float>({2}, {1.5, -2});
    VERIFY_OK(writeNpy(scratch_.path("wide.npy"), *values.cast(ElementType::BFloat16)));
    QVERIFY(readNpy(scratch_.path("wide.npy")) == values);
  }

  void noticesDamageToAnArchive() {
    VERIFY_OK(writeNpz(scratch_.path("good.npz"), {{"x", Tensor::of<uint8_t>({4}, {'D', 'A', 'T', 'A'})}}));
    std::string bytes = scratch_.read("good.npz");
    VERIFY_FAILS(readNpz(scratch_.write("short.npz", bytes.substr(0, bytes.size() / 2))), "cut short");
    bytes[bytes.find("DATA")] = 'X';
    VERIFY_FAILS(readNpz(scratch_.write("changed.npz", bytes)), "damaged");
  }

  void refusesAnArchiveThatUnpacksPastTheLimit() {
    NamedData data;
    for (const char* name : {"a", "b", "c", "d", "e"}) data[name] = Tensor::of<float>({}, {1});
    VERIFY_OK(writeNpz(scratch_.path("small.npz"), data));
    std::string bytes = scratch_.read("small.npz");
    // Each entry of the directory then claims almost 4 GiB.
    for (size_t entry = 0; (entry = bytes.find("PK\1\2", entry)) != std::string::npos; ++entry)
      bytes[entry + 27] = '\xfe';
    VERIFY_FAILS(readNpz(scratch_.write("bomb.npz", bytes)), "more than the limit of 16.0 GiB");
  }
};

REGISTER_TEST(NpyTest)
#include "npy_test.moc"
