#include "app/widgets/tensor_viewer.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QLabel>
#include <QMenu>
#include <QPainter>
#include <QRegularExpression>
#include <QSpinBox>
#include <QToolButton>

#include <cmath>

#include "app/style/actions.h"
#include "app/style/controls.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/widgets/file_prompt.h"
#include "app/widgets/viewer/slice_table.h"
#include "app/widgets/viewer/tensor_summary.h"
#include "app/widgets/viewer/tensor_views.h"
#include "core/tensor/files/csv.h"
#include "core/tensor/npy.h"
#include "core/tensor/overview.h"

namespace onnxscope {
namespace viewer {

constexpr int wideFrom = 770;
constexpr int sideWidth = 250;

// One tensor of a datum.
struct Item {
  QString suffix;  // "[2]", in a sequence.
  Tensor tensor;
  Tensor keys;
};

void collect(const Datum& datum, const QString& suffix, std::vector<Item>& items) {
  if (datum.isTensor()) items.push_back({suffix, datum.tensor, {}});
  if (datum.kind == Datum::Kind::Map && datum.items.size() == 2)
    items.push_back({suffix, datum.items[1].tensor, datum.items[0].tensor});
  if (datum.kind != Datum::Kind::Sequence) return;
  for (size_t i = 0; i < datum.items.size(); ++i) collect(datum.items[i], suffix + QString("[%1]").arg(i), items);
}

// One line that loses its middle when it is too long, since names differ at their ends.
class ShortenedLabel : public QLabel {
 public:
  explicit ShortenedLabel(TextRole role) {
    setTextFormat(Qt::PlainText);
    setTextRole(this, role);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  }

  void showText(const QString& line) {
    setText(line.simplified());
    setToolTip(plainToolTip(line));
    setHidden(line.isEmpty());
  }

 protected:
  void paintEvent(QPaintEvent*) override {
    QPainter(this).drawText(rect(), Qt::AlignVCenter, fontMetrics().elidedText(text(), Qt::ElideMiddle, width()));
  }
};

}  // namespace viewer

using namespace viewer;

// The widget that holds everything but a message.
struct TensorViewer::Parts : QWidget {
  QLabel* message = plainLabel({}, TextRole::Muted);
  QBoxLayout* halves = new QBoxLayout(QBoxLayout::LeftToRight, this);
  QWidget* side = new QWidget;
  ShortenedLabel* title = new ShortenedLabel(TextRole::Heading);
  ShortenedLabel* subtitle = new ShortenedLabel(TextRole::Muted);
  QSpinBox* itemBox = new QSpinBox;
  TensorSummary* summary = new TensorSummary;
  QLabel* status = plainLabel({}, TextRole::Muted);
  TensorViews* views = new TensorViews;
  QMenu* menu = new QMenu(this);
  std::array<QAction*, 3> jumps{};

  QString name;
  std::vector<Item> items;
  Item item;
  Statistics statistics;
  Job measuring{this};
  Job searching{this};

  Parts() {
    addActions();
    auto* more = new QToolButton;
    more->setIcon(icon("overflow-menu"));
    more->setAccessibleName(tr("Copy, save or search"));
    more->setToolTip(more->accessibleName());
    more->setPopupMode(QToolButton::InstantPopup);
    more->setMenu(menu);
    itemBox->setAccessibleName(tr("Item of the sequence"));
    itemBox->setPrefix(tr("item "));
    connect(itemBox, &QSpinBox::valueChanged, this, &Parts::showItem);

    auto* names = new QVBoxLayout;
    names->setSpacing(0);
    names->addWidget(title);
    names->addWidget(subtitle);
    auto* heading = new QHBoxLayout;
    heading->addLayout(names, 1);
    heading->addWidget(itemBox);
    heading->addWidget(more, 0, Qt::AlignTop);
    auto* column = new QVBoxLayout(side);
    column->setContentsMargins({});
    column->setSpacing(4);
    column->addLayout(heading);
    column->addWidget(summary);
    column->addWidget(status);
    column->addStretch();
    halves->addWidget(side);
    halves->addWidget(views, 1);
    // The arrangement follows the size, so the size must not follow the arrangement.
    halves->setSizeConstraint(QLayout::SetNoConstraint);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  }

  void addActions() {
    const auto add = [this](const char* id, const QString& text, std::function<void()> triggered) {
      return withId(id, menu->addAction(text, this, std::move(triggered)));
    };
    QAction* copy = add("tensor.copy", tr("Copy"), [this] { copySelection(); });
    copy->setIcon(icon("edit-copy"));
    copy->setShortcut(QKeySequence::Copy);
    copy->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    add("tensor.save-npy", tr("Save as npy…"), [this] { save("npy", writeNpy); })->setIcon(icon("document-save"));
    add("tensor.save-csv", tr("Save as CSV…"), [this] { save("csv", writeCsv); });
    menu->addSeparator();
    jumps = {add("tensor.minimum", tr("Go to the Minimum"), [this] { goTo(statistics.min); }),
             add("tensor.maximum", tr("Go to the Maximum"), [this] { goTo(statistics.max); }),
             add("tensor.non-finite", tr("Go to the First NaN or Inf"), [this] { goTo(NAN); })};
    views->addActions(menu->actions());
    views->setContextMenuPolicy(Qt::ActionsContextMenu);
  }

  void resizeEvent(QResizeEvent*) override {
    const bool wide = width() >= wideFrom;
    halves->setDirection(wide ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    halves->setContentsMargins(wide ? QMargins(10, 2, 0, 0) : QMargins(8, 4, 4, 0));
    halves->setSpacing(wide ? 14 : 2);
    side->setContentsMargins(0, wide ? 4 : 0, 0, 0);
    side->setMinimumWidth(wide ? sideWidth : 0);
    side->setMaximumWidth(wide ? sideWidth : QWIDGETSIZE_MAX);
    summary->fit(wide ? QSize(sideWidth, height() - 46) : QSize(width(), height() / 4));
  }

  void showItem(int index) {
    item = index < std::ssize(items) ? items[index] : Item();
    const Tensor& tensor = item.tensor;
    title->showText(name + item.suffix);
    subtitle->showText(item.keys.count() > 0
                           ? tr("map of %1 %2").arg(item.keys.count()).arg(qs(typeName(tensor.type())))
                           : qs(datumText(tensor)));
    report({});
    searching.cancel();
    measuring.cancel();
    for (QAction* jump : jumps) jump->setEnabled(false);
    views->setTensor(tensor, item.keys);
    summary->setVisible(tensor.count() > 1 && tensor.type() != ElementType::String);
    if (summary->isHidden()) return;
    summary->setStatistics(tensor, std::nullopt);
    startViewWork(measuring, tensor.count(),
                  [this, tensor] { return [this, found = statisticsOf(tensor)] { showStatistics(found); }; });
  }

  void showStatistics(const Statistics& found) {
    statistics = found;
    summary->setStatistics(item.tensor, found);
    views->setStatistics(found);
    jumps[0]->setEnabled(found.finite > 0);
    jumps[1]->setEnabled(found.finite > 0);
    jumps[2]->setEnabled(found.finite < item.tensor.count());
  }

  void report(const QString& text, TextRole role = TextRole::Muted) const {
    status->setText(text);
    status->setHidden(text.isEmpty());
    setTextRole(status, role);
  }

  void goTo(double value) {
    startViewWork(searching, item.tensor.count(), [this, tensor = item.tensor, value] {
      return [this, found = findElement(tensor, value)] {
        if (found) views->revealElement(*found);
      };
    });
  }

  void copySelection() const {
    const auto text = views->table().selectionText();
    if (text) QGuiApplication::clipboard()->setText(*text);
    report(text ? QString() : qs(text.error().message), TextRole::Warning);
  }

  void save(const QString& suffix, Result<> (*write)(const std::string&, const Tensor&)) {
    const QString stem =
        QString(name + item.suffix).replace(QRegularExpression("[^\\w]+"), " ").trimmed().replace(' ', '_').right(100);
    const auto saveTo = [this, write, tensor = item.tensor](const QString& path) {
      report(tr("Saving…"));
      // A job of its own, so that no later request replaces it.
      auto* job = new Job(this);
      startViewWork(*job, tensor.count(), [this, job, write, tensor, path] {
        return [this, job, path, written = write(path.toStdString(), tensor)] {
          job->deleteLater();
          written ? report(tr("Saved %1").arg(path.section('/', -1)))
                  : report(qs(written.error().message), TextRole::Failure);
        };
      });
    };
    askWhereToSave(this, tr("Save Values"), QString("%1 (*.%1)").arg(suffix),
                   (stem.isEmpty() ? "values" : stem) + "." + suffix, saveTo);
  }
};

TensorViewer::TensorViewer(QWidget* parent) : QWidget(parent), parts_(std::make_unique<Parts>()) {
  setAccessibleName(tr("Tensor viewer"));
  paintAsSurface(this);
  setMinimumSize(200, 80);
  parts_->message->setAlignment(Qt::AlignCenter);
  parts_->message->setMargin(12);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(parts_->message);
  layout->addWidget(parts_.get());
  setMessage(tr("Select a weight, a feed or an output to see its values."));
}

TensorViewer::~TensorViewer() = default;

void TensorViewer::setDatum(const QString& name, Datum datum) {
  std::vector<Item> items;
  collect(datum, {}, items);
  if (items.empty())
    return setMessage(
        (datum.kind == Datum::Kind::Sequence ? tr("%1 is an empty sequence.") : tr("%1 holds nothing.")).arg(name));
  parts_->name = name;
  parts_->items = std::move(items);
  {
    const QSignalBlocker quiet(parts_->itemBox);
    parts_->itemBox->setRange(0, static_cast<int>(parts_->items.size()) - 1);
    parts_->itemBox->setToolTip(qs(datumText(datum)));
    parts_->itemBox->setVisible(datum.kind == Datum::Kind::Sequence);
  }
  parts_->message->hide();
  parts_->show();
  parts_->showItem(parts_->itemBox->value());
}

void TensorViewer::setMessage(const QString& text) {
  parts_->items.clear();
  parts_->showItem(0);
  parts_->hide();
  parts_->message->setText(text);
  parts_->message->show();
}

}  // namespace onnxscope

#include "moc_tensor_viewer.cpp"
