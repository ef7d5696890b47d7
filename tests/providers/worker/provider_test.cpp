#include <QDir>
#include <QFile>
#include <QTemporaryDir>

#include "core/model/editor.h"
#include "core/model/load.h"
#include "core/platform/python.h"
#include "core/tensor/difference.h"
#include "core/tensor/npy.h"
#include "providers/api/capabilities.h"
#include "tests/providers/worker/fixtures.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"
#include "tests/support/targets.h"

using namespace onnxscope;

#define EXCLUDE(name, reason) \
  if (config_.provider == (name) || config_.spec() == (name)) QSKIP(reason)

// What every provider must do. Each test runs once for each, and on the newest ONNX Runtime.
class ProviderTest : public QObject {
  Q_OBJECT

  Worker worker_;
  ProviderConfig config_;

  // In place of the others: each execution provider of that Python which finds a device.
  void addRowsForPlugins() {
    choosePython(qgetenv("PLUGINS_PYTHON").toStdString());
    const ProviderInfo info = worker_.describeAll().front();
    for (const std::string& device : info.devices)
      QTest::newRow(device.c_str()) << ("onnxruntime:" + device).c_str() << "";
    QVERIFY(!info.devices.empty());
  }

  RunResult run(const ModelPtr& model, const NamedData& feeds, const RunOptions& options = {}) {
    return must(worker_.run(model, feeds, config_, options));
  }

  NamedData step(const ModelPtr& model, const NamedData& feeds) {
    Stepper stepper(worker_, model, feeds, config_);
    must(stepper.advance({}));
    if (stepper.state().failure) throw std::runtime_error(stepper.state().failure->message);
    return must(stepper.outputs());
  }

  void verifyBothWays(const ModelPtr& model, const NamedData& feeds, const NamedData& expected) {
    for (const NamedData& outputs : {succeeded(run(model, feeds)), step(model, feeds)}) {
      for (const auto& [name, datum] : expected) {
        const Difference difference = differenceBetween(datum, outputs.at(name));
        QVERIFY2(difference.agrees(), (name + ": " + difference.text()).c_str());
      }
    }
  }

 private slots:
  void initTestCase_data() {
    QTest::addColumn<QString>("provider");
    QTest::addColumn<QString>("library");
    if (qEnvironmentVariableIsSet("PLUGINS_PYTHON")) return addRowsForPlugins();
    if (!targetsPythonPath().empty()) {
      QTest::newRow("opencv") << "opencv" << "";
      return;
    }
    for (const Capabilities& known : allCapabilities()) {
      if (!known.isInPython) QTest::newRow(known.provider.data()) << known.provider.data() << "";
    }
    QTest::newRow("newest onnxruntime") << "onnxruntime" << newestOnnxRuntimePath().c_str();
    QTest::newRow("a script") << simulator().device.c_str() << "";
  }

  void init() {
    QFETCH_GLOBAL(QString, provider);
    QFETCH_GLOBAL(QString, library);
    config_ =
        must(withProviderSpec({.runtimeLibrary = library.toStdString(), .fallback = false}, provider.toStdString()));
    if (capabilitiesOf(config_).isInPython)
      choosePython(config_.provider == "opencv" ? targetsPythonPath() : testPythonPath());
  }

  void cleanupTestCase() { choosePython({}); }

  void describesItself() {
    const ProviderInfo info = must(worker_.describe(config_));
    QCOMPARE(info.provider, config_.provider);
    QVERIFY(!info.traits.name.empty() && !info.traits.version.empty());
    QCOMPARE(info.traits.needsInputRanks, config_.provider == "openvino");
  }

  void runsAgainWithOtherSizes() {
    const ModelPtr model =
        modelFromText("g (float[n] x) => (float[n] y) <float w = {2}> { m = Mul(x, w) y = Relu(m) }");
    verifyBothWays(model, {{"x", floats({-1, 3})}}, {{"y", floats({0, 6})}});
    verifyBothWays(model, {{"x", floats({1, 2, 3})}}, {{"y", floats({2, 4, 6})}});
    verifyBothWays(model, {{"x", floats({})}}, {{"y", floats({})}});
  }

  void carriesEveryKindOfElement_data() {
    QTest::addColumn<QString>("type");
    for (const char* type : {"float", "double", "float16", "bfloat16", "int8", "uint8", "int16", "int32", "int64",
                             "uint32", "bool", "string"}) {
      QTest::newRow(type) << type;
    }
  }

  void carriesEveryKindOfElement() {
    QFETCH(QString, type);
    if (type == "bfloat16") EXCLUDE("python", "numpy lacks the type, and the script's runtime takes no wider one.");
    if (type == "string") EXCLUDE("opencv", "It has no strings.");
    if (type == "string") EXCLUDE("openvino", "Its CPU plug-in damages the heap when it copies strings.");
    const ModelPtr model =
        modelFromText(QString("g (%1[3] x) => (%1[3] y) { y = Identity(x) }").arg(type).toStdString());
    const Datum x = must(floats({1, 0, 1}).tensor.cast(*elementTypeFromName(type.toStdString())));
    verifyBothWays(model, {{"x", x}}, {{"y", x}});
  }

  void carriesPackedElements() {
    EXCLUDE("python", "numpy lacks the type, and the script's runtime takes no wider one.");
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 21]>
      g (int4[3] x) => (float[3] y) <float s = {0.5}> { y = DequantizeLinear(x, s) })");
    verifyBothWays(model, {{"x", must(floats({-8, 1, 7}).tensor.cast(ElementType::Int4))}},
                   {{"y", floats({-4, 0.5, 3.5})}});
  }

  void carriesTheNarrowestTypes_data() {
    QTest::addColumn<QString>("type");
    QTest::addColumn<std::vector<float>>("values");
    QTest::newRow("int2") << "int2" << std::vector<float>{-2, -1, 0, 1, -2};
    QTest::newRow("uint2") << "uint2" << std::vector<float>{3, 2, 1, 0, 3};
    QTest::newRow("float8e8m0") << "float8e8m0" << std::vector<float>{1, 2, 4, 8, 0.5};
  }

  // ONNX Runtime has its own numbers for these, and releases differ in where they use them.
  void carriesTheNarrowestTypes() {
    EXCLUDE("opencv", "It does not read these types.");
    EXCLUDE("python", "numpy lacks the type, and the script's runtime takes no wider one.");
    EXCLUDE("openvino", "It does not read these types from ONNX.");
    QFETCH(QString, type);
    QFETCH(std::vector<float>, values);
    if (type == "float8e8m0" && config_.runtimeLibrary.empty()) EXCLUDE("onnxruntime", "1.26 lacks this type.");
    const ElementType element = elementTypeFromName(type.toStdString()).value();
    const ModelPtr model = modelFromText(fmt::format(R"(<ir_version: 13, opset_import: ["": 25]>
      g ({0}[5] x, float[5] f) => (float[5] wide, {0}[5] narrow) {{ wide = Cast<to = 1>(x) narrow = Cast<to = {1}>(f) }})",
                                                     type.toStdString(), static_cast<int>(element)));
    const Datum x = must(floats(values).tensor.cast(element));
    verifyBothWays(model, {{"x", x}, {"f", floats(values)}}, {{"wide", floats(values)}, {"narrow", x}});
  }

  void carriesStringsWhole() {
    EXCLUDE("opencv", "It has no strings.");
    EXCLUDE("openvino", "It is given no strings.");
    using namespace std::string_literals;
    const ModelPtr model = modelFromText("g (string[3] x) => (string[3] y) { y = StringConcat(x, x) }");
    verifyBothWays(model, {{"x", Tensor::ofStrings({3}, {"a\0b"s, "", "c"})}},
                   {{"y", Tensor::ofStrings({3}, {"a\0ba\0b"s, "", "cc"})}});
  }

  void takesAnEmptySequence() {
    EXCLUDE("openvino", "It has no sequences as inputs or outputs.");
    if (capabilitiesOf(config_).isInPython) QSKIP("A provider in Python takes only tensors.");
    const ModelPtr model = modelFromText(R"(g (seq(int64[n]) s, int64[n] x) => (seq(int64[n]) y, seq(int64[n]) same) {
      y = SequenceInsert(s, x)
      same = Identity(s)
    })");
    const Datum empty(Datum::Kind::Sequence, {});
    verifyBothWays(model, {{"s", empty}, {"x", integers({2})}},
                   {{"y", Datum(Datum::Kind::Sequence, {integers({2})})}, {"same", empty}});
  }

  // Stepping runs these itself, and shares the items of a sequence with those that grow from it.
  void keepsSequencesThatGrewFromOneApart() {
    EXCLUDE("openvino", "It has no sequences as inputs or outputs.");
    if (capabilitiesOf(config_).isInPython) QSKIP("A provider in Python takes only tensors.");
    const ModelPtr model = modelFromText(R"(g (seq(float[1]) s, float[1] a, float[1] b)
        => (seq(float[1]) sa, seq(float[1]) sb, seq(float[1]) middle, seq(float[1]) rest, seq(float[1]) swapped,
            float[1] item, int64 length) <int64 zero = {0}, int64 last = {-1}> {
      sa = SequenceInsert(s, a)
      sb = SequenceInsert(s, b)
      middle = SequenceInsert(sa, b, last)
      rest = SequenceErase(middle, zero)
      shorter = SequenceErase(sa)
      swapped = SequenceInsert(shorter, b)
      item = SequenceAt(middle, last)
      length = SequenceLength(s)
    })");
    const auto sequence = [](const std::vector<float>& values) {
      Datum datum(Datum::Kind::Sequence, {});
      for (const float value : values) datum.items.push_back(floats({value}));
      return datum;
    };
    verifyBothWays(model, {{"s", sequence({1})}, {"a", floats({2})}, {"b", floats({3})}},
                   {{"sa", sequence({1, 2})},
                    {"sb", sequence({1, 3})},
                    {"middle", sequence({1, 3, 2})},
                    {"rest", sequence({3, 2})},
                    {"swapped", sequence({1, 3})},
                    {"item", floats({2})},
                    {"length", Tensor::of<int64_t>({}, {1})}});
  }

  // OpenVINO gives an input the name of a Dropout that reads it.
  void passesValuesThroughDropout() {
    const ModelPtr model = modelFromText(R"(g (float[2] unused, float[2] x, float ratio, float[2] z) => (float[2] y) {
      a = Dropout(x, ratio)
      n = Neg(z)
      b = Dropout(n)
      y = Sub(a, b)
    })");
    verifyBothWays(model,
                   {{"unused", floats({0, 0})},
                    {"x", floats({1, 2})},
                    {"ratio", Tensor::of<float>({}, {0.5})},
                    {"z", floats({10, 20})}},
                   {{"y", floats({11, 22})}});
  }

  void stepsAsItRuns_data() {
    QTest::addColumn<QString>("text");
    QTest::newRow("fixed")
        << "g (float[6] x, int64[1] fed) => (float[a] y, int64[a] at) <int64[1] k = {3}> { y, at = TopK(x, k) }";
    QTest::newRow("dynamic size") << "g (float[n] x, int64[1] fed) => (float[a] y, int64[a] at) <int64[1] k = {3}> { t "
                                     "= Abs(x) y, at = TopK(t, k) }";
    QTest::newRow("fed setting")
        << "g (float[6] x, int64[1] fed) => (float[a] y, int64[a] at) { y, at = TopK(x, fed) }";
    QTest::newRow("setting from a shape")
        << "g (float[6] x, int64[1] fed) => (float[a] y, int64[a] at) { k = Shape(x) y, at = TopK(x, k) }";
    QTest::newRow("fed repeats") << "g (float[6] x, int64[1] fed) => (float[a] y) { y = Tile(x, fed) }";
  }

  // OpenVINO has other kernels for dynamic nodes, which put equal values in another order.
  void stepsAsItRuns() {
    if (QTest::currentDataTag() == std::string("dynamic size"))
      EXCLUDE("onnxruntime:OpenVINO", "It is told the shapes of a stepped node, and then orders ties in another way.");
    QFETCH(QString, text);
    const ModelPtr model = modelFromText(text.toStdString());
    const NamedData feeds{{"x", ones({6})}, {"fed", integers({3})}};
    QVERIFY(step(model, feeds) == succeeded(run(model, feeds)));
  }

  void keepsSeveralModelsLoaded() {
    EXCLUDE("eigen", "Its time to load is that of each run.");
    const ModelPtr encoder = modelFromText("g (float[1] x) => (float[1] y) { y = Neg(x) }");
    const ModelPtr decoder = modelFromText("g (float[1] x) => (float[1] y) { y = Add(x, x) }");
    const ModelPtr head = modelFromText("g (float[1] x) => (float[1] y) { y = Mul(x, x) }");
    const NamedData feeds{{"x", floats({3})}};
    std::map<ModelPtr, double> loadSeconds;
    for (int turn = 0; turn < 2; ++turn) {
      for (const auto& [model, y] : {std::pair(encoder, -3.F), {decoder, 6.F}, {head, 9.F}}) {
        const RunResult result = run(model, feeds);
        QCOMPARE(succeeded(result).at("y"), floats({y}));
        loadSeconds.emplace(model, result.loadSeconds);
        QVERIFY(result.loadSeconds > 0 && result.loadSeconds == loadSeconds.at(model));
      }
    }
  }

  void showsItsOptimisedGraphIfItSaysSo() {
    EXCLUDE("onnxruntime:OpenVINO", "ONNX Runtime cannot save a compiled partition.");
    const ModelPtr model = modelFromText("g (float[1] x) => (float[1] y) { a = Identity(x) [kept] y = Neg(a) }");
    const Result<ModelPtr> optimized = worker_.optimizedModel(model, config_);
    QCOMPARE(optimized.has_value(), capabilitiesOf(config_).hasOptimizer);
    if (optimized) QVERIFY((*optimized)->allNodes().size() == 1 && (*optimized)->findNode("kept"));
  }

  void carriesScalarsAndLargeTensors() {
    const ModelPtr model = modelFromText(R"(g (float[n] x, float k) => (float[n] y, float sum) {
      y = Mul(x, k)
      sum = ReduceSum<keepdims = 0>(x)
    })");
    verifyBothWays(model, {{"x", ones({100'000})}, {"k", Tensor::of<float>({}, {1})}},
                   {{"y", ones({100'000})}, {"sum", Tensor::of<float>({}, {100'000})}});
  }

  void carriesSequences() {
    EXCLUDE("openvino", "It has no sequences as inputs or outputs.");
    if (capabilitiesOf(config_).isInPython) QSKIP("A provider in Python takes only tensors.");
    const ModelPtr model =
        modelFromText("g (seq(float[n]) s, float[n] x) => (seq(float[n]) y) { y = SequenceInsert(s, x) }");
    verifyBothWays(model, {{"s", Datum(Datum::Kind::Sequence, {floats({1})})}, {"x", floats({2})}},
                   {{"y", Datum(Datum::Kind::Sequence, {floats({1}), floats({2})})}});
  }

  void acceptsAnInputThatNothingReads() {
    const ModelPtr model = modelFromText("g (float[1] x, float[1] unused) => (float[1] y) { y = Neg(x) }");
    verifyBothWays(model, {{"x", floats({1})}, {"unused", floats({0})}}, {{"y", floats({-1})}});
  }

  void runsATransformer() {
    const NamedData feeds = must(readNpz(examplePath("shared-symbol", "good.npz")));
    const ModelPtr model = exampleModel("shared-symbol");
    verifyBothWays(model, feeds, succeeded(must(worker_.run(model, feeds, {}))));
  }

  void locatesAFailure_data() {
    QTest::addColumn<QString>("label");
    QTest::newRow("named") << "[join]";
    QTest::newRow("unnamed") << "";
  }

  void locatesAFailure() {
    QFETCH(QString, label);
    const ModelPtr model = modelFromText(QString(R"(g (float[a, b] x, float[c, d] z) => (float[e, f] y) {
      twice = Concat<axis = 0>(x, x)
      %1 joined = Concat<axis = 0>(twice, z)
      y = Softmax(joined)
    })")
                                             .arg(label)
                                             .toStdString());
    const NamedData feeds{{"x", ones({1, 2})}, {"z", ones({1, 3})}};
    const NodeId join = model->producer(valueNamed(*model, "joined"));
    const RunResult result = run(model, feeds);
    QVERIFY(result.failure);
    // OpenCV's message names no node, so only stepping finds it.
    QVERIFY2(result.failure->node == join || config_.provider == "opencv", result.failure->message.c_str());
    QCOMPARE(result.failure->stage, RunFailure::Stage::Run);

    Stepper stepper(worker_, model, feeds, config_);
    must(stepper.advance({}));
    QCOMPARE(stepper.state().reason, StepState::Reason::Failed);
    QCOMPARE(stepper.state().failure->node, join);
    QVERIFY(!stepper.state().failure->message.empty());
  }

  void locatesAnUnknownOperator() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "acme": 1]>
      g (float[1] x) => (float[1] y) { a = Neg(x) [mystery] y = acme.Mystery(a) })");
    const RunResult result = run(model, {{"x", floats({1})}});
    QVERIFY(result.failure);
    QVERIFY2(result.failure->node == nodeNamed(*model, "mystery"), result.failure->message.c_str());
  }

  void namesTheInputThatDoesNotFit() {
    const ModelPtr model = modelFromText("g (float[2] x, float[2] z) => (float[2] y) { y = Add(x, z) }");
    const Datum x = floats({1, 2});
    for (const NamedData& feeds :
         {NamedData{{"x", x}}, NamedData{{"x", x}, {"z", integers({1, 2})}}, NamedData{{"x", x}, {"z", ones({3})}}}) {
      const RunResult result = run(model, feeds);
      QVERIFY(result.failure);
      QVERIFY2(result.failure->stage == RunFailure::Stage::Feed, result.failure->message.c_str());
      QCOMPARE(result.failure->value, valueNamed(*model, "z"));
    }
  }

  void mapsIdsBackForAnEditedModel() {
    EXCLUDE("opencv", "Its message names no node.");
    const ModelPtr base = modelFromText(R"(g (float[a, b] x, float[c, d] z) => (float[e, f] y) {
      [first] n = Neg(x)
      [last] y = Softmax(n)
    })");
    ModelEditor editor(base);
    const GraphId graph = base->mainGraph().id;
    const ValueId joined = editor.addValue(graph, "joined");
    const NodeId added = editor.addNode(graph,
                                        {.opType = "Concat",
                                         .inputs = {valueNamed(*base, "n"), valueNamed(*base, "z")},
                                         .outputs = {joined},
                                         .attributes = {Attribute::ofInt("axis", 0)}},
                                        nodeNamed(*base, "last"));
    editor.node(nodeNamed(*base, "last")).inputs = {joined};
    const ModelPtr model = editor.finish();

    const RunResult result = run(model, {{"x", ones({1, 2})}, {"z", ones({1, 3})}});
    QVERIFY(result.failure);
    QCOMPARE(result.failure->node, added);

    Stepper stepper(worker_, model, {{"x", ones({1, 2})}, {"z", ones({1, 2})}}, config_);
    must(stepper.advance({.until = added}));
    QCOMPARE(stepper.state().next, nodeNamed(*base, "last"));
    QCOMPARE(stepper.state().observed.at(joined).dims, (Dims{2, 2}));
    QCOMPARE(must(stepper.value(joined)), Datum(Tensor::of<float>({2, 2}, {-1, -1, 1, 1})));
  }

  void repeatsSeededRandomOperators() {
    EXCLUDE("opencv", "It lacks the operator.");
    const ModelPtr model = modelFromText(R"(g (float[8] x) => (float[8] a, float[8] b) {
      a = RandomUniformLike(x)
      b = RandomUniformLike(x)
    })");
    const NamedData feeds{{"x", ones({8})}};
    const NamedData first = succeeded(run(model, feeds, {.seedRandomOperators = true}));
    QVERIFY(first.at("a") != first.at("b"));
    QVERIFY(succeeded(run(model, feeds, {.seedRandomOperators = true})) == first);
    QVERIFY(step(model, feeds) == first);
  }

  void profilesTheUsersNodes() {
    EXCLUDE("onnxruntime:OpenVINO", "A compiled partition is timed as a whole.");
    const ModelPtr model = modelFromText("g (float[n, n] x) => (float[n, n] y) { [product] y = MatMul(x, x) }");
    const RunResult result = run(model, {{"x", ones({200, 200})}}, {.profile = true, .repeats = 2});
    const auto slowest = std::ranges::max_element(result.profile, {}, &KernelTime::seconds);
    QVERIFY(slowest != result.profile.end() && slowest->seconds > 0);
    QCOMPARE(slowest->nodes, std::vector{nodeNamed(*model, "product")});
  }

  void readsExternalData() {
    const QTemporaryDir folder;
    writeExternalModel(folder.filePath("model.onnx"), folder.filePath("w.bin"));
    const ModelPtr model = must(loadModel(folder.filePath("model.onnx").toStdString()));
    for (const ModelPtr& version : {model, edited(model)}) {
      verifyBothWays(version, {{"x", floats({1, 2})}}, {{"y", floats({11, 22})}});
    }
  }

  void stepsANodeWhoseAttributeIsExternal() {
    const std::string value = protobufField(1, "value") + protobufField(5, externalFloats(1)) + "\xa0\x01\x04";
    const std::string node =
        protobufField(1, "s") + protobufField(2, "y") + protobufField(4, "ConstantOfShape") + protobufField(5, value);
    const std::string rest = must(serializeModel(*modelFromText("g (int64[1] s) => (float[n] y) {}")));
    const Scratch folder;
    folder.write("w.bin", floats({7}).tensor.packed());
    const ModelPtr model = must(loadModel(folder.write("model.onnx", rest + protobufField(7, protobufField(1, node)))));
    QCOMPARE(step(model, {{"s", integers({2})}}).at("y"), floats({7, 7}));
  }

  // As Hugging Face's cache holds a model: links from a snapshot to a folder of blobs.
  void readsExternalDataThroughLinks() {
    const QTemporaryDir cache;
    QVERIFY(QDir(cache.path()).mkpath("snapshots/main") && QDir(cache.path()).mkpath("blobs"));
    writeExternalModel(cache.filePath("blobs/1"), cache.filePath("blobs/2"));
    QVERIFY(QFile::link("../../blobs/1", cache.filePath("snapshots/main/model.onnx")));
    QVERIFY(QFile::link("../../blobs/2", cache.filePath("snapshots/main/w.bin")));
    const ModelPtr model = must(loadModel(cache.filePath("snapshots/main/model.onnx").toStdString()));
    verifyBothWays(edited(model), {{"x", floats({1, 2})}}, {{"y", floats({11, 22})}});
    EXCLUDE("openvino", "It refuses the links, in the user's program too.");
    EXCLUDE("onnxruntime:OpenVINO", "So does ONNX Runtime 1.24.1, which its wheel has.");
    verifyBothWays(model, {{"x", floats({1, 2})}}, {{"y", floats({11, 22})}});
  }

  void refusesExternalDataOutsideTheFolder() {
    const QTemporaryDir folder;
    const QTemporaryDir elsewhere;
    writeExternalModel(folder.filePath("model.onnx"), elsewhere.filePath("private"));
    QVERIFY(QFile::link(elsewhere.filePath("private"), folder.filePath("w.bin")));
    const std::string path = folder.filePath("model.onnx").toStdString();
    const NamedData feeds{{"x", floats({1, 2})}};

    const ModelPtr model = must(loadModel(path));
    const RunResult result = run(model, feeds);
    QVERIFY(result.failure && result.failure->stage == RunFailure::Stage::Load);
    QCOMPARE(result.failure->value, valueNamed(*model, "w"));
    Stepper stepper(worker_, model, feeds, config_);
    must(stepper.advance({}));
    QCOMPARE(stepper.state().reason, StepState::Reason::Failed);

    verifyBothWays(edited(must(loadModel(path, {.followLinks = true}))), feeds, {{"y", floats({11, 22})}});
  }
};

REGISTER_TEST(ProviderTest)
#include "provider_test.moc"
