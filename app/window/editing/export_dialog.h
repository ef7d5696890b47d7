#pragma once

#include <QDialog>

#include "app/services/proof.h"

class QCheckBox;
class QLabel;
class QProgressBar;

namespace onnxscope {

class ChangesView;
class Document;
class PathField;
class ProofView;

// Shows what was changed, proves the result and saves it.
class ExportDialog : public QDialog {
 public:
  ExportDialog(Document& document, QWidget* parent);

  void reject() override;

 private:
  enum class Phase { Preparing, Proving, Proven, Unproven, Saving };

  QString path() const;
  void layOut();
  void prepare();
  void startProof();
  void showProof(const Result<Proof>& proof);
  void setPhase(Phase phase, const QString& status);
  void showProblem(const QString& text);
  void confirmAndSave();
  void save(const QString& target);

  Document& document_;
  Phase phase_ = Phase::Preparing;
  ModelPtr edited_;
  ModelPtr exported_;  // With its shapes stored, if that was asked for.
  QLabel* changesTitle_;
  ChangesView* changes_;
  ProofView* proof_;
  QLabel* status_;
  QPushButton* stopOrRetry_;
  QProgressBar* progress_;
  QCheckBox* storeShapes_;
  PathField* path_;
  QLabel* problem_;
  QPushButton* export_;
};

}  // namespace onnxscope
