#pragma once

#include <QTextBrowser>

#include <functional>
#include <set>
#include <vector>

namespace onnxscope {

// A page of rich text whose links call functions. It loads nothing but our own icons, and follows the theme.
// Its style sheet has the classes title, section, muted, code, failure and warning.
class PageView : public QTextBrowser {
 public:
  explicit PageView(QWidget* parent = nullptr);

  // Writes the page again, at the same scroll position.
  void refresh();
  // `content` is rich text.
  QString link(const QString& content, std::function<void()> action);
  // Triggers the window's action of that id.
  QString actionLink(const QString& content, const QString& id);
  // A long text shows only its start, and a link to the rest. `key` tells it from the page's other texts.
  QString folded(const QString& key, std::string_view text);
  void foldAll() { unfolded_.clear(); }
  // The image of "error", "warning", "note", "ok" or "open".
  static QString statusImage(const QString& status);
  static QString styled(const QString& styleClass, const QString& content);

 protected:
  virtual QString write() = 0;
  // Of a model or a node; empty if it has none.
  QString metadataSection(const std::string& doc, const std::vector<std::pair<std::string, std::string>>& entries);

  QVariant loadResource(int type, const QUrl& name) override;
  void changeEvent(QEvent* event) override;

 private:
  std::vector<std::function<void()>> actions_;
  std::set<QString> unfolded_;
};

}  // namespace onnxscope
