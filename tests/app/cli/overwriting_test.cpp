#include <QDirIterator>

#include "tests/app/cli/program.h"
#include "tests/core/model/fixtures.h"

namespace onnxscope {

// No command writes over what it reads, or over a side file that the user did not name.
class OverwritingTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

  std::map<QString, std::string> allFiles() const {
    std::map<QString, std::string> files;
    for (QDirIterator each(program_.folder.path().c_str(), QDir::Files, QDirIterator::Subdirectories);
         each.hasNext();) {
      const QString path = each.next();
      files[path] = contentsOf(path.toStdString());
    }
    return files;
  }

 private slots:
  void initTestCase() {
    const Scratch& folder = program_.folder;
    for (const std::string data : {"w.bin", "w.png", "w.npz"}) {
      folder.write(data, ramp(2).packed());
      folder.write(data + ".onnx", externalModel({{"location", data}}));
    }
    folder.link("alias.bin", "w.bin");
    folder.write("x.csv", "1,2\n");
    folder.write("other.csv", "3,4\n");
    folder.write("set/input_0.pb", format::encodeTensor(Weight::of(ramp(2)), "x", format::inPlace).str());
    folder.write("mine.npz", "the user's own");
    folder.write("yours_repro.py", "print('the user wrote this')");
    program_.writeModel("nan.onnx", "g (float[2] x) => (float[2] y) { d = Sub(x, x) y = Div(d, d) }");
  }

  void refuses_data() {
    QTest::addColumn<QString>("message");
    QTest::newRow("run w.bin.onnx --save w.bin") << "the model's weights";
    QTest::newRow("run w.bin.onnx --save alias.bin") << "the model's weights";
    QTest::newRow("edit w.bin.onnx -o w.bin") << "the model's weights";
    QTest::newRow("compare w.bin.onnx --blame --save-optimized w.bin") << "the model's weights";
    QTest::newRow("render w.png.onnx -o w.png") << "the model's weights";
    QTest::newRow("w.png.onnx --screenshot w.png") << "the model's weights";
    QTest::newRow("reduce w.npz.onnx -o w.onnx") << "the model's weights";
    QTest::newRow("run nan.onnx --feed x=x.csv --feed x=other.csv --save x.csv") << "is a feed";
    QTest::newRow("run nan.onnx --feed set --save set/input_0.pb") << "part of a feed";
    QTest::newRow("reduce nan.onnx -o mine.onnx") << "mine.npz, which is not as reduce wrote it";
    QTest::newRow("reduce nan.onnx -o yours.onnx") << "yours_repro.py, which is not as reduce wrote it";
  }

  void refuses() {
    QFETCH(QString, message);
    const auto before = allFiles();
    VERIFY_EXITS(program_.call(QString(QTest::currentDataTag()).split(' ')), 2, message.toUtf8());
    for (const auto& [path, contents] : before) QVERIFY2(contentsOf(path.toStdString()) == contents, qPrintable(path));
  }

  void reduceReplacesItsOwnFilesUntilTheUserChangesThem() {
    const QStringList reduce{"reduce", "nan.onnx", "-o", "small.onnx"};
    VERIFY_EXITS(program_.call(reduce), 0, "Wrote");
    VERIFY_EXITS(program_.call(reduce), 0, "Wrote");
    program_.folder.write("small_repro.py", program_.folder.read("small_repro.py") + "print(outputs)\n");
    VERIFY_EXITS(program_.call(reduce), 2, "small_repro.py");
  }
};

REGISTER_TEST(OverwritingTest)

}  // namespace onnxscope

#include "overwriting_test.moc"
