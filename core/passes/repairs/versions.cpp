#include <algorithm>

#include "core/base/text.h"
#include "core/model/editor.h"
#include "core/model/schema.h"
#include "core/passes/change_opset.h"
#include "core/passes/model_parts.h"
#include "core/passes/repairs/repairs.h"

namespace onnxscope {
namespace {

void stamp(std::vector<Opset>& opsets, int64_t version) {
  const auto standard = std::ranges::find(opsets, "", &Opset::domain);
  if (standard == opsets.end()) {
    opsets.push_back({"", version});
  } else {
    standard->version = version;
  }
}

ModelPtr withStamps(const ModelPtr& model, int64_t irVersion, int64_t opset) {
  ModelEditor editor(model);
  if (irVersion > 0) setIrVersion(editor, irVersion);
  if (opset > 0) {
    for (std::vector<Opset>* imports : importLists(editor)) stamp(*imports, opset);
  }
  return editor.finish();
}

}  // namespace

Edit declareOpset(int64_t opset) {
  return {fmt::format("Declare opset {}", opset), [opset](const ModelPtr& model) -> Result<ModelPtr> {
            return withStamps(model, std::max(model->header().irVersion, irVersionForOpset(opset)), opset);
          }};
}

Edit lowerDomainVersion(const std::string& domain, int64_t version) {
  return {fmt::format("Import version {} of {}", version, domain),
          [domain, version](const ModelPtr& model) -> Result<ModelPtr> {
            ModelEditor editor(model);
            for (std::vector<Opset>* imports : importLists(editor)) {
              for (Opset& opset : *imports) {
                if (opset.domain == domain) opset.version = std::min(opset.version, version);
              }
            }
            return editor.finish();
          }};
}

Edit changeVersions(int64_t irVersion, int64_t opset) {
  std::vector<std::string> parts;
  if (irVersion > 0) parts.push_back(fmt::format("IR version {}", irVersion));
  if (opset > 0) parts.push_back(fmt::format("opset {}", opset));
  return {"Change the model to " + listed(parts), [irVersion, opset](const ModelPtr& model) -> Result<ModelPtr> {
            if (opset == 0 || opset > newestConvertibleOpset) return withStamps(model, irVersion, opset);
            // What an opset that we do not know changes cannot be undone, so such a repair is offered only as a guess.
            const bool isKnown = model->opset() <= newestConvertibleOpset;
            return changeOpset(opset)
                .apply(isKnown ? model : withStamps(model, 0, newestConvertibleOpset))
                .map([&](const ModelPtr& converted) {
                  return withStamps(converted, std::min(irVersion, converted->header().irVersion), 0);
                });
          }};
}

}  // namespace onnxscope
