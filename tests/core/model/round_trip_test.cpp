#include <onnx/defs/parser.h>

#include <QDirIterator>

#include "core/model/editor.h"
#include "core/model/save.h"
#include "core/model/tensor_proto.h"
#include "tests/core/model/fixtures.h"
#include "tests/support/paths.h"

using namespace onnxscope;

namespace {

onnx::ModelProto protoOf(const std::string& bytes) {
  onnx::ModelProto proto;
  if (!proto.ParseFromString(bytes)) throw std::runtime_error("not a ModelProto");
  return proto;
}

onnx::ModelProto written(const ModelPtr& model) { return protoOf(serializeModel(*model).value()); }

// Protobuf writes equal messages as equal bytes.
bool same(const onnx::ModelProto& a, const onnx::ModelProto& b) {
  return a.SerializeAsString() == b.SerializeAsString();
}

template <class Proto>
void addUnknownField(Proto& proto) {
  format::Writer field;
  field.bytes(1000, "from the future");
  if (!proto.MergeFromString(field.str())) throw std::runtime_error("cannot merge");
}

// Has something in every corner that our own types do not describe.
onnx::ModelProto oddModel() {
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, R"(
    <ir_version: 10, opset_import: ["ai.onnx": 20, "local": 1], metadata_props: ["author": "someone"]>
    g (float[n, 2] x, bool c, seq(map(int64, float)) table) => (float[n, 2] y, float[?, ?] x)
      <float[2] w = {1, 2}, string[2] words = {"a", ""}, float[7] b, float[1] nobody, float[n, 2] a, float[m, 2] y> {
      [first] a = LeakyRelu <alpha = 0.0> (x)
      [call] b = local.Twice <times = 2> (a)
      [branch] y = If (c) <then_branch = t () => (float[n, 2] r) <float[3] a> { r = Add(a, w) },
                           else_branch = e () => (float[n, 2] b) {}>
    }
    <domain: "local", opset_import: ["ai.onnx": 20]>
    Twice <times, scale: float = 1.5> (p) => (q) <float[4] q> { q = Elu <alpha: float = @scale> (p) })");
  if (!status.IsOK()) throw std::runtime_error(status.ErrorMessage());
  onnx::GraphProto& graph = *model.mutable_graph();
  model.set_doc_string("");
  model.set_model_version(0);
  model.add_training_info()->mutable_algorithm()->set_name("training");
  graph.add_quantization_annotation()->set_tensor_name("w");

  onnx::SparseTensorProto& sparse = *graph.add_sparse_initializer();
  sparse.add_dims(2);
  sparse.add_dims(2);
  onnx::OnnxParser::Parse(*sparse.mutable_values(), "float[1] thin = {5}");
  onnx::OnnxParser::Parse(*sparse.mutable_indices(), "int64[1, 2] where = {1, 0}");

  onnx::NodeProto& node = *graph.mutable_node(0);
  node.set_domain("ai.onnx");
  node.mutable_attribute(0)->clear_f();
  node.mutable_attribute(0)->add_ints(3);
  onnx::AttributeProto& untyped = *node.add_attribute();
  untyped.set_name("untyped");
  untyped.set_i(4);

  onnx::ValueInfoProto& input = *graph.mutable_input(0);
  input.set_doc_string("the image");
  input.mutable_type()->set_denotation("IMAGE");
  auto& tensorType = *input.mutable_type()->mutable_tensor_type();
  tensorType.mutable_shape()->mutable_dim(0)->set_denotation("DATA_BATCH");

  addUnknownField(model);
  addUnknownField(graph);
  addUnknownField(node);
  addUnknownField(untyped);
  addUnknownField(input);
  addUnknownField(tensorType);
  addUnknownField(*tensorType.mutable_shape());
  addUnknownField(sparse);
  addUnknownField(*graph.mutable_initializer(0));
  addUnknownField(*model.mutable_functions(0));
  return model;
}

}  // namespace

class RoundTripTest : public QObject {
  Q_OBJECT

 private slots:
  void keepsTheExamplesAndTheStandardsNodeTests() {
    int count = 0;
    for (const std::string& root : {sourcePath("resources/examples"), nodeTestsPath()}) {
      for (QDirIterator files(root.c_str(), {"*.onnx"}, QDir::Files, QDirIterator::Subdirectories); files.hasNext();) {
        const std::string path = files.next().toStdString();
        const Result<ModelPtr> model = loadModel(path);
        VERIFY_OK(model);
        QVERIFY2(same(written(*model), protoOf(contentsOf(path))), path.c_str());
        ++count;
      }
    }
    QVERIFY(count > 1700);
  }

  // Otherwise make.py was not run after a change.
  void theExamplesHaveTheNodesOfTheirText() {
    int count = 0;
    const QString root = sourcePath("resources/examples").c_str();
    for (QDirIterator files(root, {"model.onnxtxt"}, QDir::Files, QDirIterator::Subdirectories); files.hasNext();) {
      const QFileInfo text = files.nextFileInfo();
      const auto fromText = written(parseModelText(contentsOf(text.filePath().toStdString())).value()).graph();
      const auto stored = protoOf(contentsOf(text.dir().filePath("model.onnx").toStdString())).graph();
      QCOMPARE(stored.node_size(), fromText.node_size());
      for (int i = 0; i < stored.node_size(); ++i) {
        QCOMPARE(stored.node(i).op_type(), fromText.node(i).op_type());
        QVERIFY(std::ranges::equal(stored.node(i).input(), fromText.node(i).input()));
        QVERIFY(std::ranges::equal(stored.node(i).output(), fromText.node(i).output()));
      }
      ++count;
    }
    QVERIFY(count > 0);
  }

  void keepsWhatItDoesNotRead() {
    const onnx::ModelProto original = oddModel();
    QVERIFY(same(written(parseModel(original.SerializeAsString()).value()), original));
  }

  void anEditChangesOnlyWhatItTouches() {
    onnx::ModelProto expected = oddModel();
    const ModelPtr model = parseModel(expected.SerializeAsString()).value();
    ModelEditor editor(model);
    editor.node(nodeNamed(*model, "call")).name = "renamed";
    editor.header().doc = "now set";
    expected.mutable_graph()->mutable_node(1)->set_name("renamed");
    expected.set_doc_string("now set");
    QVERIFY(same(written(editor.finish()), expected));
  }

  void everyStatementOfATypeFollowsAnEdit() {
    const ModelPtr model = parseModel(oddModel().SerializeAsString()).value();
    ModelEditor editor(model);
    editor.value(valueNamed(*model, "y")).declared.shape->front().name = "rows";
    editor.value(valueNamed(*model, "a")).declared = {};
    const onnx::GraphProto graph = written(editor.finish()).graph();
    QCOMPARE(graph.output(0).type().tensor_type().shape().dim(0).dim_param(), "rows");
    QCOMPARE(graph.value_info_size(), 3);
    QCOMPARE(graph.value_info(2).type().tensor_type().shape().dim(0).dim_param(), "rows");
    QCOMPARE(graph.node(2).attribute(0).g().value_info_size(), 0);
  }

  void readsSparseWeightsAndLeftOutDefaults() {
    const ModelPtr model = parseModel(oddModel().SerializeAsString()).value();
    QVERIFY(weightOf(model, "thin")->read().value() == Tensor::of<float>({2, 2}, {0, 0, 5, 0}));
    const Node& node = model->node(nodeNamed(*model, "first"));
    QVERIFY(node.is("LeakyRelu"));
    QCOMPARE(node.floatAttribute("alpha"), 0.F);
    QVERIFY(!node.intAttribute("untyped"));
    QCOMPARE(model->opset(), 20);
  }

  void refusesExternalDataThatItCannotCheck() {
    onnx::ModelProto model = oddModel();
    *model.mutable_graph()->mutable_node(0)->mutable_attribute(0)->mutable_t() =
        protoOf(externalModel({{"location", "../elsewhere"}})).graph().initializer(0);
    VERIFY_FAILS(serializeModel(*parseModel(model.SerializeAsString()).value()), "attribute of the wrong type");
  }

  void readsTestDataFiles() {
    const auto file = [](const char* test) { return nodeTestsPath() + '/' + test + "/test_data_set_0/input_0.pb"; };
    const NamedDatum tensor = readDatumProto(file("test_relu")).value();
    QCOMPARE(tensor.name, "x");
    QCOMPARE(tensor.datum.tensor.dims(), (Dims{3, 4, 5}));
    QCOMPARE(readDatumProto(file("test_identity_sequence"), ValueKind::Sequence).value().datum.items.size(), 2);
    QVERIFY(readDatumProto(file("test_identity_opt"), ValueKind::Optional).value().datum.kind == Datum::Kind::Sequence);
    VERIFY_FAILS(readDatumProto(examplePath("shared-symbol", "bad.npz")), "cannot read");
  }
};

REGISTER_TEST(RoundTripTest)
#include "round_trip_test.moc"
