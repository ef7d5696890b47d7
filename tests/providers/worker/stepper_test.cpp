#include <sys/wait.h>

#include <QDir>

#include <csignal>

#include "core/model/load.h"
#include "core/model/tensor_proto.h"
#include "core/tensor/difference.h"
#include "providers/api/runtime_choice.h"
#include "tests/providers/worker/fixtures.h"
#include "tests/support/paths.h"

using namespace onnxscope;
using Kind = StepCommand::Kind;
using Reason = StepState::Reason;

class StepperTest : public QObject {
  Q_OBJECT

  Worker worker_;
  ModelPtr model_;
  std::optional<Stepper> stepper_;

  void start(std::string_view text, NamedData feeds, int64_t budget = Stepper::defaultBudget) {
    model_ = modelFromText(text);
    stepper_.emplace(worker_, model_, std::move(feeds), withCustomOperators(), budget);
  }

  void startChain(int64_t budget = Stepper::defaultBudget) {
    start(R"(g (float[n] x) => (float[n] d) {
      [a] a = Add(x, x)
      [b] b = Neg(a)
      [c] c = Sqrt(b)
      [d] d = Abs(c)
    })",
          {{"x", floats({1, 2})}}, budget);
  }

  void startLoop() {
    start(R"(g (float[1] x, int64 n) => (float[1] y) {
      [loop] last, all = Loop(n, , x) <body = b (int64 i, bool go, float[1] v) => (bool again, float[1] w, float[1] seen) {
        [go] again = Identity(go)
        [double] w = Add(v, v)
        [see] seen = Add(w, x)
      }>
      [after] y = Neg(last)
    })",
          {{"x", floats({1})}, {"n", Tensor::of<int64_t>({}, {3})}});
  }

  // The name of the node that it pauses before.
  std::string go(const StepCommand& command) {
    must(stepper_->advance(command));
    return state().next ? model_->node(state().next).name : "";
  }

  const StepState& state() const { return stepper_->state(); }
  NodeId node(std::string_view name) const { return nodeNamed(*model_, name); }
  Datum value(std::string_view name) { return must(stepper_->value(valueNamed(*model_, name))); }

  static NamedData readTestData(const Model& model, const std::vector<ValueId>& ids, const std::string& prefix) {
    NamedData data;
    for (size_t i = 0; i < ids.size(); ++i) {
      const Value& value = model.value(ids[i]);
      data[value.name] = must(readDatumProto(fmt::format("{}_{}.pb", prefix, i), value.declared.kind)).datum;
    }
    return data;
  }

 private slots:
  void cleanup() { stepper_.reset(); }

  void stepsForwardAndBack() {
    startChain();
    QCOMPARE(state().next, node("a"));
    QCOMPARE(go({Kind::Over}), "b");
    QCOMPARE(go({.kind = Kind::Over, .skip = {node("c")}}), "d");
    QCOMPARE(state().done, (std::vector{node("a"), node("b"), node("c")}));
    QCOMPARE(state().observed.at(valueNamed(*model_, "c")).nans, 2);
    QCOMPARE(value("b"), floats({-2, -4}));

    QCOMPARE(go({Kind::Back}), "b");
    QCOMPARE(state().done, std::vector{node("a")});
    QVERIFY(!state().observed.contains(valueNamed(*model_, "b")));
    VERIFY_FAILS(stepper_->value(valueNamed(*model_, "b")), "not been computed");
    VERIFY_FAILS(stepper_->outputs(), "not finished");
    QCOMPARE(go({Kind::Back}), "a");
    QCOMPARE(go({Kind::Back}), "a");
    QCOMPARE(go({}), "");
    QCOMPARE(state().reason, Reason::Finished);
  }

  void pausesWhereTheLastNodeOfALoopOverflows() {
    start(R"(g (float[1] x, int64 n) => (float[1] y) {
      [loop] y = Loop(n, , x) <body = b (int64 i, bool go, float[1] v) => (bool again, float[1] w) {
        again = Identity(go)
        [grow] w = Exp(v)
      }>
    })",
          {{"x", floats({10})}, {"n", Tensor::of<int64_t>({}, {4})}});
    go({.breakOnNonFinite = true});
    QCOMPARE(state().reason, Reason::NonFinite);
    QCOMPARE(state().last, node("grow"));
  }

  void pausesAtBreakpoints() {
    startChain();
    const StepCommand command{.breakpoints = {node("a"), node("b")}, .breakOnNonFinite = true};
    QCOMPARE(go(command), "b");
    QCOMPARE(state().reason, Reason::Breakpoint);
    QCOMPARE(go(command), "d");
    QCOMPARE(state().reason, Reason::NonFinite);
    QCOMPARE(state().last, node("c"));
    go(command);
    QCOMPARE(state().reason, Reason::Finished);

    startChain();
    QCOMPARE(go({.expectedShapes = {{valueNamed(*model_, "a"), {2}}, {valueNamed(*model_, "b"), {3}}}}), "c");
    QCOMPARE(state().reason, Reason::ShapeDiffers);
  }

  void stepsThroughALoop() {
    startLoop();
    QCOMPARE(go({Kind::Into}), "go");
    QCOMPARE(state().frames.at(0).node, node("loop"));
    QCOMPARE(go({.breakpoints = {node("see")}}), "see");
    QCOMPARE(go({.breakpoints = {node("see")}}), "see");
    QCOMPARE(state().frames.at(0).iteration, 1);
    QCOMPARE(value("w"), floats({4}));
    QCOMPARE(go({Kind::Back}), "see");
    QCOMPARE(state().frames.at(0).iteration, 0);
    QCOMPARE(value("w"), floats({2}));
    QCOMPARE(go({Kind::Out}), "after");
    QCOMPARE(value("all"), Datum(Tensor::of<float>({3, 1}, {3, 5, 9})));

    startLoop();
    QCOMPARE(go({Kind::Over}), "after");
    QCOMPARE(state().done.back(), node("loop"));
  }

  void stepsThroughFunctions() {
    start(R"(<ir_version: 10, opset_import: ["": 20, "local": 1]>
      g (float[1] x) => (float[1] y) { [first] a = local.Leak<slope = 0.5>(x) [second] y = local.Leak(a) }
      <domain: "local", opset_import: ["": 20]>
      Leak <slope: float = 0.25> (p) => (q) { [inner] q = LeakyRelu<alpha: float = @slope>(p) })",
          {{"x", floats({-8})}});
    QCOMPARE(must(stepper_->tryNode(node("first"), {floats({-2})})), std::vector{floats({-1})});
    QCOMPARE(go({Kind::Into}), "inner");
    QCOMPARE(go({Kind::Over}), "second");
    go({});
    QCOMPARE(value("y"), floats({-1}));
    QCOMPARE(go({Kind::Back}), "second");
    QCOMPARE(value("q"), floats({-4}));
  }

  void passesTheStandardsControlFlowTests_data() {
    QTest::addColumn<QString>("name");
    const QStringList patterns{"test_if*", "test_loop*", "test_scan*", "test_sequence_map*", "test_optional*"};
    const QStringList names = QDir(QString::fromStdString(nodeTestsPath())).entryList(patterns);
    QVERIFY(names.size() > 20);
    for (const QString& name : names) QTest::newRow(qPrintable(name)) << name;
  }

  void passesTheStandardsControlFlowTests() {
    QFETCH(QString, name);
    const std::string folder = nodeTestsPath() + '/' + name.toStdString();
    const ModelPtr model = must(loadModel(folder + "/model.onnx"));
    const Graph& graph = model->mainGraph();
    Stepper stepper(worker_, model, readTestData(*model, graph.inputs, folder + "/test_data_set_0/input"), {});
    must(stepper.advance({}));
    QVERIFY2(!stepper.state().failure, stepper.state().failure.value_or(RunFailure()).message.c_str());
    const NamedData outputs = must(stepper.outputs());
    for (const auto& [output, expected] : readTestData(*model, graph.outputs, folder + "/test_data_set_0/output")) {
      const Difference difference = differenceBetween(expected, outputs.at(output));
      QVERIFY2(difference.agrees(), difference.text().c_str());
    }
  }

  void scansAlongAnyAxisInAnyDirection() {
    start(R"(g (float[2] s, float[2, 3] x) => (float[2] last, float[2, 3] all) {
      last, all = Scan(s, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
                              scan_output_axes = [-1],
        body = b (float[2] sum, float[2] item) => (float[2] next, float[2] out) {
          next = Add(sum, item)
          out = Identity(next)
        }>
    })",
          {{"s", floats({0, 0})}, {"x", Tensor::of<float>({2, 3}, {1, 2, 3, 10, 20, 30})}});
    go({});
    QCOMPARE(value("all"), Datum(Tensor::of<float>({2, 3}, {3, 5, 6, 30, 50, 60})));
  }

  void keepsTheInputsOfAFailingNode() {
    start("g (float[n] x, float[m] z) => (float[k] y) { [fine] a = Add(x, x) [sum] y = Add(a, z) }",
          {{"x", ones({2})}, {"z", ones({3})}}, 0);
    QCOMPARE(go({}), "sum");
    QCOMPARE(state().reason, Reason::Failed);
    QVERIFY2(contains(state().failure->message, "Name:'sum'"), state().failure->message.c_str());
    QCOMPARE(value("a"), floats({2, 2}));
    QCOMPARE(must(stepper_->tryNode(node("sum"), {ones({2}), ones({1})})), std::vector{floats({2, 2})});
    QCOMPARE(go({Kind::Over}), "sum");
    QCOMPARE(go({Kind::Back}), "fine");
    QVERIFY(!state().failure);
  }

  void copesWithBrokenGraphs_data() {
    QTest::addColumn<QString>("nodes");
    QTest::addColumn<QString>("message");
    QTest::newRow("unsorted") << "y = Neg(a) a = Abs(x)" << "";
    QTest::newRow("dangling") << "y = Add(x, lost)" << "lost is not a graph input";
    QTest::newRow("cycle") << "a = Add(x, y) y = Neg(a)" << "cycle";
    QTest::newRow("no output") << "a = Neg(x)" << "y is not a graph input";
    QTest::newRow("no branches") << "c = Constant<value = bool {1}>() y = If(c)" << "then_branch";
    QTest::newRow("float condition") << "y = If(x)" << "must be a single bool";
    QTest::newRow("short body") << "y = Loop(, , x) <body = b () => () {}>" << "The body has";
    QTest::newRow("recursion") << "y = local.Self(x)" << "calls itself";
  }

  void copesWithBrokenGraphs() {
    QFETCH(QString, nodes);
    QFETCH(QString, message);
    start(R"(<ir_version: 10, opset_import: ["": 20, "local": 1]> g (float[1] x) => (float[1] y) {)" +
              nodes.toStdString() +
              R"(} <domain: "local", opset_import: ["local": 1]> Self (p) => (q) { q = local.Self(p) })",
          {{"x", floats({1})}});
    go({});
    const std::string said = state().failure.value_or(RunFailure()).message;
    QVERIFY2(said.empty() == message.isEmpty() && contains(said, message.toStdString()), said.c_str());
  }

  void computesDroppedValuesAgain() {
    start(R"(g (float[4] x) => (float[4] y) {
      [noise] r = RandomNormalLike(x)
      a = Add(r, x)
      b = Neg(a)
      y = Abs(b)
    })",
          {{"x", ones({4})}}, 0);
    go({.until = node("noise")});
    const Datum noise = value("r");
    go({});
    QCOMPARE(value("b").tensor.number(0), -(noise.tensor.as<float>()[0] + 1));
    QCOMPARE(value("r"), noise);
    go({Kind::Back});
    QCOMPARE(value("r"), noise);
  }

  void goesOnAfterTheProcessDied() {
    startChain();
    go({.until = node("b")});
    const int process = worker_.processId();
    kill(process, SIGKILL);
    siginfo_t end{};
    waitid(P_PID, process, &end, WEXITED | WNOWAIT);
    QCOMPARE(value("a"), floats({2, 4}));
    QCOMPARE(go({Kind::Over}), "d");
    QCOMPARE(state().done.size(), 3);
  }

  void comparesWithAnotherStepper_data() {
    QTest::addColumn<bool>("sharesProcess");
    QTest::newRow("in one process") << true;
    QTest::newRow("in two") << false;
  }

  void comparesWithAnotherStepper() {
    QFETCH(bool, sharesProcess);
    startChain(0);
    go({.until = node("b")});
    const ProviderConfig config{.provider = "eigen",
                                .runtimeLibrary = sharesProcess ? "" : std::string(bundledLibrary)};
    Stepper reference(worker_, model_, {{"x", floats({1, 3})}}, config);
    VERIFY_OK(reference.advance({}));
    kill(worker_.processId(), SIGKILL);
    siginfo_t end{};
    waitid(P_PID, worker_.processId(), &end, WEXITED | WNOWAIT);

    const auto pair = [&](const char* name, double tolerance) {
      return ComparedValues{model_->findValue(name), model_->findValue(name), tolerance};
    };
    const auto differences =
        stepper_->differencesFrom(reference, std::array{pair("a", 1e-3), pair("b", 1), pair("d", 1)});
    VERIFY_OK(differences);
    QCOMPARE(differences->at(0).value().text(), "1 of 2 elements differs, at [1]: 4 instead of 6");
    QCOMPARE(differences->at(1).value().text(), "equal within 2");
    QVERIFY(!differences->at(2));
  }

  void findsTheNodeThatCrashes() {
    start(crashingModel, {{"x", floats({1, 2})}});
    QCOMPARE(go({}), "crash");
    QCOMPARE(state().failure.value().stage, RunFailure::Stage::Crash);
    QCOMPARE(state().failure->node, node("crash"));
    QCOMPARE(value("a"), floats({-1, -2}));
  }

  void stopsAnEndlessLoopAndStaysWhereItWas() {
    start(endlessLoop, {{"x", floats({1})}});
    QCOMPARE(go({Kind::Over}), "forever");
    const Result<> stopped = stepper_->advance({}, {.isCancelled = [polls = 0]() mutable { return ++polls > 5; }});
    QVERIFY(!stopped && stopped.error().cancelled);
    go({Kind::Into});
    QCOMPARE(state().frames.at(0).iteration, 0);
  }
};

REGISTER_TEST(StepperTest)
#include "stepper_test.moc"
