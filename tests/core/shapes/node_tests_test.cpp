#include <QDir>

#include "core/model/load.h"
#include "core/model/model.h"
#include "core/model/schema.h"
#include "core/model/tensor_proto.h"
#include "core/ops/descriptions.h"
#include "core/ops/operator_names.h"
#include "core/shapes/infer.h"
#include "core/shapes/rules/rules.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

struct NodeTest {
  std::string name;
  ModelPtr model;
  std::map<ValueId, Datum> inputs;
  std::map<ValueId, Datum> outputs;
};

NodeTest readNodeTest(const std::string& name) {
  const std::string folder = nodeTestsPath() + '/' + name;
  NodeTest test{name, loadModel(folder + "/model.onnx").value()};
  const auto read = [&](std::span<const ValueId> ids, const char* stem, std::map<ValueId, Datum>& data) {
    for (size_t i = 0; i < ids.size(); ++i) {
      const std::string path = fmt::format("{}/test_data_set_0/{}_{}.pb", folder, stem, i);
      data[ids[i]] = readDatumProto(path, test.model->value(ids[i]).declared.kind).value().datum;
    }
  };
  read(test.model->feedInputs(), "input", test.inputs);
  read(test.model->mainGraph().outputs, "output", test.outputs);
  return test;
}

// The tests feed what an export holds as constants: axes, pads, sizes, scales. Such short lists are given as values.
InferenceOptions optionsFor(const NodeTest& test, InferenceOptions::Symbols symbols) {
  InferenceOptions options{symbols};
  for (const auto& [id, datum] : test.inputs) {
    const Tensor& tensor = datum.tensor;
    if (!datum.isTensor() || tensor.rank() > 1 || tensor.count() > 8) continue;
    const auto uses = test.model->uses(id);
    const bool isSetting = std::any_of(uses.begin(), uses.end(), [&](Use use) {
      return test.model->node(use.node).is("Resize") || test.model->node(use.node).is("Upsample");
    });
    if (tensor.rank() == 0 || tensor.type() == ElementType::Int64 || isSetting)
      options.inputs[id] = {tensor.dims(), tensor};
  }
  return options;
}

struct Score {
  int exact = 0;
  int fromData = 0;
  std::vector<std::string> open;
  std::vector<std::string> wrong;

  double exactShare() const { return exact / static_cast<double>(exact + fromData + open.size() + wrong.size()); }
};

void judgeOutput(const Shapes& shapes, const ValueShape& inferred, const Tensor& real, const Sizes& sizes,
                 const std::string& name, Score& score) {
  const std::string story =
      fmt::format("{}: {} {}, really {}", name, typeName(inferred.element), shapeText(inferred), datumText(real));
  if (inferred.element != real.type() || (inferred.shape && std::ssize(*inferred.shape) != real.rank()))
    return score.wrong.push_back(story);
  bool fromData = false;
  for (int axis = 0; inferred.shape && axis < real.rank(); ++axis) {
    const Expr& size = (*inferred.shape)[axis].expr;
    const Symbol* symbol = shapes.findSymbol(size.asSymbol().value_or(""));
    const int64_t actual = real.dims()[axis];
    const bool overBound = symbol && symbol->atMost.evaluate(sizes).value_or(actual) < actual;
    if (size.evaluate(sizes).value_or(actual) != actual || overBound) return score.wrong.push_back(story);
    fromData = fromData || !size.evaluate(sizes);
  }
  if (!inferred.isComplete()) return score.open.push_back(story);
  ++(fromData ? score.fromData : score.exact);
}

void judge(const NodeTest& test, InferenceOptions::Symbols symbols, Score& score) {
  const ShapesPtr shapes = inferShapes(*test.model, optionsFor(test, symbols)).value();
  Sizes sizes;
  for (const Symbol& symbol : shapes->symbols()) {
    if (symbol.axes.empty() || !test.inputs.at(symbol.axes[0].value).isTensor()) continue;
    sizes[symbol.identifier] = test.inputs.at(symbol.axes[0].value).tensor.dims().at(symbol.axes[0].index);
  }
  // Requirements are those of ONNX Runtime, which pads no mask.
  const bool onnxRuntimeRefusesIt = test.name == "test_attention_4d_diff_heads_mask4d_padded_kv";
  for (const Requirement& requirement : shapes->requirements()) {
    if (requirement.condition.evaluate(sizes) == Truth::No && !onnxRuntimeRefusesIt)
      score.wrong.push_back(test.name + ": " + requirement.condition.text());
  }
  for (const Conflict& conflict : shapes->conflicts()) {
    if (conflict.certain) score.wrong.push_back(test.name + ": " + conflict.message);
  }
  for (const auto& [id, datum] : test.outputs) {
    const Datum* first = datum.kind == Datum::Kind::Sequence && !datum.items.empty() ? datum.items.data() : &datum;
    if (first->isTensor()) judgeOutput(*shapes, shapes->of(id), first->tensor, sizes, test.name, score);
  }
}

}  // namespace

class NodeTestsTest : public QObject {
  Q_OBJECT

 private slots:
  void everyStandardOperatorHasARule() {
    for (const auto& [domain, newest] : {std::pair("", 27), std::pair("ai.onnx.ml", 5)}) {
      for (int opset = 1; opset <= newest; ++opset) {
        const std::vector<std::string> names = operatorNames(domain, opset);
        QVERIFY(!names.empty());
        for (const std::string& name : names) QVERIFY2(shapes::findRule(domain, name), name.c_str());
      }
    }
  }

  void everyDescribedOperatorHasARule() {
    QStringList missing;
    for (const ops::DescribedOperators& row : ops::allDescriptions()) {
      for (const auto& [domain, opType] : ops::operatorsIn(row.operators)) {
        if (!shapes::findRule(domain, opType)) missing << QString::fromUtf8(opType.data(), std::ssize(opType));
      }
    }
    QCOMPARE(missing.join(' '), "QLinearReduceMean Gradient");
  }

  void noOutputIsWrong() {
    const QStringList names = QDir(QString::fromStdString(nodeTestsPath())).entryList({"test_*"});
    QVERIFY(names.size() > 1700);
    Score fixed;
    Score symbolic;
    for (const QString& name : names) {
      const NodeTest test = readNodeTest(name.toStdString());
      judge(test, InferenceOptions::Symbols::AsDeclared, fixed);
      judge(test, InferenceOptions::Symbols::FreshPerAxis, symbolic);
    }
    for (const auto& [label, score] : {std::pair("fixed", &fixed), std::pair("symbolic", &symbolic)}) {
      qInfo("%s sizes: %d exact (%.1f%%), %d decided by data, %zu open, %zu wrong", label, score->exact,
            100 * score->exactShare(), score->fromData, score->open.size(), score->wrong.size());
      for (const std::string& story : score->wrong) qWarning("wrong: %s", story.c_str());
      for (const std::string& story : score->open) {
        if (qEnvironmentVariableIsSet("LIST_OPEN_SHAPES")) qInfo("open: %s", story.c_str());
      }
    }
    QVERIFY(fixed.wrong.empty() && symbolic.wrong.empty());
    QVERIFY(fixed.exactShare() > 0.95 && symbolic.exactShare() > 0.95);
  }
};

REGISTER_TEST(NodeTestsTest)
#include "node_tests_test.moc"
