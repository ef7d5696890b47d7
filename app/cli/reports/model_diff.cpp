#include "app/cli/reports/model_diff.h"

#include "app/cli/terminal.h"
#include "core/base/text.h"

namespace onnxscope {

void printDiff(const ModelDiff& diff) {
  using terminal::print;
  using terminal::Style;
  using terminal::styled;
  constexpr int64_t mostShown = 100;
  print(styled(diff.summary(), diff.changes.empty() ? Style::Success : Style::Bold));
  for (const ModelChange& change : std::span(diff.changes).first(std::min(mostShown, std::ssize(diff.changes)))) {
    const Style style = change.kind == ModelChange::Kind::Added     ? Style::Success
                        : change.kind == ModelChange::Kind::Removed ? Style::Muted
                                                                    : Style::Accent;
    print(fmt::format("  {} {}  {}", styled(fmt::format("{:<9}", kindName(change.kind)), style),
                      styled(diff.placeOf(change), Style::Bold), styled(diff.detailOf(change))));
  }
  if (std::ssize(diff.changes) > mostShown)
    print(fmt::format("  and {}; --json lists them all", counted(std::ssize(diff.changes) - mostShown, "more change")));
  for (const std::string& note : diff.notes) print(styled(note, Style::Muted));
}

Json diffJson(const ModelDiff& diff) {
  const auto tensorName = [](const Model& model, ValueId id) { return id ? Json(model.value(id).name) : Json(); };
  Json changes = Json::array();
  for (const ModelChange& change : diff.changes) {
    const Json formerNode = nameOrNull(*diff.before, change.inBefore.node);
    const Json formerTensor = tensorName(*diff.before, change.inBefore.value);
    Json entry{{"kind", kindName(change.kind)},
               {"node", change.inAfter.node ? nameOrNull(*diff.after, change.inAfter.node) : formerNode},
               {"tensor", change.inAfter.value ? tensorName(*diff.after, change.inAfter.value) : formerTensor},
               {"node_before", formerNode},
               {"tensor_before", formerTensor},
               {"subject", textOrNull(change.subject)},
               {"before", textOrNull(change.was)},
               {"after", textOrNull(change.is)},
               {"message", diff.detailOf(change)}};
    if (const auto& move = change.move)
      entry["moved"] = {{"elements", move->changed}, {"largest", move->largest}, {"relative", move->relative}};
    if (change.shapeWas != change.shapeIs) entry["shape"] = {{"before", change.shapeWas}, {"after", change.shapeIs}};
    changes.push_back(std::move(entry));
  }
  return {{"message", diff.summary()}, {"changes", std::move(changes)}, {"notes", diff.notes}, {"unread", diff.unread}};
}

}  // namespace onnxscope
