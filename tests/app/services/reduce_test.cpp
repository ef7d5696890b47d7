#include "app/services/reduce.h"

#include "app/services/profile.h"
#include "core/model/editor.h"
#include "core/model/load.h"
#include "core/model/onnx_library.h"
#include "core/model/save.h"
#include "core/shapes/infer.h"
#include "core/tensor/npy.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

const NamedData rampFeeds{{"x", Tensor::of<float>({4}, {1, 2, 3, 4})}};

NamedData feedsOf(const std::string& example, const char* file = "bad.npz") {
  return readNpz(examplePath(example, file)).value();
}

std::string namesIn(const Reduction& reduction) {
  std::string names;
  for (const NodeId id : reduction.model->mainGraph().nodes) names += reduction.model->node(id).name + ' ';
  return names;
}

}  // namespace

class ReduceTest : public QObject {
  Q_OBJECT

  Worker worker_;

 private slots:
  void theSavedFilesFailAsTheOriginalDid_data() {
    QTest::addColumn<int>("mostNodes");
    QTest::newRow("position-table") << 3;
    QTest::newRow("cache-mask") << 3;
    QTest::newRow("shared-symbol") << 20;
  }

  void theSavedFilesFailAsTheOriginalDid() {
    QFETCH(int, mostNodes);
    const std::string example = QTest::currentDataTag();
    const ModelPtr model = exampleModel(example);
    const auto reduction = reduceModel(worker_, {model, {}, feedsOf(example), true});
    VERIFY_OK(reduction);
    QVERIFY(std::ssize(reduction->model->allNodes()) <= mostNodes);
    // A fault of sizes needs the shapes, and no other values.
    for (const std::string& name : reduction->kept) {
      const WeightPtr weight = reduction->model->constant(valueNamed(*reduction->model, name));
      const Tensor tensor = weight ? weight->read().value() : reduction->feeds.at(name).tensor;
      QVERIFY2(tensor.type() == ElementType::Int64 && tensor.count() <= 8, name.c_str());
    }

    const Scratch folder;
    const ReductionFiles files(folder.path("small.onnx"));
    VERIFY_OK(files.write(*reduction));
    const ModelPtr saved = loadModel(files.model).value();
    QCOMPARE(checkerFindings(*saved), std::vector<std::string>());
    QCOMPARE(worker_.run(saved, readNpz(files.feeds).value(), {}).value().failure.value().message,
             worker_.run(model, feedsOf(example), {}).value().failure.value().message);
    QVERIFY(contentsOf(files.script).find(R"(ort.InferenceSession("small.onnx")") != std::string::npos);
    VERIFY_FAILS(files.checkSpare(*model, {.origins = {{"x", files.feeds}}}), "is a feed");
  }

  void keepsOnlyTheNumbersThatTheFaultNeeds() {
    const ModelPtr model = modelFromText(R"(g (float[4] x) => (float[4] y)
      <float[4] shift = {0.1, 0.2, 0.3, 0.4}, float[4] exact = {0.5, 0.25, 0, 0.125}> {
      [before] a = Add(x, shift)
      [divide] b = Div(exact, exact)
      [after] y = Mul(a, b) })");
    const auto reduction = reduceModel(worker_, {model, {}, rampFeeds, true});
    VERIFY_OK(reduction);
    QVERIFY(reduction->symptom.kind == Symptom::Kind::Nan);
    QCOMPARE(namesIn(*reduction), "divide ");
    QCOMPARE(reduction->kept, std::vector<std::string>{"exact"});
  }

  void randomWeightsAreNotTheOriginals() {
    const ModelPtr model = exampleModel("position-table");
    const Reduction reduction = reduceModel(worker_, {model, {}, feedsOf("position-table"), true}).value();
    const auto table = [](const Model& of) { return of.constant(valueNamed(of, "positions"))->read().value(); };
    QCOMPARE(table(*reduction.model).dims(), table(*model).dims());
    QVERIFY(table(*reduction.model) != table(*model));
  }

  void coefficientsInAttributesAreWeightsToo() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "ai.onnx.ml": 1]>
      g (float[n, m] x) => (float[n, m] y) { [scale] y = ai.onnx.ml.Scaler<scale = [0.3, 0.7], offset = [1.5, 2.5]>(x) })");
    const NamedData feeds{{"x", Tensor::of<float>({1, 3}, {1, 2, 3})}};
    QVERIFY(reduceModel(worker_, {model, {}, feeds})
                .value()
                .privacyText()
                .starts_with("It holds your own values in x, scale of scale and offset of scale."));
    const Reduction reduction = reduceModel(worker_, {model, {}, feeds, true}).value();
    const auto scales = [](const Model& of) { return of.node(nodeNamed(of, "scale")).attribute("scale")->floats; };
    QVERIFY(reduction.kept.empty() && scales(*reduction.model) != scales(*model));
  }

  void nothingPrivateIsLeftWhereverItWasKept() {
    const ModelPtr parsed = modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "my": 1], domain: "SECRET",
        producer_name: "SECRET", producer_version: "SECRET", doc_string: "SECRET", metadata_props: ["k": "SECRET"]>
      SECRET (float[n] x, bool c) => (float[n] y) <float scalar = {1234.5}, int64[3] tokens = {70123, 70124, 70125}> {
        [branch] y = If(c) <
          then_branch = SECRET () => (float[n] t) <float[2] inner = {1234.5, 1234.5}> {
            words = Constant<value_strings = ["SECRET"]>()
            found = RegexFullMatch<pattern = "SECRET">(words)
            filled = ConstantOfShape<value = float[1] {1234.5}>(tokens)
            a = my.Shift<by = 1234.5>(inner)
            b = Mul(a, scalar)
            t = Add(b, missing) },
          else_branch = SECRET () => (float[n] e) { e = Neg(x) }> }
      <domain: "my", opset_import: ["": 20], doc_string: "SECRET">
      Shift <by, table: tensor = float[2] {1234.5, 1234.5}> (a) => (b) {
        k = Constant<value: tensor = @table>()
        b = Add(a, k) })");
    // Field 1000, which no message has.
    const std::string unknownField = "\xc2\x3e\x06SECRET";
    ModelEditor editor(parsed);
    editor.header().extra = unknownField;
    for (const GraphId id : parsed->allGraphs()) editor.graph(id).extra = unknownField;
    for (const NodeId id : parsed->allNodes()) editor.node(id).extra = unknownField;
    for (const ValueId id : parsed->allValues()) editor.value(id).extra = unknownField;
    DeclaredType& type = editor.value(valueNamed(*parsed, "x")).declared;
    type.extra = type.shape->front().extra = unknownField;
    const NamedData feeds{{"x", Tensor::of<float>({1}, {1234.5})}, {"c", Tensor::of<bool>({}, {true})}};

    const Reduction reduction = reduceModel(worker_, {editor.finish(), {}, feeds, true}).value();
    QCOMPARE(reduction.kept, std::vector<std::string>());
    const Scratch folder;
    VERIFY_OK(ReductionFiles(folder.path("small.onnx")).write(reduction));
    const std::string files = folder.read("small.onnx") + folder.read("small.npz") + folder.read("small_repro.py");
    QVERIFY(files.find("RegexFullMatch") != files.npos && files.find("table") != files.npos);
    for (const std::string& secret :
         {std::string("SECRET"), Tensor::of<float>({}, {1234.5}).packed(), Tensor::of<int64_t>({}, {70123}).packed()})
      QCOMPARE(files.find(secret), files.npos);
  }

  void aShortFeedThatTheFaultNeedsIsNamed() {
    const ModelPtr model =
        modelFromText("g (int64[n] ids) => (float[n] y) <float[2] table = {1, 2}> { y = Gather(table, ids) }");
    const Reduction reduction =
        reduceModel(worker_, {model, {}, {{"ids", Tensor::of<int64_t>({1}, {7592})}}, true}).value();
    QCOMPARE(reduction.kept, std::vector<std::string>{"ids"});
    QVERIFY(reduction.privacyText().starts_with("It still holds your own values in ids,"));
  }

  void theScriptTurnsTelemetryOffBeforeTheImport() {
    const std::string ort = Reduction().python("m.onnx", "m.npz");
    QVERIFY(ort.find("ORT_DISABLE_TELEMETRY") < ort.find("import onnxruntime"));
    const std::string openVino = Reduction{.config = {.provider = "openvino"}}.python("m.onnx", "m.npz");
    QVERIFY(openVino.find("openvino_telemetry") < openVino.find("import openvino"));
  }

  void theScriptHasTheOptionsOfAProviderInPython() {
    const Reduction reduction{.config = {.provider = "opencv", .options = {{"engine", "new"}}}};
    QVERIFY(reduction.python("m.onnx", "m.npz").find(R"("--provider-option", "engine=new")") != std::string::npos);
  }

  void goesStraightToTheSourceOfANan() {
    std::string body = "[unread] aside = Log(v1)\n";
    for (int i = 0; i < 200; ++i) body += fmt::format("[n{}] v{} = {}(v{})\n", i, i + 1, i == 101 ? "Sqrt" : "Neg", i);
    const ModelPtr model = modelFromText("g (float[4] v0) => (float[4] v200) {" + body + '}');
    const Reduction reduction = reduceModel(worker_, {model, {}, {{"v0", rampFeeds.at("x")}}}).value();
    QCOMPARE(namesIn(reduction), "n101 ");
    QVERIFY(reduction.trials <= 2);
  }

  void reducesWhatOpenVinoRefusesInAFile() {
    const Scratch folder;
    const std::string path = folder.path("m.onnx");
    VERIFY_OK(saveModel(*modelFromText(R"(g (float[2, 2] x) => (float y) {
      [before] a = Relu(x)
      [refused] b = Det(a)
      [after] y = Neg(b) })"),
                        path));
    const NamedData feeds{{"x", Tensor::of<float>({2, 2}, {1, 2, 3, 4})}};
    const Reduction reduction =
        reduceModel(worker_, {loadModel(path).value(), {.provider = "openvino"}, feeds}).value();
    QCOMPARE(namesIn(reduction), "refused ");
    QVERIFY(!reduction.keptNotes);
  }

  void reducesAFailureToLoad() {
    const ModelPtr model = modelFromText(R"(g (float[4] x) => (float[4] y) {
      [before] a = Relu(x)
      b = Add(a, missing)
      [after] y = Neg(b) })");
    const auto reduction = reduceModel(worker_, {model, {}, rampFeeds});
    VERIFY_OK(reduction);
    QCOMPARE(namesIn(*reduction), "#1 ");
  }

  void reducesAWrongResultOfTheOptimiser() {
    const ModelPtr model = modelFromText(R"(g (int64[2] x) => (int64[2] y) <int64 one = {1}> {
      [before] a = Abs(x)
      [other] o = Neg(x)
      [divide] b = Div(one, a)
      [multiply] c = Mul(b, o)
      [after] y = Neg(c) })");
    const auto reduction = reduceModel(worker_, {model, {}, {{"x", Tensor::of<int64_t>({2}, {2, 3})}}});
    VERIFY_OK(reduction);
    QCOMPARE(namesIn(*reduction), "divide multiply ");
  }

  void refusesAModelThatWorks() {
    VERIFY_FAILS(reduceModel(worker_, {exampleModel("cache-mask"), {}, feedsOf("cache-mask", "good.npz")}),
                 "nothing to reduce");
  }

  void canBeCancelled() {
    int reports = 0;
    const Progress progress{[&] { return reports > 5; }, [&](std::string_view, double) { ++reports; }};
    QVERIFY(reduceModel(worker_, {exampleModel("shared-symbol"), {}, feedsOf("shared-symbol")}, progress)
                .error()
                .cancelled);
  }
};

class ProfileTest : public QObject {
  Q_OBJECT

 private slots:
  void sumsKernelsByNodeAndOperator() {
    const ModelPtr model = modelFromText(R"(g (float[4] x) => (float[4] y) {
      ["/encoder/Exp"] a = Exp(x)
      ["/encoder/Relu"] b = Relu(a)
      ["/head/Exp"] c = Exp(b)
      ["/head/Neg"] y = Neg(c) })");
    const RunResult run{.runSeconds = 10,
                        .profile = {{"fused", "ExpRelu", {{0}, {1}}, 3},
                                    {"reorder", "Reorder", {{0}}, 1},
                                    {"/head/Exp", "Exp", {{2}}, 2},
                                    {"/head/Neg", "Neg", {{3}}, 3},
                                    {"copy", "Memcpy", {}, 1}}};
    const Profile profile = summariseProfile(model, inferShapes(*model).value(), run);
    QCOMPARE(profile.summary(), "The profiled run took 10.00 s, 90.0% of it in the nodes of the graph.");
    QCOMPARE(profile.nodes.front().detail, "Exp + Relu");
    QCOMPARE(profile.nodes.front().seconds, 4.0);
    QCOMPARE(profile.operators.front().seconds, 6.0);
  }

  void aModuleHasTheTimeOfAllInsideIt() {
    std::string body;
    RunResult run;
    for (int i = 0; i < 60; ++i) {
      const char* module = i < 20 ? "stem" : i < 40 ? "head/inner" : "head/outer";
      body += fmt::format("[\"/{}/Exp_{}\"] v{} = Exp(v{})\n", module, i, i + 1, i);
      run.profile.push_back({.nodes = {{i}}, .seconds = 1});
    }
    const ModelPtr model = modelFromText("g (float[4] v0) => (float[4] v60) {" + body + '}');
    std::map<std::string, double> seconds;
    const Profile profile = summariseProfile(model, inferShapes(*model).value(), run);
    for (const ProfileRow& row : profile.modules) seconds[row.name] = row.seconds;
    QCOMPARE(seconds["head"], 40.0);
    QCOMPARE(seconds["head/inner"], 20.0);
  }

  void everyKernelOfARealRunHasItsNodes() {
    Worker worker;
    const ModelPtr model = exampleModel("position-table");
    for (const char* provider : {"onnxruntime", "eigen"}) {
      const auto run = worker.run(model, feedsOf("position-table", "good.npz"), {.provider = provider}, profiledRun);
      VERIFY_OK(run);
      const Profile profile = summariseProfile(model, inferShapes(*model).value(), *run);
      QVERIFY(profile.nodes.size() > 10);
      for (const ProfileRow& row : profile.nodes) QVERIFY2(row.node, row.name.c_str());
    }
  }
};

REGISTER_TEST(ReduceTest)
REGISTER_TEST(ProfileTest)

}  // namespace onnxscope

#include "reduce_test.moc"
