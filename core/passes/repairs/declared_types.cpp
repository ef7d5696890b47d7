#include "core/model/editor.h"
#include "core/passes/repairs/repairs.h"
#include "core/passes/stored_shapes.h"

namespace onnxscope {

Edit declareTypes(std::string title, std::map<ValueId, DeclaredType> types) {
  return {std::move(title), [types = std::move(types)](const ModelPtr& model) {
            ModelEditor editor(model);
            for (const auto& [id, type] : types) {
              if (model->contains(id)) editor.value(id).declared = type;
            }
            return withRefreshedShapes(editor.finish(), model);
          }};
}

}  // namespace onnxscope
