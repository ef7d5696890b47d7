#include "core/diagnose/pasted/error_lines.h"
#include "tests/support/diagnoses.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

// No raw strings: moc misreads those with quotes and apostrophes in them.
class PastedErrorTest : public QObject {
  Q_OBJECT

  static ModelPtr modelCalled(const QString& name) {
    const std::map<QString, const char*> texts{
        {"image",
         "g (float[1,3,8,8] image) => (float[1,3,8,8] logits) { [activate] hidden = Relu(image) "
         "[\"/head/Erf\"] logits = Erf(hidden) }"},
        {"text",
         "g (int64[b,n] input_ids, float[b,n] attention_mask) => (float[b,n] scores) "
         "<float[5] words = {1, 2, 3, 4, 5}, float[4] positions = {1, 2, 3, 4}> { "
         "[lookup] e = Gather(words, input_ids) [mask] m = Mul(e, attention_mask) [combine] scores = Add(m, positions) "
         "}"},
        {"heads",
         "g (float[b,8] x) => (float[b,2,4] y) <int64[3] to = {1, 2, 4}> { [first] a = Relu(x) [to_heads] y = "
         "Reshape(a, to) }"},
        {"squeeze",
         "g (float[n,1] x, float[n,m] z) => (float[n] y, w) <int64 one = {1}, int64[1] axes = {1}> { "
         "s = Shape(x) d = Gather(s, one) c = Equal(d, one) "
         "[If_7] y = If(c) <then_branch = t () => (a) { a = Squeeze(x, axes) }, else_branch = e () => (b) { b = "
         "Identity(x) }> "
         "r = Shape(z) k = Gather(r, one) q = Equal(k, one) "
         "[If_9] w = If(q) <then_branch = u () => (f) { f = Squeeze(z, axes) }, else_branch = v () => (h) { h = "
         "Identity(z) }> }"},
        {"forest",
         "<ir_version: 8, opset_import: [\"\": 17, \"ai.onnx.ml\": 1]> g (float[n,2] x) => (seq(map(int64, float)) "
         "maps) { "
         "p = Softmax(x) [zip] maps = ai.onnx.ml.ZipMap<classlabels_int64s = [7, 3]>(p) }"},
        {"linear", "g (float[b,k] x) => (y) <float[3,2] W = {1, 2, 3, 4, 5, 6}> { [dense] y = Gemm(x, W) }"},
        {"double", "g (double[n] x, uint8[n] pixels) => (double[n] y) { [error] y = Tanh(x) }"},
        {"words", "g (string[n] x) => (y) { [lower] y = StringNormalizer<case_change_action = \"LOWER\">(x) }"},
        {"lost", "g (float[n] x) => (float[n] y) { [sum] y = Add(x, lost) }"}};
    return modelFromText(texts.at(name));
  }

 private slots:
  void explains_data() {
    QTest::addColumn<QString>("model");
    QTest::addColumn<QString>("message");
    QTest::addColumn<QString>("expected");
    QTest::addColumn<QString>("words");
    const auto row = [](const char* name, const QString& model, const QString& message, const QString& expected,
                        const QString& words) { QTest::newRow(name) << model << message << expected << words; };
    row("the weight's shape beside the input's size", "linear",
        "while running Gemm node. Name:'dense' Status Message: GEMM: Dimension mismatch, W: {3,2} K: 5 N:2",
        "size-mismatch at dense", "the inner sizes are 5 and 3");
    row("Python, missing", "text",
        "ValueError: Required inputs (['attention_mask']) are missing from input feed (['input_ids']).", "missing-feed",
        "attention_mask");
    row("Python, counted", "text", "ValueError: Model requires 2 inputs. Input Feed contains 1", "missing-feed",
        "takes 2 inputs");
    row("JavaScript, missing", "text", "Error: input 'attention_mask' is missing in 'feeds'.", "missing-feed",
        "attention_mask");
    row("transformers.js, missing", "text",
        "An error occurred during model execution: \"Missing the following inputs: attention_mask.", "missing-feed",
        "attention_mask");
    row("missing in mid-run", "text",
        "while running Mul node. Name:'mask' Status Message: Missing Input: attention_mask", "missing-feed",
        "attention_mask");
    row("Triton, missing", "text",
        "[StatusCode.INVALID_ARGUMENT] expected 2 inputs but got 1 inputs for model 'ranker'. Got input(s) "
        "['input_ids'], but missing required input(s) ['attention_mask'].",
        "missing-feed", "attention_mask");
    row("C++, dangling name", "image",
        "terminate called after throwing an instance of 'Ort::Exception'\n  what():  Invalid input name: \nAborted "
        "(core dumped)",
        "runtime-setup", "GetInputNameAllocated");
    row("Java, stray", "text",
        "OrtException: Unknown input name token_type_ids, expected one of [input_ids, attention_mask]", "unknown-feed",
        "token_type_ids");
    row("C#, stray", "text", "[ErrorCode:InvalidArgument] Input name: 'token_type_ids' is not in the metadata",
        "unknown-feed", "token_type_ids");
    row("Triton, stray", "text", "unexpected inference input 'ids', allowed inputs are: attention_mask, input_ids",
        "unknown-feed", "ids");
    row("a container", "words",
        "Failed to construct locale with name:en_US.UTF-8:locale::facet::_S_create_c_locale name not valid",
        "missing-locale at lower", "C.UTF-8");
    row("another file", "image", "Invalid input name: image", "runtime-setup", "another file");
    row("C#, output", "image", "[ErrorCode:InvalidArgument] Output name: 'output0' is not in the metadata",
        "unknown-output", "returns logits");
    row("inner tensor", "image", "INVALID_ARGUMENT : Invalid output name:hidden", "unknown-output", "Add an output");

    row("C#, type", "text",
        "[ErrorCode:InvalidArgument] Tensor element data type discovered: Int32 metadata expected: Int64", "feed-type",
        "input_ids takes int64, but is fed int32");
    row("Triton, type", "image", "inference input 'image' data-type is 'FP64', but model 'net' expects 'FP32'",
        "feed-type", "image takes float32, but is fed float64");
    row("WebGL, type", "image", "Error: input tensor[0] check failed: expected type 'float32' but got uint8",
        "feed-type", "is fed uint8");
    row("Triton, configured type", "text",
        "UNAVAILABLE: Invalid argument: unable to load model 'ranker', configuration expects datatype TYPE_INT32 for "
        "input 'input_ids', model provides TYPE_INT64",
        "runtime-setup", "the type int64");

    row("Triton, layout", "image",
        "unexpected shape for input 'image' for model 'net'. Expected [1,3,8,8], got [1,8,8,3]", "feed-layout", "NHWC");
    row("Triton, narrower than the model", "heads",
        "unexpected shape for input 'x' for model 'net'. Expected [1,8], got [5,8]", "runtime-setup", "dims: [-1, 8]");
    row("Triton, configured shape", "image",
        "model 'net', tensor 'logits': the model expects 4 dimensions (shape [1,3,8,8]) but the model configuration "
        "specifies 3 dimensions (shape [3,8,8])",
        "runtime-setup", "dims: [1, 3, 8, 8]");
    row("Triton, batching", "image",
        "E0101 10:00:00.123456 1 model_lifecycle.cc:638] failed to load 'net' version 1: Invalid argument: model "
        "'net', tensor 'image': for the model to support batching the shape should have at least 1 dimension and the "
        "first dimension must be -1; but shape expected by the model is [1,3,8,8]",
        "fixed-axis", "Free axis 0");
    row("WebGL, rank", "image", "Error: input tensor[0] check failed: expected shape '[1,3,8,8]' but got [3,8,8]",
        "feed-rank", "image");
    row("TensorRT, fixed size", "image",
        "IExecutionContext::setInputShape: Error Code 3: API Usage Error (Static dimension mismatch while setting "
        "input shape for image. Set dimensions are [4,3,8,8]. Expected dimensions are [1,3,8,8].)",
        "fixed-axis", "is 4");
    row("Java, with its stack", "image",
        "ai.onnxruntime.OrtException: Error code - ORT_INVALID_ARGUMENT - message: Got invalid dimensions for input: "
        "image for the following indices\n index: 0 Got: 6 Expected: 1\n Please fix either the inputs or the "
        "model.\n\tat ai.onnxruntime.OrtSession.run(OrtSession.java:395)",
        "fixed-axis", "is 6");
    row("TensorRT, no profile", "heads",
        "[TensorRT] ERROR: Network has dynamic or shape inputs, but no optimization profile has been defined.",
        "runtime-setup", "minShapes");

    row("TensorRT, layer", "heads",
        "[03/04/2025-10:11:12] [W] [TRT] first: weights were clamped to 5\n[03/04/2025-10:11:13] [E] Error[4]: Error "
        "Code 4: Miscellaneous (IShuffleLayer to_heads: reshape changes volume. Reshaping [6,8] to "
        "[1,2,4].)\n[03/04/2025-10:11:13] [E] Engine set up failed\n&&&& FAILED TensorRT.trtexec [TensorRT v8601] # "
        "trtexec --onnx=m.onnx",
        "baked-size at to_heads", "b is 6");
    row("TensorRT, unnamed layer", "heads",
        "Error Code 7: Internal Error (IShuffleLayer (Unnamed Layer* 3) [Shuffle]: reshape would change volume 48 to 8 "
        "Instruction: RESHAPE{6 8} {1 2 4}.)",
        "baked-size at to_heads", "names no node");
    row("only the reason", "text", "Attempting to broadcast an axis by a dimension other than 1. 4 by 9",
        "size-mismatch at combine", "n is 9");
    row("codes are no sizes", "text",
        "ERROR_CODE: 2, ERROR_MESSAGE: while running Add node. Name:'combine' Status Message: 4 by 9\nHTTP 400\nexit "
        "code 1",
        "size-mismatch at combine", "n is 9");
    row("wrapped", "image",
        "Got invalid dimen\nsions for input: image for the following\n  indices index: 0 Got: 5 Expected: 1",
        "fixed-axis", "is 5");
    row("only an index", "text", "indices element out of data bounds, idx=8 must be within the inclusive range [-5,4]",
        "index-out-of-range at lookup", "index 8");
    row("WebGPU", "text",
        "Error: [WebGPU] Kernel \"[Add] combine\" failed. Error: Can't perform binary op on the given tensors",
        "size-mismatch at combine", "");
    row("memory is not a size", "heads",
        "while running Reshape node. Name:'to_heads' Status Message: Failed to allocate memory for requested buffer of "
        "size 96",
        "runtime-setup at to_heads", "out of memory");

    row("TensorRT, decided If", "squeeze",
        "[E] Error[4]: If_7_OutputLayer: IIfConditionalOutputLayer inputs must have the same shape.",
        "branch-shapes at If_7", "fix (certain)");
    row("TensorRT, If on a size", "squeeze",
        "If_9_OutputLayer: IIfConditionalOutputLayer inputs must have the same shape. Shapes are [2] and [1].",
        "branch-shapes at If_9", "depends on m");
    row("TensorRT, by number", "image",
        "In node 1 (importFallbackPluginImporter): UNSUPPORTED_NODE: Assertion failed: creator && \"Plugin not found\"",
        "unsupported-operator at /head/Erf", "Erf");
    row("TensorRT, type", "double",
        "Unsupported ONNX data type: UINT8 (2)\nERROR: ModelImporter.cpp:54 In function importInput:",
        "unsupported-operator", "pixels is uint8");
    row("TensorRT, cut", "image",
        "FAIL : TensorRT input: hidden has no shape specified. Please run shape inference on the onnx model first.",
        "unknown-rank", "fix (certain)");
    row("WebGL, operator", "image", "TypeError: cannot resolve operator 'Erf' with opsets: ai.onnx v17",
        "unsupported-operator at /head/Erf", "1 Erf node");
    row("a smaller build", "double",
        "Can't create a session. ERROR_CODE: 9, ERROR_MESSAGE: Could not find an implementation for Tanh(13) node with "
        "name 'error'",
        "unsupported-operator at error", "in float32");
    row("a missing kernel is no baked size", "heads",
        "Could not find an implementation for Reshape(19) node with name 'to_heads'",
        "unsupported-operator at to_heads", "");

    row("Node.js, ZipMap", "forest", "Error: Non tensor type is temporarily not supported.", "non-tensor-output at zip",
        "classes 7 and 3");
    row("browser, ZipMap", "forest", "Error: Can't access output tensor data. error code = 1",
        "non-tensor-output at zip", "Remove the ZipMap");
    row("browser, a number", "forest", "Uncaught (in promise) 8591000", "non-tensor-output at zip", "not a sure one");
    row("no ZipMap to blame", "image", "Error: Non tensor type is temporarily not supported.", "runtime-failure",
        "names no node");
    row("not the ZipMap", "forest", "Segmentation fault", "runtime-failure", "names no node");
    row("browser, not the file", "image",
        "Can't create a session. ERROR_CODE: 7, ERROR_MESSAGE: Failed to load model because protobuf parsing failed.",
        "runtime-setup", "cut short");
    row("no library", "image",
        "Failed to load library libonnxruntime_providers_cuda.so with error: libcudnn.so.9: cannot open shared object "
        "file: No such file or directory",
        "runtime-setup", "whatever the model");
    row("only the kind of fault", "lost", "Nodes in a graph must be topologically sorted", "dangling-name at sum",
        "lost");
  }

  void explains() {
    QFETCH(QString, model);
    QFETCH(QString, message);
    QFETCH(QString, expected);
    QFETCH(QString, words);
    const AnalysisPtr given = analyse(modelCalled(model), {}, {}).value();
    const AnalysisPtr explained = explainPastedError(*given, message.toStdString()).value();
    Diagnostic first = explained->diagnostics.at(0);
    first.runtimeMessage.clear();
    const QString report =
        QString::fromStdString(markdownReport(*given->model, {first})).remove('\\').section("###", 1);
    QVERIFY2(summaryOf(*given->model, {first}) == "error " + expected && report.contains(words), qPrintable(report));
    QVERIFY(explained->plan.given.empty() && explained->plan.generateMissing);
  }

  void keepsOnlyTheLinesOfTheError() {
    QCOMPARE(pasted::errorLines("\x1b[0;93m2025-01-02 [W:onnxruntime:, graph.cc:1] Removing initializer 'w'\x1b[m\n"
                                "Traceback (most recent call last):\n  File \"run.py\", line 7, in <module>\n"
                                "    session.run(None, {'x': y[3]})\nFail: 4 by 9\n    at run (ort.js:1:2)\n"
                                "[01/02/2025-03:04:05] [E] --- Begin node ---\ninput: \"a\"\n[E] --- End node ---\n"
                                "I0102 03:04:05.678 1 server.cc:9] Exiting"),
             "Traceback (most recent call last):\nFail: 4 by 9");
    QCOMPARE(pasted::errorLines("[W:onnxruntime:] Expected shape"), "[W:onnxruntime:] Expected shape");
    QCOMPARE(pasted::errorLines("--- End node ---\n--- Begin node ---\nFail"), "--- End node ---\nFail");
  }

  void refusesAMessagePastTheLimit() {
    const AnalysisPtr given = analyse(modelCalled("image"), {}, {}).value();
    VERIFY_FAILS(explainPastedError(*given, std::string((16 << 20) + 1, 'x')), "longer than the limit of 16.0 MiB");
  }
};

REGISTER_TEST(PastedErrorTest)

}  // namespace onnxscope

#include "pasted_error_test.moc"
