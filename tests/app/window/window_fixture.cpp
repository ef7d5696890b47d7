#include "tests/app/window/window_fixture.h"

#include <QAbstractButton>
#include <QDropEvent>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QtTest/qtest.h>
#include <QtTest/qtest_widgets.h>

#include <stdexcept>

#include "app/style/actions.h"
#include "app/window/notice_bar.h"
#include "app/window/opener.h"
#include "core/model/save.h"
#include "tests/support/models.h"

namespace onnxscope {
namespace {

void require(bool holds, const QString& what) {
  if (holds) return;
  qCritical().noquote() << what;
  throw std::runtime_error(what.toStdString());
}

}  // namespace

WindowFixture::WindowFixture(bool remembers) : window(document, remembers) {
  window.showStartScreen();
  window.show();
  require(QTest::qWaitForWindowActive(&window), "the window did not become active");
}

void WindowFixture::open(const QString& path) {
  window.opener().open(path);
  settle();
}

void WindowFixture::openExample(const QString& name) {
  window.opener().openExample(name);
  settle();
}

QString WindowFixture::openText(std::string_view text, const std::string& name) {
  require(saveModel(*modelFromText(text), scratch.path(name)).has_value(), "the fixture could not be saved");
  open(path(name));
  return path(name);
}

void WindowFixture::settle() {
  int quietRounds = 0;
  waitUntil([&] { return (quietRounds = window.isIdle() ? quietRounds + 1 : 0) > 3; }, "the window to be idle");
}

void WindowFixture::waitUntil(const std::function<bool()>& condition, const char* what) {
  require(QTest::qWaitFor(condition, 120'000), QString("timed out waiting for ") + what);
}

QAction* WindowFixture::action(const QString& id) const {
  QAction* found = findAction(window, id);
  require(found != nullptr, "there is no action " + id);
  return found;
}

void WindowFixture::trigger(const QString& id) {
  require(action(id)->isEnabled(), id + " is disabled");
  action(id)->trigger();
  settle();
}

void WindowFixture::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  // With no window manager, nothing gives the focus back when a dialog closes.
  window.activateWindow();
  require(QTest::qWaitForWindowActive(&window), "the window did not become active");
  QTest::keyClick(window.focusWidget() != nullptr ? window.focusWidget() : &window, key, modifiers);
  settle();
}

void WindowFixture::click(const QString& text) {
  for (QAbstractButton* button : window.findChildren<QAbstractButton*>()) {
    const bool matches = button->text().remove('&').remove(u'…') == text || button->accessibleName() == text;
    if (!matches || !button->isVisible() || !button->isEnabled()) continue;
    // A dialog's button wins over the toolbar's.
    if (QApplication::activeModalWidget() != nullptr && button->window() == &window) continue;
    QTest::mouseClick(button, Qt::LeftButton);
    return settle();
  }
  require(false, "there is no enabled button " + text);
}

void WindowFixture::drop(const QStringList& paths) {
  QList<QUrl> urls;
  for (const QString& path : paths) urls << QUrl::fromLocalFile(path);
  QMimeData data;
  data.setUrls(urls);
  QDragEnterEvent enter({700, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(&window, &enter);
  QDropEvent dropped({700, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(&window, &dropped);
  settle();
}

void WindowFixture::chooseFile(const QString& path) {
  auto* dialog = find<QFileDialog>();
  require(dialog != nullptr, "no file dialog is open");
  auto* name = dialog->findChild<QLineEdit*>("fileNameEdit");
  name->setText(path);
  QTest::keyClick(name, Qt::Key_Return);
  settle();
}

QWidget* WindowFixture::findWidget(const QString& name, bool (*hasType)(QWidget*)) const {
  for (QWidget* widget : window.findChildren<QWidget*>()) {
    const bool matches = name.isEmpty() || widget->accessibleName() == name || widget->objectName() == name;
    if (matches && widget->isVisible() && hasType(widget)) return widget;
  }
  return nullptr;
}

QString WindowFixture::textOf(const QWidget* widget) {
  require(widget != nullptr, "the widget is not shown");
  QStringList lines;
  for (const QLabel* label : widget->findChildren<QLabel*>()) {
    if (label->isVisible()) lines << label->text();
  }
  return lines.join('\n');
}

QString WindowFixture::notice() { return textOf(&window.notices()); }

}  // namespace onnxscope
