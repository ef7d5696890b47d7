#include "app/cli/fed_model.h"

#include "app/cli/terminal.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/shapes/infer.h"

namespace onnxscope {

Result<FedModel> openFedModel(const Options& options) {
  return guarded([&] {
    const ModelPtr model = orThrow(openModel(options));
    const ShapesPtr shapes = orThrow(inferShapes(*model, {}, terminal::progress()));
    FedModel fed{model, orThrow(feedPlanOf(options, *model, *shapes))};
    fed.feeds = orThrow(makeFeeds(*model, *shapes, fed.plan));
    std::vector<std::string> generated;
    for (const std::string& name : fed.feeds.generated)
      generated.push_back(name + ' ' + datumText(fed.feeds.data.at(name)));
    if (!generated.empty()) terminal::log(fmt::format("Generated from seed {}: {}", options.seed, listed(generated)));
    return fed;
  });
}

}  // namespace onnxscope
