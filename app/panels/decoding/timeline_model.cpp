#include "app/panels/decoding/timeline_model.h"

#include "app/panels/diagnostic_look.h"
#include "core/base/text.h"

namespace onnxscope {

void TimelineModel::setTimeline(TimelinePtr timeline, size_t batchRow) {
  const int before = rowCount();
  const int after = timeline ? static_cast<int>(timeline->steps.size()) : 0;
  const bool resets = after < before || before == 0;
  if (resets) beginResetModel();
  if (!resets && after > before) beginInsertRows({}, before, after - 1);
  timeline_ = std::move(timeline);
  batchRow_ = batchRow;
  if (resets) return endResetModel();
  if (after > before) endInsertRows();
  emit dataChanged(index(0, 0), index(before - 1, ColumnCount - 1));
}

int TimelineModel::rowCount(const QModelIndex& parent) const {
  return timeline_ && !parent.isValid() ? static_cast<int>(timeline_->steps.size()) : 0;
}

const Diagnostic* TimelineModel::problemAt(const TimelineStep& step) const {
  const auto found = std::ranges::find(timeline_->findings, step.number, &StepFinding::step);
  return found == timeline_->findings.end() ? nullptr : &found->diagnostic;
}

std::string TimelineModel::cellText(const TimelineStep& step, int column) const {
  if (column == Step) return std::to_string(step.number);
  if (column == Input) return compactDimsText(step.ran.inputDims);
  if (column == Cache) return compactDimsText(step.ran.cacheDims);
  if (column == Problem) return problemAt(step) != nullptr ? problemAt(step)->code : "";
  if (column == Time && !step.hasFailed)
    return fmt::format("{:.{}f} ms", step.ran.seconds * 1000, step.ran.seconds < 0.001 ? 2 : 1);
  if (batchRow_ >= step.ran.rows.size()) return {};
  const LoopRow& row = step.ran.rows[batchRow_];
  if (column == Token) return timeline_->resultText(row);
  if (column == Chance) return Timeline::chanceText(row);
  if (column == Others) return timeline_->othersText(row);
  if (!step.otherGap) return {};
  const bool choosesOther =
      batchRow_ < step.otherTokens.size() && step.otherTokens[batchRow_] != row.likeliest.front().index;
  return fmt::format("off by {:.1e}{}", *step.otherGap,
                     choosesOther ? ", " + timeline_->tokenText(step.otherTokens[batchRow_]) : "");
}

QVariant TimelineModel::data(const QModelIndex& index, int role) const {
  const TimelineStep& step = timeline_->steps.at(index.row());
  const int column = index.column();
  const Diagnostic* problem = column == Problem ? problemAt(step) : nullptr;
  switch (role) {
    case Qt::DisplayRole: return qs(printable(cellText(step, column)));
    case Qt::DecorationRole: return problem != nullptr ? severityIcon(problem->severity) : QVariant();
    case Qt::ForegroundRole:
      return column == Token || column == Problem || column == OtherSide ? QVariant() : currentTheme().muted;
    case Qt::TextAlignmentRole:
      return (Qt::AlignVCenter |
              (column == Step || column == Chance || column == Time ? Qt::AlignRight : Qt::AlignLeft))
          .toInt();
    case Qt::ToolTipRole:
      if (problem != nullptr) return plainToolTip(qs(problem->message));
      if (column == Token && timeline_->loop.choosesTokens() && batchRow_ < step.ran.rows.size())
        return QString("Token %1").arg(step.ran.rows[batchRow_].token);
      return column == Others ? plainToolTip(qs(cellText(step, column))) : QVariant();
    default: return {};
  }
}

QVariant TimelineModel::headerData(int section, Qt::Orientation, int role) const {
  if (role != Qt::DisplayRole) return {};
  const bool hasTokens = !timeline_ || timeline_->loop.choosesTokens();
  if (section == Token && !hasTokens) return "Output";
  if (section == Cache && !hasTokens) return "State";
  if (section == Input && timeline_) return qs(printable(timeline_->input)).left(24);
  return QStringList{"Step", "Token", "Chance", "Problem", "Other side", "Input", "Cache", "Time", "Likeliest others"}
      .at(section);
}

}  // namespace onnxscope
