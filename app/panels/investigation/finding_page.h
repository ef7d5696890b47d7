#pragma once

#include "app/panels/page_view.h"
#include "core/base/progress.h"
#include "core/base/result.h"
#include "core/model/ids.h"
#include "core/tensor/datum.h"

namespace onnxscope {

class Document;

// What the pages that report on a long job have in common. Functions that give a QString give rich text.
class FindingPage : public PageView {
 public:
  FindingPage(Document& document, const QString& name);

 protected:
  using Saver = std::function<Result<>(const std::string& path, const Progress&)>;

  Document& subject() const { return document_; }

  // `status` is as for statusImage().
  static QString headline(const QString& status, const std::string& text);
  static QString paragraph(const std::string& text);
  static QString linkRow(const QStringList& links);
  QString nodeLink(const QString& text, NodeId node);
  QString copyLink(const QString& text, const std::string& copied);
  // Suggests the open model's name with `suffix` added.
  QString saveLink(const QString& text, const QString& suffix, Saver save);
  // In a window of its own, so that the user's model stays open beside it.
  QString openLink(const QString& text, const QString& suffix, ModelPtr model, NamedData feeds = {});

 private:
  QString nameWith(const QString& suffix) const;
  void saveTo(const QString& path, const Saver& save);

  Document& document_;
};

}  // namespace onnxscope
