#include "core/base/text.h"

#include <QProcess>

#include "core/base/letter_case.h"
#include "core/base/numbers.h"
#include "tests/support/test.h"

namespace onnxscope {

class TextTest : public QObject {
  Q_OBJECT

 private slots:
  void printableEscapesWhatATerminalObeys() {
    QCOMPARE(printable("a\x1b[2J\r\n\t\x7f"), "a\\x1b[2J\\x0d\\x0a\\x09\\x7f");
    QCOMPARE(printable(std::string("a\0b", 3)), "a\\x00b");
    QCOMPARE(printable("\xc2\x9b[2J"), "\\x9b[2J");
  }

  void printableKeepsEveryScript() {
    for (const char* text : {"", "café\u00a0×", "猫", "Ûŀ", "😀"}) QCOMPARE(printable(text), text);
  }

  void printableEscapesBytesThatAreNoCharacter() {
    QCOMPARE(printable("\x9b[2J"), "\\x9b[2J");
    QCOMPARE(printable("caf\xe9 au lait"), "caf\\xe9 au lait");
    QCOMPARE(printable("\xe7\x8c"), "\\xe7\\x8c");
    QCOMPARE(printable("\xe7\x1b[m"), "\\xe7\\x1b[m");
  }

  void aPythonLiteralCannotBeLeft() {
    QCOMPARE(pythonQuoted("a\"); b(\"\\"), "\"a\\\"); b(\\\"\\\\\"");
    QCOMPARE(pythonQuoted("a\nb"), "\"a\\x0ab\"");
  }

  void aShellGetsBackEachQuotedWord() {
    QCOMPARE(shellQuoted("dir/model-1.onnx"), "dir/model-1.onnx");
    for (const std::string word : {"", "a b", "it's", "$HOME", "`echo a`", "a;b", "*", "~", "\\", "a\nb", "#a", "猫"}) {
      QProcess shell;
      shell.start("sh", {"-c", QString::fromStdString("printf '[%s]' " + shellQuoted(word))});
      QVERIFY(shell.waitForFinished());
      QCOMPARE(shell.readAllStandardOutput().toStdString(), '[' + word + ']');
    }
  }

  void listsReadAsSentences() {
    QCOMPARE(listed({}), "");
    QCOMPARE(listed({"a"}), "a");
    QCOMPARE(listed({"a", "b"}, "or"), "a or b");
    QCOMPARE(listed({"a", "b", "c"}, "and", 3), "a, b and c");
    QCOMPARE(listed({"a", "b", "c", "d"}, "and", 3), "a, b and 2 more");
    QCOMPARE(joined({"a", "", "b"}, "/"), "a//b");
  }

  void countsAgreeWithTheirNouns() {
    QCOMPARE(counted(0, "node"), "0 nodes");
    QCOMPARE(counted(1, "axis", "axes"), "1 axis");
    QCOMPARE(counted(8031, "axis", "axes"), "8,031 axes");
  }

  void sizesTakeTheLargestUnit() {
    QCOMPARE(byteSizeText(1023), "1023 B");
    QCOMPARE(byteSizeText(1024), "1.0 KiB");
    QCOMPARE(byteSizeText(3 << 19), "1.5 MiB");
    QCOMPARE(byteSizeText(INT64_MAX), "8.0 EiB");
  }

  void onlyAsciiChangesItsCase() { QCOMPARE(lowerCase("@AZ[É.NPY"), "@az[É.npy"); }

  void aNumberIsTheWholeText() {
    QCOMPARE(numberFrom<int>("-12"), -12);
    QCOMPARE(numberFrom<double>("1.5e3"), 1500.0);
    for (const char* text : {"", " 1", "1 ", "+1", "1.0", "1,000", "0x10", "2147483648"})
      QVERIFY2(!numberFrom<int>(text), text);
    QVERIFY(!numberFrom<unsigned>("-1"));
  }
};

REGISTER_TEST(TextTest)

}  // namespace onnxscope

#include "text_test.moc"
