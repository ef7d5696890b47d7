#include "core/layout/blocks.h"

#include <cmath>

#include "core/base/text.h"
#include "core/layout/cards.h"

namespace onnxscope::layout {
namespace {

using namespace measure;

constexpr double widestStubName = 170;
constexpr double portPitch = 20;
constexpr double portMargin = 8;
constexpr double closestPorts = 6;
constexpr double widestForPorts = 400;
constexpr double widestOverOutlets = 700;
constexpr double labelSlack = 8;  // For bold axes, and for a renamed one that is longer.
constexpr double aboveLabel = 1;
constexpr double aroundCard = 6;  // Where it has no edge.
constexpr double stubDrop = 6;

// A port's room on either side of its line.
struct Reach {
  double left = portPitch / 2;
  double right = portPitch / 2;
};

class BlockBuilder {
 public:
  BlockBuilder(const BlockContext& context, const Box& box)
      : context_(context), diagram_(context.diagram), roles_(context.flow.roles), box_(box) {}

  Block run() {
    Extent size = inFlow(cardSize(box_, context_.metrics));
    // All inputs may lie on one side of the primary one.
    const auto others = static_cast<double>(box_.inputs.size()) - 1;
    size.width = std::max(size.width, std::min(widestForPorts, 2 * (portMargin + others * closestPorts)));
    block_.card = Rect::hanging(0, 0, size);
    block_.extent = block_.card;
    addOutputs();
    addInputs();
    if (box_.inputs.empty()) block_.extent.top -= aroundCard;
    if (box_.outlets.empty()) block_.extent.bottom += aroundCard;
    return std::move(block_);
  }

 private:
  Extent inFlow(Extent size) const { return context_.horizontal ? transposed(size) : size; }
  double small(std::string_view text) const { return context_.metrics.width(Face::Small, text); }

  void includeCard() {
    const double behind = isPile(box_, context_.structure) ? 2 * sheet : 0;
    block_.extent = block_.card.united(block_.card.moved({behind, behind}));
  }

  // The shape stands to the right of a vertical wire, and the sizes that a feed may add to its left, or below the shape
  // where wires are close. A horizontal wire runs between the two. A mark sits on the wire.
  Rect labelRect(const Outlet& outlet, bool isCrowded) const {
    const auto& shape = context_.structure.shapes->of(outlet.value).shape;
    const bool isFixed =
        shape && std::ranges::all_of(*shape, [](const Dim& dim) { return dim.expr.constant().has_value(); });
    const double axes = shape && !isFixed ? static_cast<double>(shape->size()) : 0;
    const double sizes = std::round(std::min(0.7 * small("×000") * axes, widestLabel));
    const double text = std::min(small(outlet.label.text), widestLabel) + labelSlack;
    const double mark = markWidth(outlet, context_.metrics);
    if (context_.horizontal) return {-labelLine - 1, 0, labelLine + 1, mark + std::max(text, sizes) + 2 * besideWire};
    const double clear = mark / 2 + besideWire;
    if (isCrowded) return {-clear, 0, clear + std::max(text, sizes), (sizes > 0 ? 2 : 1) * labelLine};
    return {-clear - sizes, 0, clear + text, labelLine};
  }

  Extent stubSize(std::string_view text) const {
    return inFlow({std::min(small(text), widestStubName) + stub + padding, stub});
  }

  // Sets the ports side by side around the primary one.
  static void spread(std::vector<Port>& ports, const std::vector<Reach>& reaches, int primary) {
    for (size_t port = 1; port < ports.size(); ++port) {
      ports[port].outer = ports[port - 1].outer + reaches[port - 1].right + reaches[port].left;
    }
    const double centre = primary >= 0 ? ports[primary].outer : std::round(ports.back().outer / 2);
    for (Port& port : ports) port.outer -= centre;
  }

  // Draws the ports together until they meet the card, and returns the height that their bends need.
  double gather(std::vector<Port>& ports, bool mayCrowd) const {
    const double margin = box_.isTerminal() ? pill / 2 : portMargin;
    const double left = std::min(-1.0, block_.card.left + margin);
    const double right = std::max(1.0, block_.card.right - margin);
    const double stretch = std::max({1.0, ports.front().outer / left, ports.back().outer / right});
    double farthest = 0;
    for (Port& port : ports) {
      port.inner = std::round(port.outer / stretch * 4) / 4;
      if (mayCrowd) port.outer = port.inner;
      farthest = std::max(farthest, std::abs(port.outer - port.inner));
    }
    return farthest < 0.5 ? 0 : std::min(60.0, 4 + std::round(1.1 * std::sqrt(farthest)));
  }

  // A wider card is calmer than edges that fan out under it, and shorter.
  void widenOverOutputs() {
    const Rect wider = block_.card.united(
        {block_.outputs.front().outer - 2 * portMargin, 0, block_.outputs.back().outer + 2 * portMargin, 0});
    if (!box_.isTerminal() && wider.width() <= widestOverOutlets) block_.card = wider;
  }

  void include(Port& port, bool hasLabel) {
    port.label = port.label.moved({port.outer, 0});
    port.stub = port.stub.moved({port.outer, 0});
    if (hasLabel) block_.extent = block_.extent.united(port.label);
    if (port.hasStub) block_.extent = block_.extent.united(port.stub);
  }

  // Below the card: the label, and then the stub, which steps aside if an edge goes on.
  Port outputPort(const Outlet& outlet) const {
    const int stubs = stubCount(outlet, roles_);
    Port port{.label = labelRect(outlet, box_.outlets.size() > 1 || (box_.isTerminal() && !outlet.mark.empty()))
                           .moved({0, aboveLabel}),
              .hasStub = stubs > 0,
              .hasEdge = stubs < std::ssize(outlet.links)};
    if (!port.hasStub) return port;
    const Extent size = stubSize(usesText(stubs));
    port.stub = port.hasEdge ? Rect::hanging(size.width / 2 + padding, port.label.bottom + 2 * stubDrop, size)
                             : Rect::hanging(0, port.label.bottom + stubDrop, size);
    return port;
  }

  void addOutputs() {
    if (box_.outlets.empty()) return includeCard();
    std::vector<Reach> reaches;
    int primary = 0;
    LinkRole bestRole = LinkRole::Stub;
    for (const int index : box_.outlets) {
      for (const int link : diagram_.outlets[index].links) {
        if (roles_[link] <= bestRole) continue;
        bestRole = roles_[link];
        primary = static_cast<int>(reaches.size());
      }
      const Port& port = block_.outputs.emplace_back(outputPort(diagram_.outlets[index]));
      reaches.push_back(
          {2 - std::min(port.label.left, port.stub.left), std::max(port.label.right, port.stub.right) + 2});
    }
    spread(block_.outputs, reaches, primary);
    widenOverOutputs();
    includeCard();
    block_.outputBend = gather(block_.outputs, false);
    const Point down{0, block_.extent.bottom + block_.outputBend};
    for (Port& port : block_.outputs) {
      port.label = port.label.moved(down);
      port.stub = port.stub.moved(down);
      include(port, true);
    }
  }

  // Above the card: the stub, and then its label.
  Port inputPort(int link) const {
    if (roles_[link] != LinkRole::Stub) return {.hasEdge = true};
    const Outlet& outlet = diagram_.outlets[diagram_.links[link].outlet];
    const Rect label = labelRect(outlet, true);
    const Extent name = stubSize(shortValueName(*context_.structure.model, outlet.value));
    return {.label = label.moved({0, -label.height()}),
            .stub = Rect::hanging(0, -label.height() - aboveLabel - name.height, name),
            .hasStub = true};
  }

  void addInputs() {
    if (box_.inputs.empty()) return;
    std::vector<Reach> reaches;
    int primary = -1;
    bool hasStubs = false;
    for (const int link : box_.inputs) {
      if (roles_[link] >= LinkRole::Primary) primary = static_cast<int>(reaches.size());
      const Port& port = block_.inputs.emplace_back(inputPort(link));
      const Rect both = port.label.united(port.stub);
      reaches.push_back(port.hasStub ? Reach{2 - both.left, both.right + 2} : Reach{});
      hasStubs = hasStubs || port.hasStub;
    }
    spread(block_.inputs, reaches, primary);
    block_.inputBend = gather(block_.inputs, !hasStubs);
    const Point up{0, -arrow - block_.inputBend};
    block_.extent.top = up.y;
    for (Port& port : block_.inputs) {
      port.label = port.label.moved(up);
      port.stub = port.stub.moved(up);
      include(port, port.hasStub);
      block_.extent = block_.extent.united(Rect::around({port.outer, 0}));
    }
    if (hasStubs) block_.extent.top -= aroundCard;
  }

  const BlockContext& context_;
  const Diagram& diagram_;
  const std::vector<LinkRole>& roles_;
  const Box& box_;
  Block block_;
};

}  // namespace

Block blockOf(const BlockContext& context, const Box& box) { return BlockBuilder(context, box).run(); }

int stubCount(const Outlet& outlet, const std::vector<LinkRole>& roles) {
  return static_cast<int>(
      std::count_if(outlet.links.begin(), outlet.links.end(), [&](int link) { return roles[link] == LinkRole::Stub; }));
}

std::string usesText(int stubLinks) { return counted(stubLinks, "use"); }

}  // namespace onnxscope::layout
