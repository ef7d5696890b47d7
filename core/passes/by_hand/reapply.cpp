#include "core/passes/by_hand/reapply.h"

#include "core/passes/finish_edit.h"

namespace onnxscope {

Edit reapplyEdits(std::function<Result<Patch>()> getPatch) {
  return {"Apply the earlier edits", [getPatch = std::move(getPatch)](const ModelPtr& model) -> Result<ModelPtr> {
            const Result<Patch> patch = getPatch();
            if (!patch) return fail("The edits cannot be read: {}", patch.error().message);
            const Result<ModelPtr> patched = applyPatch(*patch, model);
            if (!patched) return fail("The edits do not fit the model as it is now: {}", patched.error().message);
            if (isPatchOf(*patch, *model)) return patched;
            // The other version may have its nodes in another order, and other shapes.
            return withRefreshedShapes(Rewriter(*patched).finish(), model);
          }};
}

}  // namespace onnxscope
