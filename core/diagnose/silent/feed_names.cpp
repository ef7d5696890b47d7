// Inputs that get no array, and arrays that go to no input.

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/diagnose/evidence/lookalikes.h"
#include "core/diagnose/silent/checks.h"
#include "core/feeds/input_type.h"
#include "core/passes/repairs/silent_faults.h"

namespace onnxscope::silent {
namespace {

class FeedNames {
 public:
  explicit FeedNames(Examination& exam) : exam_(exam), model_(exam.model) {
    std::set<std::string_view> inputs;
    for (const ValueId id : model_.mainGraph().inputs) inputs.insert(model_.value(id).name);
    for (const auto& [name, datum] : exam.plan.given) {
      if (!inputs.contains(name)) unknown_.push_back(name);
    }
    for (const ValueId id : model_.feedInputs()) {
      const Value& input = model_.value(id);
      if (!exam.plan.given.contains(input.name) && input.declared.kind != ValueKind::Optional) unfed_.push_back(id);
    }
  }

  void check() {
    if (!unfed_.empty() && !exam_.plan.generateMissing) reportMissing();
    if (!unknown_.empty()) reportUnknown();
  }

 private:
  static constexpr size_t mostCauses = 3;

  static bool isMeantFor(std::string_view feed, std::string_view input) {
    const UsualInput kind = usualInputNamed(feed);
    if (kind == UsualInput::Cache || kind == UsualInput::None || usualInputNamed(input) == UsualInput::None)
      return likenessOfNames(feed, input) >= 0.6;
    return kind == usualInputNamed(input);
  }

  static Cause feedCause(const std::string& name, std::string message) {
    return {.kind = Cause::Kind::Input, .name = name, .message = std::move(message)};
  }

  // A fed input whose shape this one is declared to have.
  ValueId fedTwinOf(const Value& input) const {
    const auto sizesOf = [&](ValueId id) { return shapeText(exam_.symbolic.of(id)); };
    if (!exam_.symbolic.of(input.id).isComplete()) return {};
    const auto inputs = model_.feedInputs();
    const auto twin = std::ranges::find_if(inputs, [&](ValueId id) {
      return exam_.plan.given.contains(model_.value(id).name) && sizesOf(id) == sizesOf(input.id);
    });
    return twin == inputs.end() ? ValueId{} : *twin;
  }

  // What the framework uses when the argument is left out. An exported model has no such default.
  std::string_view usualValuesOf(const Value& input, UsualInput kind) const {
    const bool isPerToken =
        isInteger(input.declared.element) && input.declared.shape && input.declared.shape->size() == 2;
    switch (kind) {
      case UsualInput::Mask: return isPerToken ? "all ones, unless there is padding" : "";
      case UsualInput::TokenTypes: return isPerToken ? "all zeros, for a single text" : "";
      case UsualInput::Positions: return isPerToken ? "0, 1, 2 and so on, counted on from any cached tokens" : "";
      case UsualInput::State: return "all zeros at the start of a stream";
      case UsualInput::Cache:
        return "empty at the first step, like the rest of the cache: give its axis of tokens the size 0";
      case UsualInput::Tokens:
      case UsualInput::None: break;
    }
    return "";
  }

  void addUsualValues(Diagnostic& found, const std::vector<ValueId>& inputs) const {
    constexpr int64_t firstOpsetWithRange = 11;
    const bool hasCache = std::ranges::any_of(
        model_.feedInputs(), [&](ValueId id) { return usualInputNamed(model_.value(id).name) == UsualInput::Cache; });
    std::set<UsualInput> advised;
    std::vector<InputDefault> defaults;
    for (const ValueId id : inputs) {
      const Value& input = model_.value(id);
      const UsualInput kind = usualInputNamed(input.name);
      const std::string_view values = usualValuesOf(input, kind);
      if (values.empty() || !advised.insert(kind).second) continue;
      found.advice.push_back(fmt::format("{} is usually {}", input.name, values));
      if (const ValueId twin = hasCache || kind == UsualInput::State ? ValueId{} : fedTwinOf(input))
        defaults.push_back({id, kind, twin});
    }
    if (defaults.size() == unfed_.size() && model_.opset() >= firstOpsetWithRange)
      found.fixes.push_back(Fix::guess(computeInputs(model_, defaults), "you always want the usual values"));
  }

  // An array under a name that is nearly right is the same fault.
  void reportMissing() {
    Diagnostic found{.code = codes::missingFeed, .value = unfed_.front()};
    std::vector<std::string> names;
    std::vector<ValueId> forgotten;
    for (const ValueId id : unfed_) {
      const Value& input = model_.value(id);
      names.push_back(input.name);
      if (found.causes.size() >= mostCauses) {
        forgotten.push_back(id);
        continue;
      }
      found.causes.push_back(valueCause(
          model_, id, fmt::format("the model takes {} as {}", input.name, declaredTypeText(input.declared))));
      const auto feed =
          std::ranges::find_if(unknown_, [&](const std::string& name) { return isMeantFor(name, input.name); });
      if (feed == unknown_.end()) {
        forgotten.push_back(id);
        continue;
      }
      found.causes.push_back(feedCause(*feed, fmt::format("the feeds hold {}, which is no input", *feed)));
      found.advice.push_back(fmt::format("feed {} as {}", *feed, input.name));
      unknown_.erase(feed);
    }
    found.message = "nothing is fed to " + listed(names, "or", 4);
    addUsualValues(found, forgotten);
    if (!forgotten.empty()) found.advice.emplace_back("feed every input, or let --generate make up the rest");
    exam_.report(std::move(found));
  }

  std::string whyNoInput(const std::string& feed) const {
    if (const ValueId value = model_.findValue(feed))
      return fmt::format("{} is {} of the model", feed, model_.constant(value) ? "a constant" : "a result");
    const auto meant =
        std::ranges::find_if(unfed_, [&](ValueId id) { return isMeantFor(feed, model_.value(id).name); });
    if (meant != unfed_.end())
      return fmt::format("{} may be meant for {}, which is not fed", feed, model_.value(*meant).name);
    if (model_.feedInputs().empty()) return "the model has no inputs at all";
    return fmt::format("the model takes {}, and an export drops an argument that was not used or was no tensor",
                       inputNames(model_));
  }

  void reportUnknown() {
    Diagnostic found{.code = codes::unknownFeed,
                     .message = fmt::format("{} {} fed, but the model has no such input", listed(unknown_, "and", 4),
                                            unknown_.size() == 1 ? "is" : "are"),
                     .details = {"ONNX Runtime refuses such a feed in your own program; onnxscope runs without it"},
                     .advice = {"feed only the model's inputs: {i.name: feeds[i.name] for i in session.get_inputs()}"}};
    for (const std::string& feed : unknown_ | std::views::take(mostCauses)) {
      const std::string why = whyNoInput(feed);
      if (found.causes.empty() || found.causes.back().message != why) found.causes.push_back(feedCause(feed, why));
    }
    exam_.report(std::move(found));
  }

  Examination& exam_;
  const Model& model_;
  std::vector<std::string> unknown_;
  std::vector<ValueId> unfed_;
};

}  // namespace

void checkFeedNames(Examination& exam) { FeedNames(exam).check(); }

}  // namespace onnxscope::silent
