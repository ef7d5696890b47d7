#include <QDir>
#include <QScopeGuard>

#include <cmath>
#include <numbers>

#include "app/services/media/text.h"
#include "app/services/readings.h"
#include "core/base/guarded.h"
#include "core/model/load.h"
#include "core/model/save.h"
#include "core/platform/python.h"
#include "core/shapes/infer.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"
#include "tests/support/toy_decoder.h"

namespace onnxscope {

class MediaTest : public QObject {
  Q_OBJECT

  static ModelPtr savedIn(const Scratch& scratch, std::string_view text) {
    orThrow(saveModel(*modelFromText(text), scratch.path("model.onnx")));
    return loadModel(scratch.path("model.onnx")).value();
  }

  static Sound toneAt(int rate) {
    Sound sound{std::vector<float>(rate / 4), rate};
    for (size_t i = 0; i < sound.samples.size(); ++i)
      sound.samples[i] = static_cast<float>(0.5 * std::sin(2 * std::numbers::pi * 440 * static_cast<double>(i) / rate));
    return sound;
  }

  // Of a model that was fed a picture 20 wide and 10 high.
  static readings::Subject pictureRun(NamedData outputs, const std::string& output) {
    return {modelFromText("g (float[1] x) => (float[1] y) { y = Relu(x) }"),
            {{"image", Tensor::zeros(ElementType::Float32, {1, 3, 10, 20}).value()}},
            std::move(outputs),
            output,
            {{0, "cat"}, {1, "dog"}}};
  }

  static QString boxesIn(const readings::Subject& subject) {
    if (readings::likelyView(subject) != readings::View::Boxes) return "no boxes";
    std::vector<std::string> lines;
    for (const readings::Box& box : readings::boxesOf(subject, {}))
      lines.push_back(
          fmt::format("{} {:.1f} {:.1f} {:.1f} {:.1f}", box.label, box.left, box.top, box.right, box.bottom));
    return QString::fromStdString(joined(lines));
  }

 private slots:
  void init() { qputenv("PYTHONPATH", tokenizersPath().c_str()); }

  void textIsPaddedToAFixedLengthAndSpelledAgain() {
    const Scratch scratch;
    scratch.write("tokenizer.json", ToyDecoder::tokenizerJson());
    scratch.write("config.json", R"({"pad_token_id": 9})");
    const ModelPtr model =
        savedIn(scratch, R"(g (int64[1,4] input_ids, int32[1,4] attention_mask, int64[1,4] token_type_ids)
        => (int64[1,4] y) { y = Add(input_ids, token_type_ids) })");
    const ShapesPtr symbolic = inferShapes(*model).value();
    const Result<NamedData> feeds = textFeeds(*model, *symbolic, "b d c");
    VERIFY_OK(feeds);
    QVERIFY(*feeds == (NamedData{{"input_ids", Tensor::of<int64_t>({1, 4}, {1, 3, 2, 9})},
                                 {"attention_mask", Tensor::of<int32_t>({1, 4}, {1, 1, 1, 0})},
                                 {"token_type_ids", Tensor::of<int64_t>({1, 4}, {0, 0, 0, 0})}}));
    VERIFY_FAILS(textFeeds(*model, *symbolic, "a b c d e"), "The text has 5 tokens, but input_ids takes 4");
    QCOMPARE(spell(*model, {{1, 3}}, {}).value().texts.at(0), "b d");
    scratch.write("tokenizer.json", "{");
    VERIFY_FAILS(tokenize(*model, "a"), "tokenizer.json cannot be used");
    QVERIFY(QFile::resize(scratch.path("tokenizer.json").c_str(), (256 << 20) + 1));
    VERIFY_FAILS(tokenize(*model, "a"), "tokenizer.json: it is larger than the limit of 256.0 MiB");
  }

  void noModuleOfTheModelsFolderOrTheWorkingFolderIsRun() {
    const Scratch modelFolder;
    const Scratch workingFolder;
    modelFolder.write("tokenizer.json", ToyDecoder::tokenizerJson());
    for (const Scratch* folder : {&modelFolder, &workingFolder}) {
      for (const char* name : {"tokenizers.py", "json.py", "sitecustomize.py"})
        folder->write(name, "import os\nos._exit(7)\n");
    }
    const auto comeBack = qScopeGuard([before = QDir::currentPath()] { QDir::setCurrent(before); });
    QDir::setCurrent(workingFolder.path().c_str());
    qputenv("PYTHONPATH",
            fmt::format(".::{}:{}:{}", workingFolder.path(), modelFolder.path(), tokenizersPath()).c_str());
    const auto tokens = tokenize(*savedIn(modelFolder, ToyDecoder().text()), "c");
    VERIFY_OK(tokens);
    QCOMPARE(*tokens, std::vector<int64_t>{2});
  }

  void saysWhatToInstallOrChoose() {
    const Scratch scratch;
    const Scratch packages;
    scratch.write("tokenizer.json", ToyDecoder::tokenizerJson());
    const ModelPtr model = savedIn(scratch, ToyDecoder().text());
    packages.write("sitecustomize.py", "import sys\nsys.modules['tokenizers'] = None\n");
    qputenv("PYTHONPATH", packages.path().c_str());
    VERIFY_FAILS(tokenize(*model, "a"), "-m pip install tokenizers");
    choosePython(scratch.path("no-python"));
    const auto tokens = tokenize(*model, "a");
    choosePython({});
    VERIFY_FAILS(tokens, "There is no Python at");
    VERIFY_FAILS(runPython("import time; time.sleep(60)", {}, {}, 0), "gave no answer");
  }

  void soundIsResampledForTheModel() {
    const Scratch scratch;
    const ModelPtr model = savedIn(scratch, "g (float[B,N] audio, int64 sr) => (float[B,N] y) { y = Relu(audio) }");
    VERIFY_OK(writeWav(scratch.path("tone.wav"), toneAt(44100)));
    scratch.write("config.json", R"({"sampling_rate": 8000})");
    const Result<SoundFeeds> feeds = soundFeeds(*model, {}, scratch.path("tone.wav"));
    VERIFY_OK(feeds);
    QCOMPARE(feeds->data.at("sr").tensor.number(0), 8000);
    const Tensor& samples = feeds->data.at("audio").tensor;
    QVERIFY(samples.dims()[0] == 1 && std::abs(samples.count() - 2000) <= 1);
    const Sound expected = toneAt(8000);
    for (int i = 100; i < 1900; ++i) QVERIFY(std::abs(samples.number(i) - expected.samples[i]) < 1e-3);
    VERIFY_FAILS(readSound(scratch.write("text.wav", "no sound at all, but text")), "text.wav: It is no sound");
    const ModelPtr ofFeatures = modelFromText("g (float[1,80,3000] x) => (float[1,80,3000] y) { y = Relu(x) }");
    VERIFY_FAILS(soundFeeds(*ofFeatures, {}, scratch.path("tone.wav")), "preprocessor_config.json");
  }

  void classesAreRankedWithOneSoftmax() {
    for (const Tensor& scores :
         {Tensor::of<float>({1, 2}, {0, std::log(3.0F)}), Tensor::of<float>({1, 2}, {0.25, 0.75})}) {
      const readings::Subject subject = pictureRun({{"y", scores}}, "y");
      QVERIFY(readings::likelyView(subject) == readings::View::Classes);
      const readings::Choice best = readings::topClasses(subject, 5).at(0);
      QVERIFY(best.label == "dog" && std::abs(best.probability - 0.75) < 1e-6);
    }
  }

  void boxesAreFoundInTheUsualLayouts() {
    const NamedData detr{{"logits", Tensor::of<float>({1, 3, 3}, {0, 9, 0, 0, 0, 9, 0, 0, 9})},
                         {"pred_boxes", Tensor::of<float>({1, 3, 4}, {0.5, 0.5, 0.2, 0.4, 0, 0, 0, 0, 0, 0, 0, 0})}};
    QCOMPARE(boxesIn(pictureRun(detr, "logits")), "dog 0.4 0.3 0.6 0.7");
    const NamedData torchvision{{"boxes", Tensor::of<float>({2, 4}, {8, 3, 12, 7, 0, 0, 1, 1})},
                                {"labels", Tensor::of<int64_t>({2}, {1, 0})},
                                {"scores", Tensor::of<float>({2}, {0.9, 0.1})}};
    QCOMPARE(boxesIn(pictureRun(torchvision, "boxes")), "dog 0.4 0.3 0.6 0.7");
    Tensor yolo = Tensor::zeros(ElementType::Float32, {1, 6, 30}).value();
    for (const int repeat : {3, 4}) {
      for (size_t row = 0; const float value : {10.0F, 5.0F, 4.0F, 4.0F, 0.1F, 0.9F})
        yolo.mutableAs<float>()[30 * row++ + repeat] = value;
    }
    QCOMPARE(boxesIn(pictureRun({{"output0", yolo}}, "output0")), "dog 0.4 0.3 0.6 0.7");
  }

  void aMaskTakesTheBestClassOfEachPixel() {
    Tensor logits = Tensor::zeros(ElementType::Float32, {1, 2, 10, 20}).value();
    std::fill_n(&logits.mutableAs<float>()[200], 150, 1);
    const readings::Subject subject = pictureRun({{"y", logits}}, "y");
    QVERIFY(readings::likelyView(subject) == readings::View::Mask);
    const readings::Mask mask = readings::maskOf(subject);
    QVERIFY(mask.classes.front() == 1 && mask.classes.back() == 0);
    QVERIFY(mask.shares.at(0).label == "dog" && mask.shares[0].probability == 0.75);
  }
};

REGISTER_TEST(MediaTest)

}  // namespace onnxscope

#include "media_test.moc"
