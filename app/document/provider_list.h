#pragma once

#include "app/jobs/job.h"
#include "providers/api/config.h"

namespace onnxscope {

// The providers with their devices and versions. Finding those out loads every runtime, so it waits for request().
class ProviderList : public QObject {
  Q_OBJECT

 public:
  // Only their names, until `changed`.
  const std::vector<ProviderInfo>& entries() const;
  struct Choice {
    std::string title;  // "OpenVINO: GPU".
    std::string spec;   // "openvino:GPU".
  };
  // Each provider, followed by its devices.
  std::vector<Choice> choices() const;
  // Does nothing if it has been asked already for these libraries and this Python.
  void request(const ProviderConfig& config);

 signals:
  void changed();

 private:
  std::vector<ProviderInfo> entries_;
  std::vector<std::string> requested_;
  Job listing_;  // Not among the document's, since nobody waits for it and Stop leaves it alone.
};

}  // namespace onnxscope
