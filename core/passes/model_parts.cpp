#include "core/passes/model_parts.h"

namespace onnxscope {

void replaceStoredData(ModelEditor& editor, ValueId value, WeightPtr data) {
  if (const NodeId producer = editor.base().producer(value)) {
    editor.node(producer).attributes = {{.name = "value", .kind = AttributeKind::Tensor, .tensors = {std::move(data)}}};
  } else {
    editor.value(value).weight = std::move(data);
  }
}

std::vector<std::vector<Opset>*> importLists(ModelEditor& editor) {
  std::vector lists{&editor.header().opsets};
  for (const GraphId id : editor.base().functions()) lists.push_back(&editor.graph(id).function->opsets);
  return lists;
}

void setIrVersion(ModelEditor& editor, int64_t version) {
  editor.header().irVersion = version;
  if (version >= 4) std::erase_if(editor.mainGraph().inputs, [&](ValueId id) { return editor.base().constant(id); });
}

}  // namespace onnxscope
