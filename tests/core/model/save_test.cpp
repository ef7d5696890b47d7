#include "core/model/save.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/model/editor.h"
#include "core/model/onnx_library.h"
#include "tests/core/model/fixtures.h"

using namespace onnxscope;

namespace {

constexpr int64_t count = 1 << 20;

ModelPtr withExternalRamp(const Scratch& folder, const std::string& name, float first = 0) {
  folder.write(name + ".data", ramp(count, first).packed());
  return loadModel(folder.write(name, externalModel({{"location", name + ".data"}}, count))).value();
}

ModelPtr withInlineRamp(const Scratch& folder, const std::string& name) {
  const ModelPtr model = parseModel(externalModel({}, count)).value();
  ModelEditor editor(model);
  editor.value(valueNamed(*model, "w")).weight = Weight::of(ramp(count));
  orThrow(saveModel(*editor.finish(), folder.path(name)));
  return loadModel(folder.path(name)).value();
}

bool holdsRamp(const std::string& path, float first = 0) {
  return weightOf(loadModel(path).value())->read().value() == ramp(count, first);
}

// The wait status of a child process that does the work.
int inChild(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) _exit(work() ? 0 : 1);
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace

class SaveTest : public QObject {
  Q_OBJECT

 private slots:
  void largeInlineWeightsStayOnDisk() {
    const Scratch folder;
    const ModelPtr model = withInlineRamp(folder, "m.onnx");
    QVERIFY(weightOf(model)->read().value() == ramp(count));
    QVERIFY(checkerFindings(*model).empty());
    QFile::resize(folder.path("m.onnx").c_str(), 100);
    VERIFY_FAILS(weightOf(model)->read(), "has changed");
  }

  void takesItsDataAlong() {
    const Scratch from;
    const Scratch to;
    VERIFY_OK(saveModel(*withExternalRamp(from, "m.onnx"), to.path("out.onnx")));
    QCOMPARE(to.names(), (QStringList{"out.onnx", "out.onnx.data"}));
    QVERIFY(holdsRamp(to.path("out.onnx")));
  }

  void streamsWhatItWouldSerialize() {
    const Scratch folder;
    for (const ModelPtr& model : {withExternalRamp(folder, "a.onnx"), withInlineRamp(folder, "b.onnx")}) {
      VERIFY_OK(writeSerialized(*model, folder.path("copy")));
      QVERIFY(folder.read("copy") == serializeModel(*model).value());
    }
  }

  void savesOverItsOwnSource() {
    const Scratch folder;
    for (const ModelPtr& model : {withExternalRamp(folder, "a.onnx"), withInlineRamp(folder, "b.onnx")}) {
      for (int time = 0; time < 2; ++time) VERIFY_OK(saveModel(*model, model->path()));
      QVERIFY(holdsRamp(model->path()));
    }
    QCOMPARE(folder.names(), (QStringList{"a.onnx", "a.onnx.data", "b.onnx"}));
  }

  void doesNotReplaceAModelThatIsItsOwnDataFile() {
    const Scratch folder;
    const std::string path = folder.write("m.onnx", externalModel({{"location", "m.onnx"}}));
    VERIFY_FAILS(saveModel(*loadModel(path).value(), path), "holds the model's weights");
  }

  void replacesAnEarlierExportWithItsData() {
    const Scratch folder;
    withExternalRamp(folder, "out.onnx", 5);
    VERIFY_OK(saveModel(*withExternalRamp(folder, "m.onnx"), folder.path("out.onnx")));
    QCOMPARE(folder.names(), (QStringList{"m.onnx", "m.onnx.data", "out.onnx", "out.onnx.data"}));
    QVERIFY(holdsRamp(folder.path("out.onnx")));
  }

  void theDataGetsTheModelsPermissions() {
    const Scratch folder;
    const ModelPtr model = withExternalRamp(folder, "m.onnx");
    const QString out = folder.write("out.onnx", "").c_str();
    QFile::setPermissions(out, QFile::ReadOwner | QFile::WriteOwner);
    for (int time = 0; time < 2; ++time) {
      VERIFY_OK(saveModel(*model, out.toStdString()));
      QVERIFY(!(QFile::permissions(out) & (QFile::ReadGroup | QFile::ReadOther)));
      QCOMPARE(QFile::permissions(out + ".data"), QFile::permissions(out));
    }
  }

  void leavesDataThatAnotherModelUses() {
    const Scratch folder;
    withExternalRamp(folder, "out.onnx", 5);
    const std::string backup = folder.write("out.bak", contentsOf(folder.path("out.onnx")));
    const ModelPtr model = withExternalRamp(folder, "m.onnx");
    VERIFY_OK(saveModel(*model, folder.path("out.onnx")));
    QVERIFY(holdsRamp(folder.path("out.onnx")));
    QVERIFY(holdsRamp(backup, 5));
    VERIFY_FAILS(saveModel(*model, folder.path("m.onnx.data")), "holds the model's weights");
  }

  void aFullDiskAKillOrACancelDamagesNothing() {
    const Scratch folder;
    withExternalRamp(folder, "out.onnx", 5);
    const ModelPtr model = withExternalRamp(folder, "m.onnx");
    const QStringList before = folder.names();
    const std::string out = folder.path("out.onnx");

    const auto withNoRoom = [&] {
      std::signal(SIGXFSZ, SIG_IGN);
      const rlimit room{count, count};
      setrlimit(RLIMIT_FSIZE, &room);
      return !saveModel(*model, out);
    };
    QCOMPARE(inChild(withNoRoom), 0);

    double reached = 0;
    const Progress cancelling{[&] { return reached > 0.5; }, [&](std::string_view, double at) { reached = at; }};
    const auto stopped = saveModel(*model, out, cancelling);
    QVERIFY(!stopped && stopped.error().cancelled);
    QCOMPARE(folder.names(), before);

    for (const double when : {0.0, 0.5, 1.0}) {
      const Progress killing{.listener = [&](std::string_view, double at) {
        if (at >= when) raise(SIGKILL);
      }};
      QVERIFY(WIFSIGNALED(inChild([&] { return saveModel(*model, out, killing).has_value(); })));
    }
    QVERIFY(holdsRamp(out, 5));
  }

  void saysWhyItCannotWrite() {
    const Scratch folder;
    const ModelPtr model = exampleModel("dynamic-rank");
    VERIFY_FAILS(saveModel(*model, folder.path("none/m.onnx")), "its folder does not exist");
    VERIFY_FAILS(saveModel(*model, folder.path(".")), "it is a folder");
  }
};

REGISTER_TEST(SaveTest)
#include "save_test.moc"
