#include "core/feeds/side_files.h"

#include <QFile>

#include <algorithm>

#include "core/base/guarded.h"
#include "core/feeds/recording.h"
#include "core/model/load.h"
#include "core/model/save.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

namespace onnxscope {

// No raw strings: moc misreads those with quotes and apostrophes in them.
class SideFilesTest : public QObject {
  Q_OBJECT

  std::optional<Scratch> folder_;
  ModelPtr model_;

  // A backtick stands for a double quote.
  std::string write(const std::string& name, std::string text) const {
    std::ranges::replace(text, '`', '"');
    return folder_->write(name, text);
  }

  Result<ImagePreprocessing> imageSettings(const std::string& text) const {
    write("preprocessor_config.json", text);
    return imagePreprocessingOf(*model_);
  }

  Result<GenerationConfig> generationSettings(const std::string& text) const {
    write("config.json", text);
    return generationConfigOf(*model_);
  }

  Result<Recording> recording(const std::string& text) const {
    write("000002.npz", "");
    return openRecording(write("recording.json", text));
  }

 private slots:
  void init() {
    folder_.emplace();
    orThrow(saveModel(*modelFromText("g (float[1] x) => (float[1] y) { y = Relu(x) }"), folder_->path("model.onnx")));
    model_ = loadModel(folder_->path("model.onnx")).value();
  }

  void labelsComeInAnyOfTheUsualForms() {
    const Labels expected{{0, "cat"}, {1, "baker's dog"}};
    for (const char* text :
         {"cat\r\nbaker's dog\r\n\r\n", "\xef\xbb\xbf cat, baker's dog\n", "[`cat`, `baker's dog`]",
          "[\n  `cat`,\n  `baker's dog`,\n]\n", "// exported\n[`cat`, `baker's dog`]", "['cat', `baker's dog`]",
          "{0: 'cat',\n 1: 'baker\\'s dog'}", "{`id2label`: {`1`: `baker's dog`, `0`: `cat`}}"}) {
      QVERIFY2(readLabels(write("labels.txt", text)).value_or(Labels()) == expected, text);
    }
    QVERIFY(labelsOf(*model_).value() == expected);
    QCOMPARE(readLabels(write("vocab.txt", "[PAD]\n[UNK]\n")).value().at(1), "[UNK]");
  }

  void damagedLabelsAreNotReadLineByLine() {
    VERIFY_FAILS(readLabels(write("labels.txt", "[\n`cat`,\n`do")), "labels.txt: it is not valid JSON");
    VERIFY_FAILS(readLabels(write("labels.txt", "{0: 'cat',\n1: dog}")), "labels.txt: it is not valid JSON");
    VERIFY_FAILS(readLabels(folder_->write("labels.json", "```json\n[]\n```")), "Markdown code fence");
    VERIFY_FAILS(readLabels(write("labels.txt", "caf\xe9\ntea\n")), "labels.txt: it is not UTF-8");
    write("config.json", "{`id2label`: ");
    VERIFY_FAILS(labelsOf(*model_), "config.json: it is not valid JSON");
  }

  void whatPythonWritesForInfinityChangesNoOtherSetting() {
    write("config.json", "{`time_step_limit`: [0.0, Infinity], `id2label`: {`0`: `value: NaN`}}");
    QCOMPARE(labelsOf(*model_).value().at(0), "value: NaN");
  }

  void aSizeIsANumberAListOrAnObject() {
    for (const char* size : {"[16, 24]", "{`height`: 16, `width`: 24.0}"}) {
      const ImagePreprocessing image = imageSettings(fmt::format("{{`size`: {}}}", size)).value();
      QVERIFY2(image.height == 16 && image.width == 24 && image.shortestSide == 0, size);
    }
    const ImagePreprocessing cropped = imageSettings("{`size`: 32, `crop_size`: 16}").value();
    QVERIFY(cropped.width == 16 && cropped.height == 16 && cropped.cropShare == 0.5);
  }

  void aBadSettingIsNamed() {
    VERIFY_FAILS(imageSettings("{`size`: {`height`: 1e30}}"), "height has 1e+30 where a smaller number belongs");
    VERIFY_FAILS(imageSettings("{`size`: `224`}"), "config.json: size has \"224\" where a whole number belongs");
    VERIFY_FAILS(imageSettings("{`size`: [1, 2, 3]}"), "where a height and a width belongs");
    VERIFY_FAILS(imageSettings("{`image_mean`: [0.5, NaN, 0.5]}"), "image_mean has \"NaN\" where a number belongs");
    VERIFY_FAILS(imageSettings("{`image_mean`: 0, `image_std`: [1, 0, 1]}"), "image_std has a 0");
    VERIFY_FAILS(imageSettings("[]"), "it must hold a JSON object");
    VERIFY_FAILS(generationSettings("{`eos_token_id`: [2, 1.5]}"), "eos_token_id has 1.5");
    VERIFY_FAILS(generationSettings("{`forced_decoder_ids`: [[1]]}"), "forced_decoder_ids has [1]");
    QCOMPARE(generationSettings("{`eos_token_id`: [2, 7]}").value().lastTokens, (std::vector<int64_t>{2, 7}));
  }

  void aRecordingNamesWhatIsWrongWithIt() {
    const Recording read = recording("{`version`: 1, `model`: `model.onnx`, `calls`: 3.0}").value();
    QVERIFY(read.model == model_->path() && read.calls == 3 && read.feeds.contains(2));
    VERIFY_FAILS(recording("{`version`: 1,}"), "Delete the comma");
    VERIFY_FAILS(recording("{`version`: 1}"), "it names no model");
    VERIFY_FAILS(recording("{`version`: 1, `model`: `m`, `providers`: [7]}"), "providers has 7 where a text belongs");
  }

  void filesPastTheLimitsAreRefused() {
    const std::string deep = "{`version`: " + std::string(300'000, '[') + std::string(300'000, ']') + "}";
    VERIFY_FAILS(recording(deep), "nested more than 98 deep");
    VERIFY_FAILS(generationSettings(deep), "nested more than 98 deep");
    VERIFY_FAILS(readLabels(write("labels.txt", std::string(1 << 20, ',') + "cat")), "limit of 1,048,576 labels");
    for (const char* name : {"recording.json", "config.json", "labels.txt"})
      QVERIFY(QFile::resize(folder_->path(name).c_str(), (16 << 20) + 1));
    VERIFY_FAILS(openRecording(folder_->path()), "recording.json: it is larger than the limit of 16.0 MiB");
    VERIFY_FAILS(generationConfigOf(*model_), "config.json: it is larger than the limit of 16.0 MiB");
    VERIFY_FAILS(readLabels(folder_->path("labels.txt")), "labels.txt: it is larger than the limit of 16.0 MiB");
  }
};

REGISTER_TEST(SideFilesTest)

}  // namespace onnxscope

#include "side_files_test.moc"
