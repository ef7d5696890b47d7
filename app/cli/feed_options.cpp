#include "app/cli/feed_options.h"

#include <QFileInfo>
#include <QImage>

#include "app/cli/terminal.h"
#include "app/services/media/sound.h"
#include "app/services/media/text.h"
#include "app/services/plan_edits.h"
#include "app/style/text.h"
#include "app/widgets/feeds/image_feed.h"
#include "core/base/text.h"
#include "core/feeds/feed_files.h"
#include "core/feeds/input_type.h"
#include "core/feeds/side_files.h"
#include "core/model/model.h"
#include "core/tensor/exact.h"

namespace onnxscope {
namespace {

struct Assignment {
  std::string name;
  std::string value;
};

// Names from a model may hold "=" themselves; sizes never do.
std::optional<Assignment> splitAssignment(const std::string& text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string::npos) return std::nullopt;
  return Assignment{text.substr(0, equals), text.substr(equals + 1)};
}

std::optional<int64_t> parseSize(const QString& text) {
  bool isNumber = false;
  const int64_t size = text.toLongLong(&isNumber);
  return isNumber && size >= 0 ? std::optional(size) : std::nullopt;
}

Result<Datum> readImageFeed(const Options& options, const Model& model, ValueId input, const std::string& path) {
  const auto image = readImage(path);
  if (!image) return fail(image.error());
  if (const auto settings = imagePreprocessingOf(model); !settings) return fail(settings.error());
  ImageOptions imageOptions = defaultImageOptions(*image, model, input);
  for (const std::string& argument : options.image) {
    const Assignment setting = splitAssignment(argument).value_or(Assignment());
    const auto set = setImageOption(imageOptions, setting.name, setting.value);
    if (!set) return fail("--image {}: {}", argument, set.error().message);
  }
  return imageTensor(*image, imageOptions, model, input);
}

struct FeedArgument {
  ValueId input;
  std::string path;
};

// Both input names and paths may hold "=".
Result<FeedArgument> parseFeedArgument(const Model& model, const std::string& text) {
  const size_t first = text.find('=');
  if (first == std::string::npos || QFileInfo::exists(qs(text))) return FeedArgument{{}, text};
  for (size_t equals = first; equals != std::string::npos; equals = text.find('=', equals + 1)) {
    if (const ValueId input = findInput(model, text.substr(0, equals)))
      return FeedArgument{input, text.substr(equals + 1)};
  }
  return fail("--feed {}: there is no input named {}; the model takes {}", text, text.substr(0, first),
              inputNames(model));
}

Result<NamedData> readFeedArgument(const Options& options, const Model& model, const FeedArgument& argument) {
  if (isSoundFile(argument.path)) {
    const auto sound = soundFeeds(model, argument.input, argument.path, options.sampleRate, terminal::progress());
    if (sound) terminal::log(sound->remark);
    return sound.map(&SoundFeeds::data);
  }
  const bool isImage = isImageFile(argument.path);
  const bool diagnoses =
      options.command.empty() || options.command == "check" || options.command == "run" || options.command == "fix";
  if (!argument.input && !isImage)
    return readFeeds(model, argument.path, terminal::log, diagnoses ? OtherNames::Keep : OtherNames::LeaveOut);
  const auto input = argument.input ? argument.input : imageInputOf(model);
  if (!input) return fail(input.error());
  const auto datum = isImage ? readImageFeed(options, model, *input, argument.path)
                             : readFeed(model, *input, argument.path, terminal::log);
  if (!datum) return fail(datum.error());
  return NamedData{{model.value(*input).name, *datum}};
}

// A later --feed replaces what an earlier one gave the same input.
Result<> addFeeds(const Options& options, const Model& model, const Shapes& symbolic, FeedPlan& plan) {
  if (!options.text.empty()) {
    auto tokens = textFeeds(model, symbolic, options.text, terminal::progress());
    if (!tokens) return fail(tokens.error());
    plan = withFeeds(std::move(plan), model, symbolic, std::move(*tokens), "text");
  }
  for (const std::string& text : options.feeds) {
    const auto argument = parseFeedArgument(model, text);
    if (!argument) return fail(argument.error());
    auto data = readFeedArgument(options, model, *argument);
    if (data && options.cast) data = castFeeds(model, *data);
    if (!data) return fail(data.error());
    plan = withFeeds(std::move(plan), model, symbolic, std::move(*data), argument->path);
  }
  return {};
}

std::string symbolNames(const Shapes& symbolic) {
  std::vector<std::string> names;
  for (const Symbol& symbol : symbolic.symbols()) {
    if (!symbol.axes.empty()) names.push_back(symbol.isPlaceholder ? symbol.identifier : symbol.name);
  }
  return names.empty() ? "no dynamic axes" : listed(names, "and", 12);
}

Result<> checkAgainstFeeds(const Model& model, const FeedPlan& plan, const Symbol& symbol, int64_t size) {
  for (const Place& axis : symbol.axes) {
    const auto given = plan.given.find(model.value(axis.value).name);
    if (given == plan.given.end() || axis.index >= given->second.tensor.rank()) continue;
    const int64_t fed = given->second.tensor.dims()[axis.index];
    if (fed == size) return {};
    return fail("axis {} of {} was fed as {}; to give a generated input another size, use --shape", axis.index,
                given->first, fed);
  }
  return {};
}

Result<> addSize(const std::string& text, const Model& model, const Shapes& symbolic, FeedPlan& plan) {
  const auto assignment = splitAssignment(text);
  const auto size = assignment ? parseSize(qs(assignment->value)) : std::nullopt;
  if (!size) return fail("write NAME=SIZE, with a whole number from 0 up");
  bool found = false;
  // A placeholder such as "None" names a symbol on each of its axes.
  for (const Symbol& symbol : symbolic.symbols()) {
    if (symbol.axes.empty() || (symbol.identifier != assignment->name && symbol.name != assignment->name)) continue;
    if (auto checked = checkAgainstFeeds(model, plan, symbol, *size); !checked) return checked;
    plan.sizes[symbol.identifier] = *size;
    found = true;
  }
  if (!found) return fail("no input axis is named {}; the model has {}", assignment->name, symbolNames(symbolic));
  return {};
}

Result<> addShape(const std::string& text, const Model& model, FeedPlan& plan) {
  const auto assignment = splitAssignment(text);
  if (!assignment) return fail("write INPUT=1x32x64");
  const auto dims = parseDims(assignment->value);
  if (!dims) return fail(dims.error());
  const ValueId input = findInput(model, assignment->name);
  if (!input || model.value(input).weight)
    return fail("there is no input named {}; the model takes {}", assignment->name, inputNames(model));
  if (plan.given.contains(assignment->name))
    return fail("{} is fed from {}, so it is not generated", assignment->name, plan.origins[assignment->name]);
  plan.shapes[assignment->name] = *dims;
  return {};
}

}  // namespace

Result<NamedData> readFeedOption(const Options& options, const Model& model, const std::string& text) {
  return parseFeedArgument(model, text).and_then([&](const FeedArgument& argument) {
    return readFeedArgument(options, model, argument);
  });
}

Result<FeedPlan> feedPlanOf(const Options& options, const Model& model, const Shapes& symbolic) {
  FeedPlan plan{.seed = options.seed, .generateMissing = options.feeds.empty() || options.generate};
  if (const auto added = addFeeds(options, model, symbolic, plan); !added) return fail(added.error());
  for (const std::string& text : options.dims) {
    if (const auto added = addSize(text, model, symbolic, plan); !added)
      return fail("--dim {}: {}", text, added.error().message);
  }
  for (const std::string& text : options.shapes) {
    if (const auto added = addShape(text, model, plan); !added)
      return fail("--shape {}: {}", text, added.error().message);
  }
  return plan;
}

Result<Samples> samplesOf(const Options& options, const ModelPtr& model, const ShapesPtr& symbolic) {
  if (options.samples.empty()) return Samples();
  Result<FeedPlan> plan = feedPlanOf(options, *model, *symbolic);
  if (!plan) return fail(plan.error());
  plan->generateMissing = options.generate;
  return Samples::open(options.samples, [=, plan = std::move(*plan)](const Model&, const std::string& path) {
    auto data = readFeedArgument(options, *model, {.path = path});
    if (data && options.cast) data = castFeeds(*model, *data);
    if (!data) return data;
    const FeedPlan completed = withFeeds(plan, *model, *symbolic, std::move(*data), path);
    return makeFeeds(*model, *symbolic, completed).map([](Feeds feeds) { return std::move(feeds.data); });
  });
}

}  // namespace onnxscope
