#pragma once

#include <QSplitter>

#include "app/canvas/marks.h"
#include "app/services/compare.h"

namespace onnxscope {

class Document;
class NodeTable;

// A comparison that has culprits: the accuracy, the culprits by harm, and why the chosen one hurts.
class CulpritsView : public QSplitter {
 public:
  // `earlier` is the accuracy before the last edit, if that was measured.
  CulpritsView(Document& document, std::shared_ptr<const Comparison> comparison, std::optional<ModelAccuracy> earlier);

  // The graph and its modules, coloured by harm.
  Marks marks() const;
  void chooseWorst();

 private:
  // The document has either of the two models.
  NodeId nodeOf(const Culprit& culprit) const;
  QWidget* makePlot();
  void fillTable();

  Document& document_;
  std::shared_ptr<const Comparison> comparison_;
  const std::vector<Culprit>& ranked_;
  bool showsConverted_;
  NodeTable* table_;
};

}  // namespace onnxscope
