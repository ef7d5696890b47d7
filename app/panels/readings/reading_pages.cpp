#include "app/panels/readings/reading_pages.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDesktopServices>
#include <QDir>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QSpinBox>
#include <QTemporaryDir>
#include <QUrl>

#include "app/document/document.h"
#include "app/jobs/job.h"
#include "app/panels/page_view.h"
#include "app/panels/readings/overlay.h"
#include "app/style/controls.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/widgets/file_prompt.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

using readings::Choice;
using readings::Subject;

// Labels with a bar for each one's share, under some text.
class ChoiceList : public PageView {
 public:
  ChoiceList(const QString& name, bool hasColours) : hasColours_(hasColours) { setAccessibleName(name); }

  void setChoices(const QString& heading, std::vector<Choice> choices) {
    heading_ = heading;
    choices_ = std::move(choices);
    refresh();
  }

 private:
  QString write() override {
    constexpr int fullBar = 60;
    QString page = heading_ + "<table cellspacing=0>";
    for (const Choice& choice : choices_) {
      const double share = std::isfinite(choice.probability) ? std::clamp<double>(choice.probability, 0, 1) : 0;
      const QColor colour = hasColours_ ? colourOfClass(choice.index) : currentTheme().accent;
      const QString bar = QString("<img src='bar:%1' width=%2 height=9>")
                              .arg(colour.name().mid(1))
                              .arg(std::max(2, qRound(share * fullBar)));
      page += QString("<tr><td align=right>%1%</td><td>%2</td>").arg(choice.probability * 100, 0, 'f', 1).arg(bar);
      page += "<td style='white-space: pre-wrap'>" + html(printable(choice.label)) + "&nbsp; " +
              styled("muted", QString::number(choice.index)) + "</td></tr>";
    }
    return page + "</table>";
  }

  // A bar is one pixel of the colour that its address names, stretched.
  QVariant loadResource(int, const QUrl& name) override {
    QImage pixel(1, 1, QImage::Format_RGB32);
    pixel.fill(QColor('#' + name.path()));
    return pixel;
  }

  bool hasColours_;
  QString heading_;
  std::vector<Choice> choices_;
};

// The fed picture, as large as fits. What lies over it is drawn at that size, so that its text stays sharp.
class OverlaidPicture : public QWidget {
 public:
  explicit OverlaidPicture(const Subject& subject) : fed_(fedImage(subject)) {
    setAccessibleName("Fed picture");
    setMinimumWidth(160);
  }

  void setOverlay(std::function<QImage(QImage)> overlay) {
    overlay_ = std::move(overlay);
    shown_ = {};
    update();
  }

  QImage fullSize() const { return overlay_(enlargedForOverlay(fed_)); }

 private:
  void paintEvent(QPaintEvent*) override {
    const QSize size = fed_.size().scaled((rect().size() - QSize(12, 12)) * devicePixelRatioF(), Qt::KeepAspectRatio);
    if (size.isEmpty()) return;
    if (shown_.size() != size) {
      shown_ = overlay_(fed_.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
      shown_.setDevicePixelRatio(devicePixelRatioF());
    }
    QPainter(this).drawImage(QPointF((width() - shown_.deviceIndependentSize().width()) / 2, 6), shown_);
  }

  QImage fed_;
  QImage shown_;
  std::function<QImage(QImage)> overlay_ = std::identity();
};

class Waveform : public QWidget {
 public:
  explicit Waveform(std::shared_ptr<const Sound> sound) : sound_(std::move(sound)) { setAccessibleName("Waveform"); }

 private:
  void paintEvent(QPaintEvent*) override {
    const std::span samples(sound_->samples);
    QPainter painter(this);
    const double middle = height() / 2.0;
    const auto heightOf = [middle](float sample) {
      return middle * (1 - (std::isnan(sample) ? 0 : std::clamp(sample, -1.0F, 1.0F)));
    };
    painter.setPen(currentTheme().border);
    painter.drawLine(QLineF(0, middle, width(), middle));
    painter.setPen(currentTheme().accent);
    for (int x = 0; x < width(); ++x) {
      const size_t first = samples.size() * x / width();
      const size_t count = std::min(samples.size() / width() + 1, samples.size() - first);
      const auto [lowest, highest] = std::ranges::minmax(samples.subspan(first, count));
      painter.drawLine(QLineF(x, heightOf(lowest), x, heightOf(highest)));
    }
  }

  std::shared_ptr<const Sound> sound_;
};

using ControlRows = std::initializer_list<std::initializer_list<QWidget*>>;

// The content over rows of controls. Null in a row is a gap that stretches.
QWidget* pageOf(QWidget* content, ControlRows rows) {
  auto* page = new QWidget;
  auto* column = new QVBoxLayout(page);
  column->setContentsMargins(6, 0, 6, 4);
  column->setSpacing(2);
  column->addWidget(content, 1);
  for (const auto& controls : rows) {
    auto* row = new QHBoxLayout;
    row->setSpacing(6);
    for (QWidget* control : controls) {
      if (control != nullptr) {
        row->addWidget(control);
      } else {
        row->addStretch();
      }
    }
    column->addLayout(row);
  }
  return page;
}

QWidget* beside(OverlaidPicture* picture, QWidget* page) {
  auto* both = new QWidget;
  auto* sides = new QHBoxLayout(both);
  sides->setContentsMargins({});
  sides->setSpacing(0);
  sides->addWidget(picture, 1);
  sides->addWidget(page, 1);
  return both;
}

using FileWriter = std::function<Result<>(const std::string& path)>;

QPushButton* saveButton(Document& document, const QString& text, const QString& suffix, FileWriter write) {
  QPushButton* button = linkButton(text, [] {});
  QObject::connect(button, &QPushButton::clicked, button, [=, &document] {
    askWhereToSave(button, QString(text).remove(u'…'), QString("%1 (*.%2)").arg(suffix.toUpper(), suffix),
                   QFileInfo(document.path()).dir().filePath("output." + suffix),
                   [&document, write](const QString& path) {
                     const Result<> saved = write(path.toStdString());
                     if (!saved) return emit document.failed(qs(saved.error().message));
                     emit document.noticed("Saved " + path);
                   });
  });
  return button;
}

// Hands a file to the desktop's program for it. The file lasts as long as onnxscope does.
QPushButton* openButton(Document& document, const QString& text, const QString& suffix, FileWriter write) {
  return linkButton(text, [&document, suffix, write = std::move(write)] {
    static const QTemporaryDir folder;
    if (!folder.isValid()) return emit document.failed(folder.errorString());
    const QString path = folder.filePath("output." + suffix);
    if (const Result<> saved = write(path.toStdString()); !saved)
      return emit document.failed(qs(saved.error().message));
    if (!QDesktopServices::openUrl(QUrl::fromLocalFile(path)))
      emit document.failed(QString("The desktop has no program that opens %1 files.").arg(suffix.toUpper()));
  });
}

FileWriter pictureWriter(const OverlaidPicture* picture) {
  return [picture](const std::string& path) { return writePng(path, picture->fullSize()); };
}

QWidget* classesPage(const Subject& subject, QPushButton* labels) {
  auto* list = new ChoiceList("Classes", false);
  list->setChoices({}, readings::topClasses(subject, 20));
  QWidget* page = pageOf(list, {{labels, nullptr}});
  return readings::fedPicture(subject) ? beside(new OverlaidPicture(subject), page) : page;
}

QWidget* textPage(const Subject& subject) {
  auto* list = new ChoiceList("Text", false);
  auto* job = new Job(list);
  job->start<readings::Text>([subject](const Progress& progress) { return readings::textOf(subject, progress); },
                             [list](const Result<readings::Text>& text) {
                               if (!text)
                                 return list->setChoices("<p>" + html(printable(text.error().message)) + ".</p>", {});
                               const QString whole = html(printable(text->text));
                               if (text->next.empty()) return list->setChoices("<p>" + whole + "</p>", {});
                               list->setChoices(
                                   "<p>" + PageView::styled("muted", "The likeliest token at each position: ") + whole +
                                       "</p><p class='muted'>At the last position:</p>",
                                   text->next);
                             });
  return list;
}

QWidget* boxesPage(Document& document, const Subject& subject, QPushButton* labels) {
  auto* picture = new OverlaidPicture(subject);
  auto* list = new ChoiceList("Boxes", true);
  auto* threshold = new QSpinBox;
  threshold->setAccessibleName("Least score");
  threshold->setRange(0, 100);
  threshold->setSingleStep(5);
  threshold->setPrefix("From ");
  threshold->setSuffix("%");
  threshold->setValue(qRound(readings::BoxOptions().threshold * 100));
  auto* format = new QComboBox;
  format->setAccessibleName("Box format");
  format->addItems({"Likely format", "xyxy", "cxcywh", "xywh", "yxyx"});
  const auto refresh = [=] {
    const auto boxes = readings::boxesOf(
        subject, {threshold->value() / 100.0, static_cast<readings::BoxFormat>(format->currentIndex())});
    std::vector<Choice> choices;
    for (const readings::Box& box : boxes) choices.push_back({box.index, box.label, box.score, box.score});
    list->setChoices(boxes.empty() ? "<p class='muted'>No box has that score.</p>" : "", std::move(choices));
    picture->setOverlay([boxes](QImage image) { return withBoxes(std::move(image), boxes); });
  };
  QObject::connect(threshold, &QSpinBox::valueChanged, list, refresh);
  QObject::connect(format, &QComboBox::currentIndexChanged, list, refresh);
  refresh();
  const FileWriter write = pictureWriter(picture);
  return beside(picture, pageOf(list, {{threshold, format, nullptr},
                                       {labels, openButton(document, "Enlarge", "png", write),
                                        saveButton(document, "Save…", "png", write), nullptr}}));
}

QWidget* maskPage(Document& document, const Subject& subject, QPushButton* labels) {
  auto* picture = new OverlaidPicture(subject);
  auto* list = new ChoiceList("Mask", true);
  const readings::Mask mask = readings::maskOf(subject);
  constexpr int64_t mostListed = 50;
  list->setChoices("<p class='muted'>Share of the pixels:</p>",
                   {mask.shares.begin(), mask.shares.begin() + std::min(std::ssize(mask.shares), mostListed)});
  picture->setOverlay([mask](QImage image) { return withMask(std::move(image), mask); });
  const FileWriter write = pictureWriter(picture);
  return beside(picture, pageOf(list, {{labels, openButton(document, "Enlarge", "png", write),
                                        saveButton(document, "Save…", "png", write), nullptr}}));
}

QWidget* soundPage(Document& document, const Subject& subject) {
  Result<Sound> read = readings::soundOf(subject);
  if (!read) return plainLabel(qs(read.error().message));
  const auto sound = std::make_shared<Sound>(*std::move(read));
  auto* rate = new QSpinBox;
  rate->setAccessibleName("Sample rate");
  rate->setRange(Sound::lowestRate, Sound::highestRate);
  rate->setSuffix(" Hz");
  rate->setValue(sound->rate);
  QLabel* length = plainLabel({}, TextRole::Muted);
  length->setWordWrap(false);
  const auto takeRate = [=] {
    sound->rate = rate->value();
    length->setText(QString("%1 s").arg(sound->seconds(), 0, 'f', 2));
  };
  QObject::connect(rate, &QSpinBox::valueChanged, length, takeRate);
  takeRate();
  const FileWriter write = [sound](const std::string& path) { return writeWav(path, *sound); };
  return pageOf(new Waveform(sound), {{openButton(document, "Play", "wav", write),
                                       saveButton(document, "Save as WAV…", "wav", write), nullptr, length, rate}});
}

}  // namespace

QWidget* makeReadingPage(Document& document, const Subject& subject, readings::View view,
                         std::function<void()> chooseLabels) {
  if (view == readings::View::Tokens) return textPage(subject);
  if (view == readings::View::Sound) return soundPage(document, subject);
  QPushButton* labels = linkButton("Labels…", std::move(chooseLabels));
  if (view == readings::View::Classes) return classesPage(subject, labels);
  if (view == readings::View::Boxes) return boxesPage(document, subject, labels);
  return maskPage(document, subject, labels);
}

}  // namespace onnxscope
