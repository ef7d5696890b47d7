#include "core/model/lineage.h"

#include <unordered_set>

#include "core/model/model_data.h"

namespace onnxscope {
namespace {

const Revision* commonAncestor(const Model& a, const Model& b) {
  std::unordered_set<const Revision*> history;
  for (const Revision* step = a.data().parts.revision.get(); step; step = step->parent.get()) history.insert(step);
  const Revision* step = b.data().parts.revision.get();
  while (step && !history.contains(step)) step = step->parent.get();
  return step;
}

// One kind of part of a snapshot, and how it descends from a revision.
template <class Part>
struct Descent {
  std::span<const Id<Part>> parts;
  int slots = 0;
  Correspondence<Part> steps;  // Of all the revisions in between.
};

template <class Part>
Correspondence<Part> stepsSince(const Revision* ancestor, const Model& model,
                                std::vector<std::pair<Id<Part>, Id<Part>>> Revision::* links) {
  std::vector<const Revision*> newestFirst;
  for (const Revision* step = model.data().parts.revision.get(); step != ancestor; step = step->parent.get())
    newestFirst.push_back(step);
  Correspondence<Part> steps;
  for (auto step = newestFirst.rbegin(); step != newestFirst.rend(); ++step)
    for (const auto& [was, now] : (*step)->*links) steps.link(was, now);
  return steps;
}

// Links each part to those of the ancestor that it came from. A part that is still there is linked to itself first.
template <class Part>
Correspondence<Part> fromAncestor(const Descent<Part>& descent, int ancestorSlots) {
  Correspondence<Part> result;
  for (const Id<Part> id : descent.parts)
    if (id.index < ancestorSlots) result.link(id, id);
  std::vector<Id<Part>> lastReachedFrom(descent.slots);
  std::vector<Id<Part>> queue;
  for (const Id<Part> id : descent.parts) {
    queue = {id};
    lastReachedFrom[id.index] = id;
    for (size_t next = 0; next < queue.size(); ++next) {
      for (const Id<Part> was : descent.steps.origins(queue[next])) {
        if (lastReachedFrom[was.index] == id) continue;
        lastReachedFrom[was.index] = id;
        queue.push_back(was);
        if (was.index < ancestorSlots) result.link(was, id);
      }
    }
  }
  return result;
}

template <class Part>
Correspondence<Part> joinAtAncestor(const Descent<Part>& before, const Descent<Part>& after, int ancestorSlots) {
  const Correspondence<Part> earlier = fromAncestor(before, ancestorSlots);
  const Correspondence<Part> later = fromAncestor(after, ancestorSlots);
  Correspondence<Part> result;
  const auto isInBoth = [&](Id<Part> id) { return earlier.successor(id) == id && later.successor(id) == id; };
  for (const Id<Part> now : after.parts)
    if (isInBoth(now)) result.link(now, now);
  std::vector<Id<Part>> lastLinkedTo(before.slots);
  for (const Id<Part> now : after.parts) {
    if (isInBoth(now)) lastLinkedTo[now.index] = now;
    for (const Id<Part> shared : later.origins(now)) {
      for (const Id<Part> was : earlier.successors(shared)) {
        if (lastLinkedTo[was.index] == now) continue;
        lastLinkedTo[was.index] = now;
        result.link(was, now);
      }
    }
  }
  return result;
}

}  // namespace

std::optional<Lineage> lineageBetween(const Model& before, const Model& after) {
  const Revision* ancestor = commonAncestor(before, after);
  if (!ancestor) return std::nullopt;
  const auto nodesOf = [&](const Model& model) {
    return Descent<Node>{model.allNodes(), model.nodeSlots(), stepsSince(ancestor, model, &Revision::nodeLinks)};
  };
  const auto valuesOf = [&](const Model& model) {
    return Descent<Value>{model.allValues(), model.valueSlots(), stepsSince(ancestor, model, &Revision::valueLinks)};
  };
  return Lineage{joinAtAncestor(nodesOf(before), nodesOf(after), ancestor->nodeSlots),
                 joinAtAncestor(valuesOf(before), valuesOf(after), ancestor->valueSlots)};
}

}  // namespace onnxscope
