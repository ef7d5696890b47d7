#include "core/tensor/files/csv.h"

#include "tests/support/scratch.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

Result<Tensor> table(const QByteArray& text, ElementType type = ElementType::Float32) {
  return CsvCells::parse(text.toStdString()).and_then([&](const CsvCells& cells) { return csvTable(cells, type); });
}

}  // namespace

class CsvTest : public QObject {
  Q_OBJECT

 private slots:
  void readsLikeACleanFile_data() {
    QTest::addColumn<QByteArray>("text");
    const auto row = [](const char* name, const char* text) { QTest::newRow(name) << QByteArray(text); };
    row("clean", "0.5,-2\n1234.5,6\n");
    row("line ends", "0.5,-2\r\n\r\n  \r1234.5,6");
    row("semicolons and decimal commas", "0,5;-2\n1234,5;6\n;;\n");
    row("quoted decimal commas", "\"0,5\",-2\n\"1234,5\",6\n");
    row("tabs", "0.5\t-2\t\n1234.5\t6\t\n");
    row("spaces", "# a b\n 5.0e-01  -2.0e+00\n 1.2345e+03  6.0e+00\n");
    row("padded", "0.5, −2,\n+1234.5, 6.0,\n");
    row("stated separator", "sep=|\n0.5|-2\n1234.5|6\n");
    row("title and names", "Run 7, of March\n\nwidth,height\ncm,cm\n0.5,-2\n1234.5,6\n");
    row("group names", ",size\nwidth,height\n0.5,-2\n1234.5,6\n");
    row("pandas", ",0,1\n0,0.5,-2.0\n1,1234.5,6.0\n");
    row("R", "\"\",\"a\",\"b\"\n\"1\",0.5,-2\n\"2\",1234.5,6\n");
  }

  void readsLikeACleanFile() {
    QFETCH(QByteArray, text);
    const auto read = table(text);
    VERIFY_OK(read);
    QVERIFY(*read == Tensor::of<float>({2, 2}, {0.5, -2, 1234.5, 6}));
  }

  void refusesWhatItWouldHaveToGuess() {
    VERIFY_FAILS(table("1,2\r\n\r\n3,n/a\r\n"), "row 3, column 2: \"n/a\" is not a plain number");
    VERIFY_FAILS(table("n/a\n1\n2\n"), "row 1, column 1");
    VERIFY_FAILS(table("about 3\n1\n2\n"), "row 1, column 1");
    VERIFY_FAILS(table("#DIV/0!,#DIV/0!\n1,2\n"), "row 1, column 1");
    VERIFY_FAILS(table(",2\n3,4\n"), "row 1, column 1: the value is missing");
    VERIFY_FAILS(table("1,2\n3\n"), "row 1 has 2 values, but row 2 has 1");
    VERIFY_FAILS(table("1,250;2\n3;4\n"), "thousands or decimals");
    VERIFY_FAILS(table("1.250;2,5\n"), "thousands or decimals");
    VERIFY_FAILS(table("0,1\n0.5,2.5\n"), "pandas");
    VERIFY_FAILS(table(",a\n7,1\n3,2\n"), "row labels");
    VERIFY_FAILS(table("a,b,c\n1,2,\n"), "column 3 has a name but no values");
    VERIFY_FAILS(table("a\n\"\"\n1\n"), "row 2, column 1: the value is missing");
    VERIFY_FAILS(table("a\n1\n2\n\n4\n"), "row 4 is blank");
    VERIFY_FAILS(table("a\n\nb\n", ElementType::String), "row 2 is blank");
    VERIFY_FAILS(table("```csv\na\n```\n", ElementType::String), "Markdown code fence");
    VERIFY_FAILS(table("1,cat\n2,dog\n"), "column 2 holds text");
    VERIFY_FAILS(table("a,b\n"), "no rows of numbers");
    VERIFY_FAILS(table("1,\"2\n"), "quotation mark");
  }

  void blankRowsAroundAColumnOrAfterEachValueAreLeftOut() {
    for (const char* text : {"\nsize\n\n1\n2\n3\n\n\n", "size\r\r\n1\r\r\n2\r\r\n3\r\r\n"})
      QVERIFY(table(text) == Tensor::of<float>({3, 1}, {1, 2, 3}));
  }

  void takesTheTypeWithoutChangingAValue() {
    QVERIFY(table("9007199254740993,9007199254740993.0,1e3", ElementType::Int64) ==
            Tensor::of<int64_t>({1, 3}, {9007199254740993, 9007199254740993, 1000}));
    QVERIFY(table("TRUE,false,1", ElementType::Bool) == Tensor::of<bool>({1, 3}, {true, false, true}));
    VERIFY_FAILS(table("1.5", ElementType::Int64), "int64 cannot hold \"1.5\"");
    VERIFY_FAILS(table("256", ElementType::UInt8), "uint8 cannot hold");
    VERIFY_FAILS(table("1e39"), "float32 cannot hold");
  }

  void stringsKeepTheSpacesAroundThem() {
    QVERIFY(table("a, b \r\n\r\n c,\td\r\n", ElementType::String) ==
            Tensor::ofStrings({2, 2}, {"a", " b ", " c", "\td"}));
    QVERIFY(table(" a, \"b, c\"\n\" d\" , e\n", ElementType::String)->text(0) == " a");
    QVERIFY(table("a, \"b, c\"\n", ElementType::String) == Tensor::ofStrings({1, 2}, {"a", "b, c"}));
  }

  void readsBackWhatItWrites() {
    const Scratch scratch;
    for (const Tensor& tensor :
         {Tensor::of<float>({2, 2}, {0.1F, 1e-30F, INFINITY, 3}), Tensor::of<float>({2, 2}, {0, 1, 0.5, 1.5}),
          Tensor::ofStrings({2, 1}, {"", "a"}), Tensor::ofStrings({1, 3}, {"a,b", "say \"x\"", " 1 2"})}) {
      VERIFY_OK(writeCsv(scratch.path("out.csv"), tensor));
      QVERIFY(table(scratch.read("out.csv").c_str(), tensor.type()) == tensor);
    }
  }

  void aStringNeverBecomesAFormula() { QCOMPARE(csvCell(Tensor::ofStrings({}, {"=1+1"}), 0), "\"'=1+1\""); }
};

REGISTER_TEST(CsvTest)
#include "csv_test.moc"
