// Error messages that are pasted from elsewhere, and the stack traces that exporters store in nodes.

#include "core/diagnose/analysis.h"
#include "core/diagnose/runtime_gist.h"
#include "core/diagnose/source_lines.h"
#include "core/model/editor.h"
#include "core/model/load.h"
#include "tests/fuzz/fuzzer.h"

using namespace onnxscope;

void exercise(std::string_view bytes) {
  static const ModelPtr model = *parseModelText(R"(
      <ir_version: 10, opset_import: ["": 20]>
      g (int64[b,n] input_ids, float[b,n] attention_mask, float[1,3,8,8] image) => (float[b,4] scores, float[] logits)
        <float[5] words = {1, 2, 3, 4, 5}, int64[2] rows = {-1, 4}> {
        [lookup] e = Gather(words, input_ids)
        [mask] masked = Mul(e, attention_mask)
        [combine] scores = Reshape(masked, rows)
        [activate] logits = MaxPool<kernel_shape = [2, 2]>(image) })");
  static const AnalysisPtr given = analyse(model, {}, {}).value();
  if (const auto explained = explainPastedError(*given, bytes)) markdownReport(*model, (*explained)->diagnostics);
  runtimeGist(std::string(bytes));

  ModelEditor editor(model);
  const NodeId node = model->allNodes().front();
  editor.node(node).doc = bytes;
  for (const SourceLine& line : sourceLines(*editor.finish(), node)) line.place();
}
