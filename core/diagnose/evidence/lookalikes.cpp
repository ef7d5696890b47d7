#include "core/diagnose/evidence/lookalikes.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "core/model/traversal.h"

namespace onnxscope {
namespace {

constexpr size_t mostCandidates = 3;
constexpr int neighboursPerSide = 8;

// Without case and punctuation, but for that between digits: layer1.1 is not layer11.
std::string spelling(std::string_view name) {
  std::string letters;
  bool isParted = false;
  for (const unsigned char c : name) {
    if (std::isalnum(c) == 0 && c < 0x80) {
      isParted = !letters.empty() && std::isdigit(static_cast<unsigned char>(letters.back())) != 0;
      continue;
    }
    if (isParted && std::isdigit(c) != 0) letters += '.';
    isParted = false;
    letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

// The share of the longer name that the two have in common at their ends.
double likeness(std::string_view a, std::string_view b) {
  const auto front = std::ranges::mismatch(a, b).in1 - a.begin();
  const auto back = std::mismatch(a.rbegin(), a.rend() - front, b.rbegin(), b.rend() - front).first - a.rbegin();
  return static_cast<double>(front + back) / static_cast<double>(std::max({a.size(), b.size(), size_t{1}}));
}

std::string backwards(std::string_view name) { return {name.rbegin(), name.rend()}; }

template <class Key>
void addNeighbours(const std::multimap<Key, ValueId>& index, const Key& key, std::set<ValueId>& found) {
  auto after = index.lower_bound(key);
  auto before = std::make_reverse_iterator(after);
  for (int i = 0; i < neighboursPerSide; ++i) {
    if (after != index.end()) found.insert((after++)->second);
    if (before != index.rend()) found.insert((before++)->second);
  }
}

}  // namespace

double likenessOfNames(std::string_view a, std::string_view b) { return likeness(spelling(a), spelling(b)); }

bool isUnread(const Model& model, ValueId id) { return model.uses(id).empty() && !model.isGraphOutput(id); }

Lookalikes::Lookalikes(const Model& model) : model_(model) {
  for (const ValueId id : model.allValues()) {
    if (model.isDangling(id)) continue;
    const std::string& name = model.value(id).name;
    bySpelling_.emplace(spelling(name), id);
    if (!isUnread(model, id)) continue;
    unreadByName_.emplace(name, id);
    unreadByReversedName_.emplace(backwards(name), id);
    if (const NodeId producer = model.producer(id)) unreadByProducer_.emplace(producer.index, id);
  }
}

std::vector<ValueId> Lookalikes::of(const Value& wrong, std::span<const Use> readers) const {
  const std::string wanted = spelling(wrong.name);
  const int reader = readers.empty() ? model_.nodeSlots() : readers.front().node.index;
  std::set<ValueId> nearby;
  addNeighbours(bySpelling_, wanted, nearby);
  addNeighbours(unreadByName_, wrong.name, nearby);
  addNeighbours(unreadByReversedName_, backwards(wrong.name), nearby);
  addNeighbours(unreadByProducer_, reader, nearby);

  std::vector<std::pair<double, ValueId>> scored;
  for (const ValueId id : nearby) {
    const Value& value = model_.value(id);
    const NodeId producer = model_.producer(id);
    const bool isRespelled = spelling(value.name) == wanted;
    const auto canRead = [&](Use use) {
      return use.node != producer && isInScope(model_, id, model_.node(use.node).graph);
    };
    if (id == wrong.id || !(isRespelled || isUnread(model_, id))) continue;
    if (readers.empty() ? !isInScope(model_, id, wrong.graph) : !std::ranges::all_of(readers, canRead)) continue;
    const bool isFirstOutput = producer && model_.node(producer).output(0) == id;
    const double nearness = isFirstOutput ? 0.2 / (1 + std::abs(reader - producer.index)) : 0;
    scored.emplace_back((isRespelled ? 2 : likeness(wrong.name, value.name)) + nearness, id);
  }
  std::ranges::sort(scored, std::greater());
  std::vector<ValueId> candidates;
  for (size_t i = 0; i < std::min(scored.size(), mostCandidates); ++i) candidates.push_back(scored[i].second);
  return candidates;
}

bool Lookalikes::isOnlyRespelling(ValueId candidate, const Value& wrong) const {
  const auto [first, last] = bySpelling_.equal_range(spelling(wrong.name));
  return first != last && std::next(first) == last && first->second == candidate && isUnread(model_, candidate);
}

}  // namespace onnxscope
