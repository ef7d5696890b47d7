#pragma once

#include <QDateTime>
#include <QFileSystemWatcher>
#include <QTimer>

namespace onnxscope {

class Document;

// Notices when another program has written the document's file or its data.
class SourceWatch : public QObject {
  Q_OBJECT

 public:
  SourceWatch(Document& document, QObject* parent);

 signals:
  void changed();

 private:
  void takeAsSeen();
  QList<QDateTime> timesOfChange() const;
  void check();

  Document& document_;
  QFileSystemWatcher watcher_;
  QTimer settled_;
  QStringList files_;
  QList<QDateTime> seen_;
};

}  // namespace onnxscope
