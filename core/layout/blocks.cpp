#include "core/layout/blocks.h"

#include <cmath>

#include "core/base/text.h"

namespace onnxscope::layout {
namespace {

using namespace measure;

constexpr double narrowestCard = 84;
constexpr double narrowestModule = 168;
constexpr double widestStubName = 170;
constexpr double portPitch = 20;
constexpr double portMargin = 8;
constexpr double closestPorts = 6;
constexpr double widestForPorts = 400;
constexpr double labelSlack = 12;  // A renamed axis may be longer.
constexpr double aroundLabel = 9;
constexpr double stubDrop = 10;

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
    Extent size = inFlow(cardSize());
    // All inputs may lie on one side of the primary one.
    const auto others = static_cast<double>(box_.inputs.size()) - 1;
    size.width = std::max(size.width, std::min(widestForPorts, 2 * (portMargin + others * closestPorts)));
    block_.card = Rect::hanging(0, 0, size);
    const bool isStack =
        box_.values.size() > 1 || (box_.module >= 0 && context_.structure.modules[box_.module].layers > 0);
    block_.extent = block_.card;
    if (isStack) block_.extent = block_.extent.united(block_.card.moved({2 * sheet, 2 * sheet}));
    addOutputs();
    addInputs();
    return std::move(block_);
  }

 private:
  Extent inFlow(Extent size) const { return context_.horizontal ? transposed(size) : size; }
  double small(std::string_view text) const { return context_.metrics.width(Face::Small, text); }

  Extent cardSize() const {
    const double title = context_.metrics.width(Face::Title, box_.title);
    if (box_.kind == BoxKind::Collapsed) {
      return {std::max(narrowestModule, 2 * padding + 4 + std::max(title + button + wordGap, small(box_.caption))),
              collapsed};
    }
    double width = title + (box_.caption.empty() ? 0 : wordGap + small(box_.caption));
    if (box_.isTerminal()) return {width + pill, pill};
    for (const Row& line : box_.rows) {
      width = std::max(width,
                       small(line.name) + wordGap + small(line.text) + (line.action == Row::Action::None ? 0 : button));
    }
    const double rows = box_.rows.empty() ? 0 : 2 * aroundRows + row * static_cast<double>(box_.rows.size());
    return {std::max(narrowestCard, width + 2 * padding), header + rows};
  }

  // Two lines: the symbolic shape, and the sizes that a feed may add. Sizes of four digits fit without shrinking.
  Extent labelSize(const Outlet& outlet) const {
    const auto& shape = context_.structure.shapes->of(outlet.value).shape;
    const double sizes = shape ? 0.7 * small("×0000") * static_cast<double>(shape->size()) : 0;
    const double width = std::max(small(outlet.label), 2 * std::round(std::min(sizes, widestText) / 2));
    return inFlow({width + labelSlack, 2 * labelLine});
  }

  Extent stubSize(std::string_view text) const {
    return inFlow({std::min(small(text), widestStubName) + stub + padding, stub});
  }

  // Sets the ports side by side around the primary one, and returns the height that their bends need.
  double spread(std::vector<Port>& ports, const std::vector<Reach>& reaches, int primary, bool mayCrowd) const {
    for (size_t port = 1; port < ports.size(); ++port) {
      ports[port].outer = ports[port - 1].outer + reaches[port - 1].right + reaches[port].left;
    }
    const double centre = primary >= 0 ? ports[primary].outer : std::round(ports.back().outer / 2);
    const double farthest = std::max(centre, ports.back().outer - centre);
    const double room = block_.card.right - (box_.isTerminal() ? pill / 2 : portMargin);
    const double scale = farthest > room ? room / farthest : 1;
    for (Port& port : ports) {
      port.outer -= centre;
      port.inner = std::round(port.outer * scale * 4) / 4;
      if (mayCrowd) port.outer = port.inner;
    }
    return mayCrowd || scale == 1 ? 0 : std::min(60.0, 6 + std::round(1.4 * std::sqrt(farthest - room)));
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
    Port port{.label = Rect::hanging(0, aroundLabel, labelSize(outlet)),
              .hasStub = stubs > 0,
              .hasEdge = stubs < std::ssize(outlet.links)};
    if (!port.hasStub) return port;
    const Extent size = stubSize(usesText(stubs));
    port.stub = port.hasEdge ? Rect::hanging(size.width / 2 + padding, port.label.bottom + 2 * stubDrop, size)
                             : Rect::hanging(0, port.label.bottom + stubDrop, size);
    return port;
  }

  void addOutputs() {
    if (box_.outlets.empty()) return;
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
      reaches.push_back({port.label.right + 2, std::max(port.label.right, port.stub.right) + 2});
      reaches.back().left = std::max(reaches.back().left, 2 - port.stub.left);
    }
    block_.outputBend = spread(block_.outputs, reaches, primary, false);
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
    const Extent label = labelSize(outlet);
    const Extent name = stubSize(shortValueName(*context_.structure.model, outlet.value));
    return {.label = Rect::hanging(0, -label.height, label),
            .stub = Rect::hanging(0, -label.height - 4 - name.height, name),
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
      const double reach = port.hasStub ? std::max(port.label.right, port.stub.right) + 2 : portPitch / 2;
      reaches.push_back({reach, reach});
      hasStubs = hasStubs || port.hasStub;
    }
    block_.inputBend = spread(block_.inputs, reaches, primary, !hasStubs);
    const Point up{0, -arrow - block_.inputBend};
    block_.extent.top = up.y;
    for (Port& port : block_.inputs) {
      port.label = port.label.moved(up);
      port.stub = port.stub.moved(up);
      include(port, port.hasStub);
      block_.extent = block_.extent.united(Rect::around({port.outer, 0}));
    }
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
