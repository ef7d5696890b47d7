#pragma once

#include "app/jobs/job.h"
#include "core/cost/cost.h"

namespace onnxscope {

class Document;
struct Profile;

// What the document's model costs at the sizes on show, and how long its nodes took in the last profile.
class Costs : public QObject {
  Q_OBJECT

 public:
  explicit Costs(Document& document);

  // Of the document's model, or null. After a change of sizes it lags for a moment.
  const ModelCostPtr& cost() const { return cost_; }
  // Null until there is one, and when the model, the feeds or the provider have changed since.
  const std::shared_ptr<const Profile>& profile() const { return profile_; }
  void setProfile(std::shared_ptr<const Profile> profile);

 signals:
  void costChanged();
  void profileChanged();

 private:
  void count();

  Document& document_;
  ModelCostPtr cost_;
  std::shared_ptr<const Profile> profile_;
  Job counting_{this};
};

}  // namespace onnxscope
