#include "providers/onnxruntime/profile.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <unordered_map>

namespace onnxscope::ort {
namespace {

// Times are in microseconds.
struct Event {
  std::string name;
  std::string opType;
  int64_t start = 0;
  int64_t length = 0;
};

// The file has one event on each line. Reading it so loses only the events whose names it failed to escape.
std::vector<Event> kernelsOfLastRun(const std::string& path) {
  constexpr std::string_view suffix = "_kernel_time";
  std::vector<Event> events;
  Event lastRun;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const auto event = nlohmann::json::parse(line.substr(0, line.rfind('}') + 1), nullptr, false);
    if (!event.is_object()) continue;
    const std::string name = event.value("name", "");
    const int64_t start = event.value("ts", int64_t{0});
    const int64_t length = event.value("dur", int64_t{0});
    if (name == "model_run") lastRun = {.start = start, .length = length};
    if (!name.ends_with(suffix) || !event.contains("args")) continue;
    events.push_back({name.substr(0, name.size() - suffix.size()), event["args"].value("op_name", ""), start, length});
  }
  // A profiler that is full stops in the middle of a run. The last whole one counts.
  std::erase_if(events, [&](const Event& event) {
    return event.start < lastRun.start || event.start > lastRun.start + lastRun.length;
  });
  std::ranges::stable_sort(events, {}, [](const Event& event) { return std::pair(event.start, -event.length); });
  return events;
}

}  // namespace

std::vector<KernelTime> readProfile(const std::string& path) {
  struct Open {
    size_t kernel;
    int64_t end;
  };
  std::vector<KernelTime> kernels;
  std::unordered_map<std::string, size_t> indexOf;
  std::vector<Open> around;
  for (const Event& event : kernelsOfLastRun(path)) {
    const auto [entry, added] = indexOf.emplace(event.name, kernels.size());
    if (added) kernels.push_back({event.name, event.opType});
    const double seconds = static_cast<double>(event.length) * 1e-6;
    kernels[entry->second].seconds += seconds;
    while (!around.empty() && around.back().end <= event.start) around.pop_back();
    if (!around.empty()) kernels[around.back().kernel].seconds -= seconds;
    if (event.opType == "If" || event.opType == "Loop" || event.opType == "Scan") {
      around.push_back({entry->second, event.start + event.length});
    }
  }
  for (KernelTime& kernel : kernels) kernel.seconds = std::max(kernel.seconds, 0.0);
  return kernels;
}

}  // namespace onnxscope::ort
