// How a diagram is placed.
//
// The method is Sugiyama's: put the boxes in ranks, order each rank, choose positions, draw the edges. Its textbook
// steps are quadratic or worse, and its edges run the length of the page. Four choices avoid both.
//
// Each open module is laid out alone, innermost first, and is then one large vertex of its parent. A link that crosses
// its border passes through a gate, a point in a rank of its own at the top or the bottom. Frames therefore never
// overlap, opening one leaves the inside of the others as it was, and the 400 layers of a deep model, being the same
// problem, are solved once.
//
// A card forms one block with its labels and stubs (blocks.cpp). Blocks lie in ranks, edges pass a rank in lanes of
// their own, and they bend only in the gaps between ranks. So nothing overlaps and no edge crosses a card, by
// construction and not by repair.
//
// An edge that would be long becomes a pair of stubs (flow.cpp), and the edges of one value share their lanes. That
// bounds the number of lanes by a multiple of the number of links.
//
// The rest is a fixed number of sweeps. ordering.cpp starts from the order of each operator's inputs and sorts by
// barycentres. alignment.cpp joins slots into straight columns, the heaviest path through the model first, and lets the
// columns settle towards their neighbours. All is n log n, and nothing is random.
//
// The work is done flowing downwards. A horizontal layout swaps width and height on the way in and on the way out.

#include "core/layout/placement.h"

#include <cmath>
#include <unordered_map>

#include "core/base/cancelling.h"
#include "core/layout/adjacency.h"
#include "core/layout/cards.h"
#include "core/layout/layered/layered.h"

namespace onnxscope::layout {
namespace {

using namespace measure;

constexpr int priorityOfRole[] = {0, 0, 2, 10};
constexpr double aroundFrame = 3;
constexpr int mostFullPickerCells = 16;  // For which a frame grows.
constexpr int lastRank = -1;             // Of an exit gate, until the ranks of its frame are counted.

struct GraphHash {
  size_t operator()(const LayeredGraph& graph) const {
    size_t hash = graph.vertices.size();
    for (const auto& vertex : graph.vertices)
      hash =
          (hash * 31 + static_cast<size_t>(vertex.extent.width())) * 31 + static_cast<size_t>(vertex.extent.height());
    for (const auto& edge : graph.edges) hash = (hash * 31 + edge.from) * 31 + edge.to;
    return hash;
  }
};

// The inside of a frame.
struct Level {
  LayeredGraph graph;
  std::vector<int> boxes;                        // Its first vertices; the gates follow.
  std::vector<int> linkOfEdge;                   // One of the links that take it.
  std::unordered_map<int, int> gates;            // By outlet.
  std::unordered_map<int64_t, int> sharedEdges;  // Those that lead to a gate or a frame, by outlet and vertex.
  const LayeredDrawing* drawing = nullptr;
  Rect frame;
  double axis = 0;
};

// A link's way through one frame.
struct Hop {
  int frame = 0;
  int edge = 0;
};

class Placer {
 public:
  Placer(const BlockContext& context, const Progress& progress)
      : context_(context),
        progress_(progress),
        diagram_(context.diagram),
        boxes_(diagram_.boxes),
        roles_(context.flow.roles),
        blocks_(boxes_.size()),
        vertexOf_(boxes_.size()),
        origins_(boxes_.size()),
        inputOfLink_(diagram_.links.size()),
        outputOfOutlet_(diagram_.outlets.size()) {}

  Placement run() {
    addBoxes();
    for (int link = 0; link < std::ssize(diagram_.links); ++link) addHops(link);
    for (int frame = static_cast<int>(levels_.size()) - 1; frame >= 0; --frame) {
      throwIfCancelled(progress_);
      if (isFrame(frame)) layOut(frame);
    }
    placeBoxes();
    for (int outlet = 0; outlet < std::ssize(diagram_.outlets); ++outlet) {
      throwIfCancelled(progress_);
      placeOutlet(outlet);
      for (const int link : diagram_.outlets[outlet].links) placeLink(link);
    }
    if (context_.horizontal) transpose();
    index();
    return std::move(placement_);
  }

 private:
  bool isFrame(int box) const { return boxes_[box].kind == BoxKind::Frame; }
  const Port& outputPort(int outlet) const {
    return blocks_[diagram_.outlets[outlet].box].outputs[outputOfOutlet_[outlet]];
  }
  const Port& inputPort(int link) const { return blocks_[diagram_.links[link].to].inputs[inputOfLink_[link]]; }

  void addBoxes() {
    for (int index = 0; index < std::ssize(boxes_); ++index) {
      throwIfCancelled(progress_);
      const Box& box = boxes_[index];
      if (isFrame(index)) {
        levels_.resize(index + 1);
      } else {
        blocks_[index] = blockOf(context_, box);
      }
      for (int port = 0; port < std::ssize(box.inputs); ++port) inputOfLink_[box.inputs[port]] = port;
      for (int port = 0; port < std::ssize(box.outlets); ++port) outputOfOutlet_[box.outlets[port]] = port;
      if (index == 0) continue;
      Level& level = levels_[box.parent];
      vertexOf_[index] = static_cast<int>(level.boxes.size());
      level.boxes.push_back(index);
      level.graph.vertices.push_back({.rank = context_.flow.ranks[index] + 1});
    }
  }

  int gate(int frame, int outlet, int rank) {
    Level& level = levels_[frame];
    const auto [entry, isNew] = level.gates.try_emplace(outlet, static_cast<int>(level.graph.vertices.size()));
    if (isNew) level.graph.vertices.push_back({.rank = rank, .isGate = true});
    return entry->second;
  }

  void addHop(int link, int frame, int from, int to) {
    Level& level = levels_[frame];
    int edge = static_cast<int>(level.graph.edges.size());
    if (to >= std::ssize(level.boxes) || isFrame(level.boxes[to])) {
      edge = level.sharedEdges.try_emplace(int64_t{diagram_.links[link].outlet} << 32 | to, edge).first->second;
    }
    if (edge == std::ssize(level.graph.edges)) {
      level.graph.edges.push_back({.from = from, .to = to});
      level.linkOfEdge.push_back(link);
    }
    int& priority = level.graph.edges[edge].priority;
    priority = std::max(priority, priorityOfRole[static_cast<int>(roles_[link])]);
    hops_.push_back({frame, edge});
  }

  // Out through the frames around its source, across the one around both ends, and in through those around its target.
  void addHops(int link) {
    throwIfCancelled(progress_);
    firstHop_.push_back(hops_.size());
    if (roles_[link] == LinkRole::Stub) return;
    auto [outlet, from, to] = diagram_.links[link];
    const int shared = commonAncestor(boxes_, from, to);
    for (int frame = boxes_[from].parent; frame != shared; from = frame, frame = boxes_[frame].parent) {
      addHop(link, frame, vertexOf_[from], gate(frame, outlet, lastRank));
    }
    const auto firstInward = std::ssize(hops_);
    for (int frame = boxes_[to].parent; frame != shared; to = frame, frame = boxes_[frame].parent) {
      addHop(link, frame, gate(frame, outlet, 0), vertexOf_[to]);
    }
    addHop(link, shared, vertexOf_[from], vertexOf_[to]);
    std::reverse(hops_.begin() + firstInward, hops_.end());
  }

  double offsetAt(const Level& level, int vertex, int outlet, const Port& port) const {
    if (vertex >= std::ssize(level.boxes)) return 0;
    if (!isFrame(level.boxes[vertex])) return port.outer;
    const Level& inner = levels_[level.boxes[vertex]];
    return inner.drawing->origins[inner.gates.at(outlet)].x - inner.axis;
  }

  void layOut(int frame) {
    Level& level = levels_[frame];
    int ranks = 0;
    for (size_t vertex = 0; vertex < level.boxes.size(); ++vertex) {
      level.graph.vertices[vertex].extent = blocks_[level.boxes[vertex]].extent;
      ranks = std::max(ranks, level.graph.vertices[vertex].rank);
    }
    for (auto& vertex : level.graph.vertices) {
      if (vertex.rank == lastRank) vertex.rank = ranks + 1;
    }
    for (size_t index = 0; index < level.graph.edges.size(); ++index) {
      auto& edge = level.graph.edges[index];
      const int link = level.linkOfEdge[index];
      const int outlet = diagram_.links[link].outlet;
      edge.fromOffset = offsetAt(level, edge.from, outlet, outputPort(outlet));
      edge.toOffset = offsetAt(level, edge.to, outlet, inputPort(link));
    }
    const auto [solved, isNew] = drawings_.try_emplace(std::move(level.graph));
    if (isNew) solved->second = drawLayered(solved->first, progress_);
    level.drawing = &solved->second;
    enclose(frame, solved->first);
  }

  // The title keeps clear of the edges that come in.
  void enclose(int frame, const LayeredGraph& graph) {
    Level& level = levels_[frame];
    const Rect& content = level.drawing->bounds;
    const double title = frameTitleWidth(boxes_[frame], context_.metrics);
    Rect& rect = level.frame;
    rect = {content.left - framePadding, content.top, content.right + framePadding, content.bottom + 2};
    if (context_.horizontal) {
      rect.left = content.left - frameHeader - 4;
      rect.top -= 4;
      rect.bottom = std::max(rect.bottom, rect.top + title);
    } else {
      rect.top -= frameHeader - 4;
      rect.right = std::max(rect.right, rect.left + title);
    }
    if (boxes_[frame].hasPicker()) {
      const int layers = context_.structure.modules[boxes_[frame].stack].layers;
      rect.left -= picker + padding;
      rect.bottom =
          std::max(rect.bottom, rect.top + 2 * frameHeader + std::min(layers, mostFullPickerCells) * pickerCell);
    }
    level.axis = std::round(content.centre().x);
    int highest = -1;
    for (const auto& edge : graph.edges) {
      if (graph.vertices[edge.from].rank > 0) continue;
      const double x = level.drawing->origins[edge.from].x;
      if (!context_.horizontal) rect.left = std::min(rect.left, x - title);
      if (edge.priority > highest) level.axis = x;
      highest = std::max(highest, edge.priority);
    }
    blocks_[frame].card = rect.moved({-level.axis, -rect.top});
    blocks_[frame].extent = blocks_[frame].card;
    blocks_[frame].extent.top -= aroundFrame;
    blocks_[frame].extent.bottom += aroundFrame;
  }

  // From the coordinates inside a frame to those of the whole.
  Point shiftOf(int frame) const { return origins_[frame] + Point{-levels_[frame].axis, -levels_[frame].frame.top}; }

  void placeBoxes() {
    for (int box = 0; box < std::ssize(boxes_); ++box) {
      const int parent = boxes_[box].parent;
      if (box > 0) origins_[box] = levels_[parent].drawing->origins[vertexOf_[box]] + shiftOf(parent);
      placement_.boxes.push_back(blocks_[box].card.moved(origins_[box]));
    }
    placement_.horizontal = context_.horizontal;
    placement_.bounds = levels_[0].drawing->bounds.moved(shiftOf(0));
    placement_.heads = origins_;
    placement_.roles = roles_;
    placement_.start = context_.flow.start;
    placement_.end = context_.flow.end;
  }

  // From the card to the top of the outlet's label.
  std::vector<Point> leadOf(int outlet) const {
    const int box = diagram_.outlets[outlet].box;
    const Block& block = blocks_[box];
    const Port& port = outputPort(outlet);
    std::vector<Point> points{origins_[box] + Point{port.inner, block.card.bottom}};
    extendRoute(points, origins_[box] + Point{port.outer, port.label.top});
    return points;
  }

  void placeOutlet(int outlet) {
    const int box = diagram_.outlets[outlet].box;
    const Port& port = outputPort(outlet);
    const Rect label = port.label.moved(origins_[box]);
    const Rect pill = port.stub.moved(origins_[box]);
    const double wire = origins_[box].x + port.outer;
    placement_.labelOfOutlet.push_back(static_cast<int>(placement_.tags.size()));
    placement_.tags.push_back({Tag::Kind::Label, label, outlet, box, wire});
    if (port.hasEdge && !port.hasStub) return;
    std::vector<Point> points = leadOf(outlet);
    extendRoute(points, {wire, port.hasStub ? label.bottom : label.centre().y});
    if (port.hasStub) {
      extendRoute(points, {pill.centre().x, pill.top});
      placement_.tags.push_back({Tag::Kind::ToUses, pill, outlet, box});
    }
    placement_.wires.push_back({.outlet = outlet, .points = std::move(points)});
  }

  void placeLink(int link) {
    const auto [outlet, from, to] = diagram_.links[link];
    const Port& port = inputPort(link);
    const Point origin = origins_[to];
    std::vector<Point> points;
    if (port.hasStub) {
      placement_.tags.push_back({Tag::Kind::FromSource, port.stub.moved(origin), outlet, to});
      placement_.tags.push_back({Tag::Kind::Label, port.label.moved(origin), outlet, to, origin.x + port.outer});
      points.push_back(origin + Point{port.outer, port.stub.bottom});
    } else {
      points = leadOf(outlet);
    }
    const size_t end = link + 1 < std::ssize(firstHop_) ? firstHop_[link + 1] : hops_.size();
    for (size_t hop = firstHop_[link]; hop < end; ++hop) {
      const auto [frame, edge] = hops_[hop];
      for (const Point point : levels_[frame].drawing->routes[edge]) extendRoute(points, point + shiftOf(frame));
    }
    extendRoute(points, origin + Point{port.outer, -arrow - blocks_[to].inputBend});
    extendRoute(points, origin + Point{port.inner, -arrow});
    extendRoute(points, origin + Point{port.inner, 0});
    placement_.wires.push_back({outlet, link, std::move(points)});
  }

  void transpose() {
    placement_.bounds = transposed(placement_.bounds);
    for (Rect& box : placement_.boxes) box = transposed(box);
    for (Point& head : placement_.heads) head = transposed(head);
    for (Tag& tag : placement_.tags) tag.rect = transposed(tag.rect);
    for (Wire& wire : placement_.wires) {
      for (Point& point : wire.points) point = transposed(point);
    }
  }

  void index() {
    std::vector<SpatialIndex::Entry> cards, frames, wires, tags;
    for (int box = 1; box < std::ssize(boxes_); ++box)
      (isFrame(box) ? frames : cards).push_back({placement_.boxes[box], box});
    for (const Tag& tag : placement_.tags) tags.push_back({tag.rect, static_cast<int>(tags.size())});
    for (const Wire& wire : placement_.wires) {
      Rect bounds = Rect::around(wire.points.front());
      for (const Point point : wire.points) bounds = bounds.united(Rect::around(point));
      wires.push_back({bounds, static_cast<int>(wires.size())});
    }
    placement_.cardIndex = SpatialIndex(std::move(cards), progress_);
    placement_.frameIndex = SpatialIndex(std::move(frames), progress_);
    placement_.wireIndex = SpatialIndex(std::move(wires), progress_);
    placement_.tagIndex = SpatialIndex(std::move(tags), progress_);
  }

  const BlockContext& context_;
  const Progress& progress_;
  const Diagram& diagram_;
  const std::vector<Box>& boxes_;
  const std::vector<LinkRole>& roles_;
  std::vector<Block> blocks_;  // By box, as are the next three. `levels_` ends at the last frame.
  std::vector<Level> levels_;
  std::vector<int> vertexOf_;
  std::vector<Point> origins_;
  std::vector<int> inputOfLink_;
  std::vector<int> outputOfOutlet_;
  std::vector<Hop> hops_;
  std::vector<size_t> firstHop_;  // By link.
  std::unordered_map<LayeredGraph, LayeredDrawing, GraphHash> drawings_;
  Placement placement_;
};

}  // namespace

Placement place(const BlockContext& context, const Progress& progress) { return Placer(context, progress).run(); }

}  // namespace onnxscope::layout
