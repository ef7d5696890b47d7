#include "app/cli/reports/readings.h"

#include <algorithm>

#include "app/cli/terminal.h"
#include "app/panels/readings/overlay.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/model.h"
#include "core/tensor/npy.h"

namespace onnxscope {
namespace {

using readings::View;

struct ViewedOutput {
  readings::Subject subject;
  View view;
};

// With `wanted`, those that allow one of these views. Boxes come once, though several outputs hold them.
std::vector<ViewedOutput> viewedOutputs(const Options& options, const DiagnosedRun& run,
                                        std::vector<View> wanted = {}) {
  if (const auto named = readings::viewNamed(options.view)) wanted = {*named};
  readings::Subject subject{run.analysis->model, run.analysis->plan.given, run.result.outputs};
  if (run.result.failure || (wanted.empty() && subject.feeds.empty())) return {};
  const Result<Labels> labels = options.labels.empty() ? labelsOf(*subject.model) : orThrow(readLabels(options.labels));
  if (!labels) terminal::log(labels.error().message);
  subject.labels = labels.value_or(Labels());
  std::vector<ViewedOutput> viewed;
  for (const ValueId output : subject.model->mainGraph().outputs) {
    subject.output = subject.model->value(output).name;
    if (!subject.outputs.contains(subject.output)) continue;
    std::optional<View> view = readings::likelyView(subject);
    if (!wanted.empty()) {
      const std::vector<View> possible = readings::possibleViews(subject);
      const auto found = std::ranges::find_first_of(possible, wanted);
      view = found == possible.end() ? std::nullopt : std::optional(*found);
    }
    // Text needs Python, which is not started unasked.
    if (!view || (view == View::Tokens && wanted.empty() && options.text.empty())) continue;
    if (view != View::Boxes || std::ranges::count(viewed, View::Boxes, &ViewedOutput::view) == 0)
      viewed.push_back({subject, *view});
  }
  if (viewed.empty() && !wanted.empty()) refuse("No output can be read as {}", readings::viewName(wanted.front()));
  return viewed;
}

std::vector<readings::Box> wantedBoxes(const Options& options, const readings::Subject& subject) {
  return readings::boxesOf(
      subject, {options.threshold, readings::boxFormatNamed(options.boxFormat).value_or(readings::BoxFormat::Likely)});
}

Sound wantedSound(const Options& options, const readings::Subject& subject) {
  Sound sound = orThrow(readings::soundOf(subject));
  sound.rate = options.sampleRate.value_or(sound.rate);
  return sound;
}

Json choicesJson(std::span<const readings::Choice> choices, const char* measure) {
  constexpr size_t mostListed = 5;
  Json list = Json::array();
  for (const readings::Choice& choice : choices.first(std::min(choices.size(), mostListed)))
    list.push_back({{"index", choice.index}, {"label", choice.label}, {measure, choice.probability}});
  return list;
}

Json readingJson(const Options& options, const readings::Subject& subject, View view) {
  Json json{{"view", readings::viewName(view)}};
  switch (view) {
    case View::Classes: json["classes"] = choicesJson(readings::topClasses(subject, 5), "probability"); break;
    case View::Mask: json["classes"] = choicesJson(readings::maskOf(subject).shares, "share"); break;
    case View::Tokens: {
      const readings::Text text = orThrow(readings::textOf(subject, terminal::progress()));
      json["text"] = text.text;
      json["next"] = choicesJson(text.next, "probability");
      break;
    }
    case View::Boxes:
      json["boxes"] = Json::array();
      for (const readings::Box& box : wantedBoxes(options, subject)) {
        json["boxes"].push_back({{"index", box.index},
                                 {"label", box.label},
                                 {"score", box.score},
                                 {"box", {box.left, box.top, box.right, box.bottom}}});
      }
      break;
    case View::Sound: {
      const Sound sound = wantedSound(options, subject);
      json["seconds"] = sound.seconds();
      json["sample_rate"] = sound.rate;
    }
  }
  return json;
}

std::vector<std::string> readingLines(const Json& reading) {
  std::vector<std::string> lines;
  if (reading.contains("text"))
    lines.push_back(fmt::format("\"{}\"{}", reading["text"].get<std::string>(),
                                reading["next"].empty() ? "" : ", with these at the last position:"));
  for (const char* list : {"classes", "next", "boxes"}) {
    for (const Json& item : reading.value(list, Json::array())) {
      const Json share = item.value("probability", item.value("share", item.value("score", Json())));
      lines.push_back(fmt::format("{:5.1f}%  {}", share.get<double>() * 100, item["label"].get<std::string>()));
      if (item.contains("box")) {
        const std::array<double, 4> box = item["box"];
        lines.back() += fmt::format(", from ({:.2f}, {:.2f}) to ({:.2f}, {:.2f})", box[0], box[1], box[2], box[3]);
      }
    }
  }
  if (reading.contains("boxes") && lines.empty()) lines.emplace_back("no box has a score past the threshold");
  if (reading.contains("seconds"))
    lines.push_back(fmt::format("{:.2f} s at {} Hz; --save OUT.wav writes it", reading["seconds"].get<double>(),
                                reading["sample_rate"].get<int>()));
  return lines;
}

void savePicture(const Options& options, const ViewedOutput& viewed) {
  const QImage fed = enlargedForOverlay(fedImage(viewed.subject));
  orThrow(writePng(options.output, viewed.view == View::Boxes ? withBoxes(fed, wantedBoxes(options, viewed.subject))
                                                              : withMask(fed, readings::maskOf(viewed.subject))));
}

}  // namespace

Json readingsJson(const Options& options, const DiagnosedRun& run) {
  Json json = Json::object();
  for (const auto& [subject, view] : viewedOutputs(options, run))
    json[subject.output] = readingJson(options, subject, view);
  return json;
}

void printReadings(const Json& readings) {
  for (const auto& reading : readings.items()) {
    terminal::print(terminal::styled(reading.key(), terminal::Style::Bold) + " as " +
                    reading.value()["view"].get<std::string>() + ':');
    for (const std::string& line : readingLines(reading.value())) terminal::print("  " + terminal::styled(line));
  }
}

void saveOutputs(const Options& options, const DiagnosedRun& run) {
  Options anyView = options;
  anyView.view.clear();
  if (options.output.ends_with(".wav")) {
    orThrow(writeWav(options.output, wantedSound(options, viewedOutputs(anyView, run, {View::Sound}).front().subject)));
  } else if (options.output.ends_with(".png")) {
    const bool namesPicture = options.view == "boxes" || options.view == "mask";
    savePicture(options, viewedOutputs(namesPicture ? options : anyView, run, {View::Boxes, View::Mask}).front());
  } else {
    orThrow(writeNpz(options.output, run.result.outputs));
  }
}

}  // namespace onnxscope
