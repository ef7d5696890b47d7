#include "core/passes/by_hand/names.h"

#include <set>

#include "core/model/editor.h"
#include "core/model/traversal.h"
#include "core/passes/edit_targets.h"

namespace onnxscope {

Edit renameNode(NodeId node, std::string name) {
  return editOfNode("Rename a node to " + name, node,
                    [name](const ModelPtr& model, const Node& old) -> Result<ModelPtr> {
                      if (name.empty()) return fail("A node needs a name");
                      for (const NodeId id : model->graph(old.graph).nodes) {
                        const Node& other = model->node(id);
                        if (id != old.id && other.name == name)
                          return fail("A {} node is already named {}", other.opType, name);
                      }
                      ModelEditor editor(model);
                      editor.node(old.id).name = name;
                      return editor.finish();
                    });
}

Edit renameValue(ValueId value, std::string name) {
  const auto apply = [name](const ModelPtr& model, const Value& old) -> Result<ModelPtr> {
    if (name.empty()) return fail("A tensor needs a name");
    for (const ValueId id : model->allValues()) {
      const Value& other = model->value(id);
      if (id == old.id || other.name != name) continue;
      if (!isInScope(*model, id, old.graph) && !isInScope(*model, old.id, other.graph)) continue;
      const bool wouldJoin = model->isDangling(id) || model->isDangling(old.id);
      return fail("Another tensor is already named {}{}", name, wouldJoin ? ": to join them, reconnect the input" : "");
    }
    ModelEditor editor(model);
    editor.value(old.id).name = name;
    return editor.finish();
  };
  return editOfValue("Rename a tensor to " + name, value, apply);
}

Edit describeModel(ModelDescription description) {
  return {"Edit the metadata", [description = std::move(description)](const ModelPtr& model) -> Result<ModelPtr> {
            std::set<std::string_view> keys;
            for (const auto& [key, text] : description.metadata) {
              if (key.empty()) return fail("The value \"{}\" needs a key", text);
              if (!keys.insert(key).second) return fail("The key {} is given twice", key);
            }
            ModelEditor editor(model);
            ModelHeader& header = editor.header();
            header.producerName = description.producerName;
            header.producerVersion = description.producerVersion;
            header.domain = description.domain;
            header.modelVersion = description.modelVersion;
            header.doc = description.doc;
            header.metadata = description.metadata;
            return editor.finish();
          }};
}

}  // namespace onnxscope
