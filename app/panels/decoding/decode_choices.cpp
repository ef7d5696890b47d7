#include "app/panels/decoding/decode_choices.h"

#include <QImage>

#include "app/services/media/sound.h"
#include "app/services/media/text.h"
#include "app/widgets/feeds/image_feed.h"
#include "core/base/guarded.h"
#include "core/feeds/feed_files.h"
#include "core/feeds/samples.h"
#include "core/model/load.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

NamedData feedsInFile(const Model& model, const std::string& path, std::vector<std::string>& remarks,
                      const Progress& progress) {
  if (isSoundFile(path)) {
    const SoundFeeds sound = orThrow(soundFeeds(model, {}, path, {}, progress));
    remarks.push_back(sound.remark);
    return sound.data;
  }
  if (!isImageFile(path)) return orThrow(readFeeds(model, path));
  const ValueId input = orThrow(imageInputOf(model));
  const QImage image = orThrow(readImage(path));
  return {
      {model.value(input).name, orThrow(imageTensor(image, defaultImageOptions(image, model, input), model, input))}};
}

}  // namespace

Result<DecodeRequest> requestWith(DecodeRequest request, const DecodeChoices& choices,
                                  std::vector<std::string>& remarks, const Progress& progress) {
  return guarded([&] {
    const bool isLoaded =
        request.encoder && request.encoder->path() == choices.encoder && checkSourceUnchanged(*request.encoder);
    if (!isLoaded)
      request.encoder = choices.encoder.empty() ? nullptr : orThrow(loadModel(choices.encoder, {}, progress));
    if (!choices.input.empty()) {
      FeedPlan& plan = request.encoder ? request.encoderPlan : request.plan;
      const Model& fed = request.encoder ? *request.encoder : *request.model;
      for (const auto& [name, datum] : feedsInFile(fed, choices.input, remarks, progress)) plan.given[name] = datum;
    }
    if (!choices.otherModel.empty()) request.otherModel = orThrow(loadModel(choices.otherModel, {}, progress));
    if (!choices.otherProvider.empty()) {
      const ProviderConfig shared{.threads = request.config.threads,
                                  .customOpLibrary = request.config.customOpLibrary,
                                  .providerLibrary = request.config.providerLibrary};
      request.otherConfig = orThrow(withProviderSpec(shared, choices.otherProvider));
    }
    request.loop =
        orThrow(decoding::findLoop(*request.model, *request.symbolic, request.encoder.get(), choices.corrections));
    request.text = choices.text;
    request.prompt = orThrow(parseTokenIds(choices.tokenIds));
    request.steps = choices.steps;
    request.chunk = choices.chunk;
    request.overlap = choices.overlap;
    request.stopsAtEnd = choices.stopsAtEnd;
    request.checksCache = choices.checksCache;
    return std::move(request);
  });
}

}  // namespace onnxscope
