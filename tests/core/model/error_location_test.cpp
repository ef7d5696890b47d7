#include "core/model/error_location.h"

#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

class ErrorLocationTest : public QObject {
  Q_OBJECT

  // No raw strings: moc misreads those with quotes and apostrophes in them.
  static ModelPtr model() {
    return modelFromText(
        "<ir_version: 10, opset_import: [\"\": 20, \"acme\": 1]> "
        "g (float[n] image, bool flag) => (float[n] logits) { "
        "[\"/layer.0/MatMul\"] \"/layer.0/MatMul_output_0\" = MatMul(image, image) "
        "[\"/layer.0/Add\"] sum = Add(\"/layer.0/MatMul_output_0\", lost) "
        "[\"it's (an) odd one\"] odd = Neg(sum) "
        "[repeat] picked = If(flag) <then_branch = t () => (float[n] a) { [inner] a = Abs(odd) }, "
        "else_branch = e () => (float[n] b) { b = Relu(odd) }> "
        "[custom] logits = acme.Mystery(picked) "
        "} ");
  }

 private slots:
  void finds_data() {
    QTest::addColumn<QString>("message");
    QTest::addColumn<QString>("output");  // Of the node, if it names one.
    QTest::addColumn<bool>("exact");
    const QString product = "/layer.0/MatMul_output_0";
    const QString running = "Non-zero status code returned while running %1 node. Name:'%2' Status Message: ";
    const auto row = [](const char* name, const QString& message, const QString& output, bool exact) {
      QTest::newRow(name) << message << output << exact;
    };
    row("plain", running.arg("Add", "/layer.0/Add") + "9 by 505", "sum", true);
    row("odd name", running.arg("Neg", "it's (an) odd one"), "odd", true);
    row("nested", running.arg("If", "repeat") + running.arg("Abs", "inner"), "a", true);
    row("logged, then thrown", running.arg("Abs", "inner") + running.arg("If", "repeat"), "a", true);
    row("unnamed", running.arg("If", "repeat") + running.arg("Relu", ""), "b", true);
    row("by id", running.arg("Add", "#1"), "sum", true);
    row("fused", running.arg("Gemm", "/layer.0/MatMul/MatMulAddFusion"), product, false);
    row("fused prefix", running.arg("FusedGemm", "fused /layer.0/MatMul"), product, false);
    row("other operator", running.arg("FusedMatMul", "/layer.0/MatMul"), product, false);
    row("layout", running.arg("Conv", "sum_nchwc"), "sum", false);
    row("another model's", running.arg("Add", "/layer.0/Add_7"), "", false);
    row("inference", "Node (/layer.0/Add) Op (Add) [ShapeInferenceError] Incompatible dimensions", "sum", true);
    row("checker", "[ShapeInferenceError] (op_type:Add, node name: /layer.0/Add): B has inconsistent type", "sum",
        true);
    row("dangling", "Invalid model. Node input 'lost' is not a graph input", "sum", true);
    row("no kernel", "Could not find an implementation for Add(14) node with name '/layer.0/Add'", "sum", true);
    row("no operator", "Fatal error: acme:Mystery(-1) is not a registered function/op", "logits", true);
    row("CUDA log",
        "\x1b[1;31m2025-01-02 [E:onnxruntime:, sequential_executor.cc:516 ExecuteKernel] " +
            running.arg("Add", "/layer.0/Add") + "CUDA failure 700: an illegal memory access",
        "sum", true);
    row("wrapped", "while running Add\n  node. Name:'/layer.0/A\r\n  dd' Status Message", "sum", true);
    row("phone", "E/flutter ( 812): while running Add node.\nE/flutter ( 812): Name:'/layer.0/Add' Status", "sum",
        true);
    row("escaped", "{\"error\": \"while running Add node. Name:\\'\\/layer.0\\/Add\\' Status\"}", "sum", true);
    row("browser", "Error: [WebGPU] Kernel \"[Add] /layer.0/Add\" failed. Error: Can't perform binary op", "sum", true);
    row("TensorRT parser", "[TRT] [E] While parsing node number 1 [Add -> \"sum\"]:", "sum", true);
    row("TensorRT builder", "Error Code 4: Internal Error (/layer.0/MatMul: dimensions not compatible)", product, true);
    row("TensorRT range", "no implementation for node {ForeignNode[/layer.0/MatMul.../layer.0/Add]}", product, true);
    row("OpenVINO node", "[CPU] Add node with name '/layer.0/Add/suffix' has a mismatch", "sum", false);
    row("OpenVINO tensor", "While validating ONNX node '<Node(Add): sum>': Check failed", "sum", true);
    row("OpenVINO operator", "-- No conversion rule found for operations: acme.Mystery", "logits", true);
    row("Core ML", "Error compiling model: in operation _layer_0_MatMul_output_0: bad rank", product, false);
    row("prose", "the sum of the image is odd, so repeat the custom run", "", false);
    row("empty", "", "", false);
  }

  void finds() {
    QFETCH(QString, message);
    QFETCH(QString, output);
    QFETCH(bool, exact);
    const ModelPtr graph = model();
    const ErrorLocation location = locateError(*graph, message.toStdString());
    QCOMPARE(location.node ? graph->value(graph->node(location.node).output(0)).name : "", output.toStdString());
    QCOMPARE(location.exact, exact);
  }

  void findsInputs() {
    const ModelPtr graph = model();
    for (const char* message :
         {"Invalid rank for input: image Got: 3 Expected: 4",
          "Got invalid dimensions for input: image for the following indices\n index: 0",
          "Required inputs (['image']) are missing from input feed", "Error: input 'image' is missing in 'feeds'.",
          "Parameter operation with dynamic rank. Operation name: image"}) {
      const ErrorLocation location = locateError(*graph, message);
      QVERIFY2(location.value == valueNamed(*graph, "image") && !location.node, message);
    }
  }
};

REGISTER_TEST(ErrorLocationTest)
#include "error_location_test.moc"
