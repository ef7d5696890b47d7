#include "app/canvas/painting/regions.h"

#include "core/base/text.h"

namespace onnxscope::canvas {
namespace {

// What a box shows or hides.
struct RegionTally {
  int onCpu = 0;
  int first = 0;  // Of the partitions; 0 if it is in none.
  int last = 0;
};

}  // namespace

void addRegions(Overlay& overlay, const layout::Scene& scene, const Marks& marks) {
  std::map<int, RegionTally> tallies;
  int partitions = 0;
  for (const auto& [node, region] : marks.regions) {
    partitions = std::max(partitions, region);
    const int box = scene.boxOf(node);
    if (box <= 0) continue;
    RegionTally& tally = tallies[box];
    if (region == 0) {
      ++tally.onCpu;
      continue;
    }
    tally.first = tally.first == 0 ? region : std::min(tally.first, region);
    tally.last = std::max(tally.last, region);
  }
  std::set<int> named;
  for (const auto& [box, tally] : tallies) {
    overlay.regions[box] = tally.first;
    if (tally.onCpu > 0) {
      overlay.holdCpuNodes.insert(box);
      overlay.badges.try_emplace(box, tally.first == 0 ? "CPU" : fmt::format("{} on CPU", tally.onCpu));
    } else if (named.insert(tally.first).second) {
      const std::string number = partitions == 1             ? ""
                                 : tally.first == tally.last ? fmt::format(" {}", tally.first)
                                                             : fmt::format(" {}–{}", tally.first, tally.last);
      overlay.badges.try_emplace(box, printable(marks.regionsOwner) + number);
    }
  }
}

QColor regionColour(const Colours& colours, int region) { return region == 0 ? colours.heat : colours.theme.success; }

}  // namespace onnxscope::canvas
