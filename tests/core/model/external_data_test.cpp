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
      VERIFY_FAILS(checkExternalData(**model), cause);
      VERIFY_FAILS(serializeModel(**model), cause);
      VERIFY_FAILS(saveModel(**model, folder.path("saved.onnx")), cause);
      QCOMPARE(checkerFindings(**model).size(), 1);
    }
  }

  void findsDataWhereverAModelCanNameIt() {
    using namespace format;
    const auto field = [](uint32_t number, const std::string& bytes) {
      Writer out;
      out.bytes(number, bytes);
      return out.str();
    };
    const auto attribute = [](AttributeKind kind, const std::string& value) {
      Writer out(value);
      out.integer(attribute_field::Kind, static_cast<int>(kind));
      return out.str();
    };
    const auto inNode = [&](const std::string& bytes) {
      return field(model_field::Graph, field(graph_field::Node, field(node_field::Attribute, bytes)));
    };
    const auto inTraining = [&](const std::string& bytes) {
      return field(model_field::TrainingInfo, field(training_field::Algorithm, field(graph_field::Initializer, bytes)));
    };
    const auto check = [&](const std::string& bytes) {
      return parseModel(field(model_field::Graph, "") + bytes).and_then([](const ModelPtr& model) {
        return checkExternalData(*model);
      });
    };
    const WeightPtr weight = Weight::of(ramp(2));
    const std::string inside = encodeTensor(weight, "location", inPlace).str();
    const std::string outside = encodeTensor(weight, "w", [](auto&) { return Metadata{{"location", "/w"}}; }).str();
    const std::string value = field(attribute_field::Tensor, outside);
    const std::string sparse = field(sparse_field::Values, inside) + field(sparse_field::Indices, outside);

    VERIFY_FAILS(check(inNode(attribute(AttributeKind::Tensor, value))), "absolute path");
    VERIFY_FAILS(check(field(model_field::Graph, field(graph_field::SparseInitializer, sparse))), "absolute path");
    VERIFY_FAILS(check(field(model_field::Function,
                             field(function_field::AttributeDefault, attribute(AttributeKind::Tensor, value)))),
                 "absolute path");
    VERIFY_FAILS(check(inNode(attribute(AttributeKind::Int, value))), "wrong type");
    VERIFY_FAILS(check(inNode(attribute(AttributeKind::Tensor, value + field(attribute_field::Tensor, inside)))),
                 "damaged");
    VERIFY_FAILS(check(inTraining(outside)), "training graphs");
    VERIFY_OK(check(inTraining(inside)));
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
