#include <QDateTime>

#include "core/model/links.h"
#include "core/model/onnx_library.h"
#include "core/model/save.h"
#include "tests/core/model/fixtures.h"

using namespace onnxscope;

class ExternalDataTest : public QObject {
  Q_OBJECT

 private slots:
  void readsByOffset() {
    const Scratch folder;
    folder.write("sub/w.bin", ramp(4).packed());
    const ModelPtr model =
        loadModel(folder.write("m.onnx", externalModel({{"location", "sub/w.bin"}, {"offset", "8"}}))).value();
    QVERIFY(weightOf(model)->read().value() == ramp(2, 2));
    QCOMPARE(weightOf(model)->externalFile(), "sub/w.bin");
    QVERIFY(checkerFindings(*model).empty());
  }

  void refusedDataOpensButReachesNoRuntime() {
    const Scratch folder;
    const std::string outside = folder.write("outside.bin", ramp(2).packed());
    folder.write("model/w.bin", ramp(2).packed());
    folder.write("model/pointer.bin", "version https://git-lfs.github.com/spec/v1\n");
    folder.link("model/link.bin", outside);
    folder.link("model/up", folder.path(""));
    const std::vector<std::pair<Metadata, std::string>> cases{
        {{{"location", outside}}, "absolute path"},
        {{{"location", "../outside.bin"}}, "\"..\""},
        {{{"location", "..\\outside.bin"}}, "\"..\""},
        {{{"location", "link.bin"}}, "outside the model's folder"},
        {{{"location", "up/outside.bin"}}, "outside the model's folder"},
        {{{"location", "w.bin"}, {"location", "../outside.bin"}}, "twice"},
        {{{"location", "w.bin"}, {"offset", "4"}}, "has only 8 bytes"},
        {{{"location", "w.bin"}, {"offset", "-4"}}, "not a number of bytes"},
        {{{"location", "w.bin"}, {"offset", "4"}, {"length", "9223372036854775807"}}, "has only 8 bytes"},
        {{{"location", "w.bin"}, {"length", "4"}}, "needs 8 bytes"},
        {{{"location", "absent.bin"}}, "\"absent.bin\" is missing"},
        {{{"location", "pointer.bin"}}, "Git LFS pointer"},
        {{{"location", "."}}, "is a folder"},
        {{}, "no file is named"}};
    for (const auto& [entries, cause] : cases) {
      const Result<ModelPtr> model = loadModel(folder.write("model/m.onnx", externalModel(entries)));
      VERIFY_OK(model);
      VERIFY_FAILS(weightOf(*model)->check(), cause);
      VERIFY_FAILS(weightOf(*model)->read(), cause);
      VERIFY_FAILS(serializeModel(**model), cause);
      VERIFY_FAILS(saveModel(**model, folder.path("saved.onnx")), cause);
      QCOMPARE(checkerFindings(**model).size(), 1);
    }
  }

  void followsALinkOnlyWhenAsked() {
    const Scratch folder;
    folder.link("model/w.bin", folder.write("outside.bin", ramp(2).packed()));
    const std::string path = folder.write("model/m.onnx", externalModel({{"location", "w.bin"}}));
    QCOMPARE(unfollowedLinks(*loadModel(path).value()).size(), 1);
    const ModelPtr model = loadModel(path, {.followLinks = true}).value();
    QVERIFY(unfollowedLinks(*model).empty());
    QVERIFY(weightOf(model)->read().value() == ramp(2));
  }

  void opensHuggingFacesCache() {
    const Scratch folder;
    folder.write("models--a--b/blobs/1111", externalModel({{"location", "model.onnx_data"}}));
    folder.write("models--a--b/blobs/2222", ramp(2).packed());
    folder.link("models--a--b/snapshots/rev/onnx/model.onnx", "../../../blobs/1111");
    folder.link("models--a--b/snapshots/rev/onnx/model.onnx_data", "../../../blobs/2222");
    const ModelPtr model = loadModel(folder.path("models--a--b/snapshots/rev/onnx/model.onnx")).value();
    QVERIFY(weightOf(model)->read().value() == ramp(2));

    folder.link("models--c--d/snapshots/rev/model.onnx", "../../../models--a--b/blobs/1111");
    folder.link("models--c--d/snapshots/rev/model.onnx_data", "../../../models--a--b/blobs/2222");
    QCOMPARE(unfollowedLinks(*loadModel(folder.path("models--c--d/snapshots/rev/model.onnx")).value()).size(), 1);
  }

  void aReplacedFileStillGivesItsOldContent() {
    const Scratch folder;
    folder.write("w.bin", ramp(2).packed());
    const ModelPtr model = loadModel(folder.write("m.onnx", externalModel({{"location", "w.bin"}}))).value();
    VERIFY_OK(checkSourceUnchanged(*model));
    folder.write("w.bin", ramp(2, 7).packed());
    QVERIFY(weightOf(model)->read().value() == ramp(2));
    VERIFY_FAILS(checkSourceUnchanged(*model), "has changed");
    VERIFY_FAILS(serializeModel(*model), "has changed");
  }

  void aFileRewrittenInPlaceFails() {
    const Scratch folder;
    const std::string data = folder.write("w.bin", ramp(2).packed());
    const ModelPtr model = loadModel(folder.write("m.onnx", externalModel({{"location", "w.bin"}}))).value();
    QFile file(data.c_str());
    QVERIFY(file.open(QFile::ReadWrite | QFile::Unbuffered));
    file.write(ramp(2, 7).packed().data(), 8);
    file.setFileTime(QDateTime::currentDateTime().addSecs(1), QFile::FileModificationTime);
    VERIFY_FAILS(weightOf(model)->read(), "has changed");
    VERIFY_FAILS(saveModel(*model, folder.path("out.onnx")), "has changed");
  }
};

REGISTER_TEST(ExternalDataTest)
#include "external_data_test.moc"
