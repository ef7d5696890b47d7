#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/diff/findings.h"
#include "core/model/summaries.h"

namespace onnxscope::diff {
namespace {

// An opset counts only if a node is of it. The domains of the model's own functions are names like any other.
std::map<std::string, std::string> versionsOf(const Model& model) {
  std::set<std::string_view> domains{""};
  for (const NodeId id : model.allNodes())
    if (const Node& node = model.node(id); !node.domain.empty() && !model.functionOf(node)) domains.insert(node.domain);
  std::map<std::string, std::string> fields{{"IR version", std::to_string(model.header().irVersion)}};
  for (const Opset& opset : model.header().opsets)
    if (domains.contains(opset.domain))
      fields[opset.domain.empty() ? "opset" : "opset of " + opset.domain] = std::to_string(opset.version);
  return fields;
}

std::map<std::string, std::string> descriptionOf(const ModelHeader& header) {
  std::map<std::string, std::string> fields{{"the producer", header.producerName + ' ' + header.producerVersion},
                                            {"the domain", header.domain},
                                            {"the model's version", std::to_string(header.modelVersion)},
                                            {"the description", header.doc}};
  for (const auto& [key, text] : header.metadata) fields["the metadata " + key] = text;
  return fields;
}

template <class Visit>
void forEachDifference(std::map<std::string, std::string> was, std::map<std::string, std::string> is, Visit visit) {
  for (const auto& entry : was) is.try_emplace(entry.first);
  for (const auto& [field, text] : is)
    if (was[field] != text) visit(field, was[field], text);
}

class InterfaceComparer {
 public:
  explicit InterfaceComparer(ModelDiff& diff) : diff_(diff), before_(*diff.before), after_(*diff.after) {}

  void compare() {
    compareNames();
    comparePorts("input", before_.feedInputs(), after_.feedInputs(), diff_.matching.values);
    comparePorts("output", before_.mainGraph().outputs, after_.mainGraph().outputs, diff_.matching.outputs);
    compareDefaults();
    compareHeaders();
  }

 private:
  void add(ValueId before, ValueId after, std::string subject, std::string was, std::string is) {
    if (was == is) return;
    diff_.changes.push_back({.inBefore = {.value = before},
                             .inAfter = {.value = after},
                             .subject = std::move(subject),
                             .was = std::move(was),
                             .is = std::move(is)});
  }

  // A renamed input breaks a caller, and so is a change. But when a tool has replaced every name in the file, the
  // names say nothing about what was meant to differ.
  void compareNames() {
    int64_t inner = 0;
    int64_t renamed = 0;
    for (const ValueId id : after_.allValues()) {
      const ValueId former = diff_.matching.values.before(id);
      const bool isOfMain = after_.value(id).graph == after_.mainGraph().id;
      const bool isPort = isOfMain && !after_.value(id).weight && (after_.isGraphInput(id) || after_.isGraphOutput(id));
      if (!former || isPort) continue;
      ++inner;
      if (before_.value(former).name != after_.value(id).name) ++renamed;
    }
    const auto keepsName = [&](ValueId id) {
      const ValueId namesake = before_.findValue(after_.value(id).name);
      return namesake &&
             (namesake == diff_.matching.values.before(id) || namesake == diff_.matching.outputs.before(id));
    };
    isAllRenamed_ = renamed * 10 > inner * 9 && std::ranges::none_of(after_.feedInputs(), keepsName) &&
                    std::ranges::none_of(after_.mainGraph().outputs, keepsName);
    if (isAllRenamed_) {
      diff_.notes.emplace_back("All names differ, also those of the inputs and outputs, which a caller must follow.");
    } else if (renamed > 0) {
      diff_.notes.push_back(fmt::format("{} another name.", counted(renamed, "tensor has", "tensors have")));
    }
  }

  std::string typeText(const DeclaredType& type, std::map<std::string, size_t>& symbols) const {
    DeclaredType shown = type;
    if (isAllRenamed_ && shown.shape)
      for (DeclaredDim& dim : *shown.shape)
        if (!dim.name.empty())
          dim.name = fmt::format("n{}", symbols.try_emplace(dim.name, symbols.size()).first->second);
    return declaredTypeText(shown);
  }

  void comparePorts(const std::string& role, std::span<const ValueId> was, std::span<const ValueId> is,
                    const Pairing<ValueId>& pairs) {
    std::vector<ValueId> order;
    std::vector<std::string> namesIs;
    for (const ValueId id : is) {
      if (!id) continue;
      const Value& value = after_.value(id);
      const ValueId former = pairs.before(id);
      if (!former) {
        add({}, id, role, "", declaredTypeText(value.declared));
        continue;
      }
      order.push_back(former);
      namesIs.push_back(value.name);
      const Value& old = before_.value(former);
      if (!isAllRenamed_) add(former, id, role + " name", old.name, value.name);
      if (typeText(old.declared, symbolsBefore_) != typeText(value.declared, symbolsAfter_))
        add(former, id, role, declaredTypeText(old.declared), declaredTypeText(value.declared));
    }
    std::vector<ValueId> kept;
    for (const ValueId id : was) {
      if (!id) continue;
      if (!pairs.after(id)) {
        add(id, {}, role, declaredTypeText(before_.value(id).declared), "");
        continue;
      }
      kept.push_back(id);
    }
    if (kept != order) add({}, {}, "order of the " + role + "s", joined(valueNames(before_, kept)), joined(namesIs));
  }

  void compareDefaults() {
    const auto roleOf = [](const Model& model, ValueId id) {
      return model.hasDefault(id) ? "an input with a default" : "constant";
    };
    for (const ValueId id : after_.mainGraph().initializers)
      if (const ValueId former = diff_.matching.values.before(id))
        add(former, id, "weight", roleOf(before_, former), roleOf(after_, id));
  }

  void compareHeaders() {
    forEachDifference(versionsOf(before_), versionsOf(after_),
                      [&](const auto& field, const auto& was, const auto& is) { add({}, {}, field, was, is); });
    std::vector<std::string> fields;
    forEachDifference(descriptionOf(before_.header()), descriptionOf(after_.header()),
                      [&](const auto& field, const auto&, const auto&) { fields.push_back(field); });
    if (!fields.empty()) diff_.notes.push_back(fmt::format("The files differ in {}.", listed(fields)));
  }

  ModelDiff& diff_;
  const Model& before_;
  const Model& after_;
  bool isAllRenamed_ = false;
  std::map<std::string, size_t> symbolsBefore_;
  std::map<std::string, size_t> symbolsAfter_;
};

}  // namespace

void compareInterfaces(ModelDiff& diff) { InterfaceComparer(diff).compare(); }

}  // namespace onnxscope::diff
