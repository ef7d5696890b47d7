#include "core/passes/change_opset.h"

#include <algorithm>

#include "core/base/cancelling.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/lineage.h"
#include "core/passes/finish_edit.h"
#include "core/passes/model_parts.h"
#include "core/passes/opset/expansion.h"
#include "core/passes/opset/node_step.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

using namespace opsets;

// ONNX Runtime has these in the standard's domain at every opset.
bool needsNoSchema(const Node& node) {
  return node.is("LayerNormalization") || node.is("SimplifiedLayerNormalization") || node.is("MemcpyFromHost") ||
         node.is("MemcpyToHost");
}

void checkConvertible(int64_t opset, std::string_view whose) {
  if (opset >= oldestConvertibleOpset && opset <= newestConvertibleOpset) return;
  refuse("{} opset {}, and onnxscope knows the differences only between opsets {} and {}", whose, opset,
         oldestConvertibleOpset, newestConvertibleOpset);
}

// The model and each function import an opset of their own.
std::vector<int64_t> importedOpsets(const Model& model) {
  std::vector<int64_t> versions{model.opset()};
  for (const GraphId id : model.functions()) versions.push_back(model.opsetOf({.graph = id}));
  std::erase(versions, 0);
  return versions;
}

ModelPtr withIrVersion(const ModelPtr& model, int64_t version) {
  ModelEditor editor(model);
  setIrVersion(editor, version);
  return editor.finish();
}

int64_t irVersionFor(ElementType type) {
  using enum ElementType;
  constexpr ElementType firstTypes[] = {Float8E4M3FN, UInt4, Float4E2M1, Float8E8M0, UInt2};
  return 8 + std::ranges::count_if(firstTypes, [&](ElementType first) { return first <= type; });
}

// A runtime that needs an old opset mostly refuses a new IR version too. None in use refuses version 8.
int64_t lowestIrVersion(const Model& model) {
  if (!model.header().extra.empty()) return model.header().irVersion;
  int64_t version = std::max<int64_t>(model.functions().empty() ? 8 : 10, irVersionForOpset(model.opset()));
  for (const ValueId id : model.allValues()) {
    const Value& value = model.value(id);
    version = std::max(version, irVersionFor(value.weight ? value.weight->type() : value.declared.element));
  }
  return std::min(version, model.header().irVersion);
}

class OpsetChanger {
 public:
  OpsetChanger(ModelPtr model, int64_t target, const std::map<NodeId, int64_t>& strays, const Progress& progress)
      : original_(std::move(model)), model_(original_), target_(target), strays_(strays), progress_(progress) {}

  ModelPtr change() {
    checkConvertible(target_, "it would have");
    if (model_->opset() == 0) refuse("it does not say which opset it uses");
    for (const int64_t version : importedOpsets(*model_)) checkConvertible(version, "it has");
    model_ = withIrVersion(model_, std::max(model_->header().irVersion, irVersionForOpset(target_)));
    raiseOlderStrays();
    while (true) {
      const auto [lowest, highest] = std::ranges::minmax(importedOpsets(*model_));
      if (lowest == target_ && highest == target_) break;
      if (lowest < target_) {
        step(lowest, lowest + 1);
      } else {
        step(highest, highest - 1);
      }
    }
    if (target_ < original_->opset()) model_ = withIrVersion(model_, lowestIrVersion(*model_));
    return orThrow(withRefreshedShapes(model_, original_));
  }

 private:
  // The nodes at opset `from` whose operator is another in `to`.
  std::vector<NodeId> affectedNodes(int64_t from, int64_t to) const {
    std::vector<NodeId> affected;
    for (const NodeId id : model_->allNodes()) {
      const Node& node = model_->node(id);
      if (!node.domain.empty() || model_->opsetOf(node) != from || model_->functionOf(node)) continue;
      if (const auto stray = strays_.find(id); stray != strays_.end() && stray->second > from) continue;
      const OperatorSchema* schema = findSchema("", node.opType, from);
      if (!schema && !needsNoSchema(node)) refuseNode(id, fmt::format("opset {} has no such operator", from));
      if (schema && schema != findSchema("", node.opType, to)) affected.push_back(id);
    }
    return affected;
  }

  // Names the user's own node, of which this one may be a piece.
  [[noreturn]] void refuseNode(NodeId id, const std::string& why) const {
    const NodeId origin = lineageBetween(*original_, *model_)->nodes.origin(id);
    const Model& model = origin ? *original_ : *model_;
    const Node& node = model.node(origin ? origin : id);
    const std::string piece =
        node.id == id ? "" : fmt::format("it is made of simpler nodes, and for its {}, ", model_->node(id).opType);
    refuse("{} ({}): {}{}", model.displayName(node.id), node.opType, piece, why);
  }

  template <class Change>
  void rewrite(const std::vector<NodeId>& nodes, Change change) {
    if (nodes.empty()) return;
    Rewriter rewriter(model_, orThrow(inferShapes(*model_, {}, quietly(progress_))));
    for (const NodeId id : nodes) {
      if (!rewriter.contains(id)) continue;
      if (const Result<> changed = guarded([&] { change(rewriter, id); }); !changed)
        refuseNode(id, changed.error().message);
    }
    model_ = rewriter.finish();
  }

  // Brings them to the opset that their graph imports.
  void raiseOlderStrays() {
    for (int64_t from = oldestConvertibleOpset; from < target_; ++from) {
      std::vector<NodeId> affected;
      for (const auto& [id, written] : strays_) {
        if (!model_->contains(id) || from < written || from >= model_->opsetOf(model_->node(id))) continue;
        const std::string& opType = model_->node(id).opType;
        if (findSchema("", opType, from) != findSchema("", opType, from + 1)) affected.push_back(id);
      }
      rewrite(affected,
              [&](Rewriter& rewriter, NodeId id) { NodeStep(rewriter, *original_, id, from, from + 1).convert(); });
    }
  }

  void step(int64_t from, int64_t to) {
    progress_.report(fmt::format("Converting to opset {}", to));
    // The pieces of one operator may have to be taken apart in turn.
    while (to < from) {
      std::vector<NodeId> missing = affectedNodes(from, to);
      std::erase_if(missing, [&](NodeId id) { return canBeWrittenIn(model_->node(id), from, to); });
      if (missing.empty()) break;
      rewrite(missing, [&](Rewriter& rewriter, NodeId id) { expandIntoFunctionBody(rewriter, id, from); });
    }
    rewrite(affectedNodes(from, to),
            [&](Rewriter& rewriter, NodeId id) { NodeStep(rewriter, *original_, id, from, to).convert(); });
    ModelEditor editor(model_);
    for (std::vector<Opset>* imports : importLists(editor))
      std::ranges::replace(*imports, Opset{"", from}, Opset{"", to});
    model_ = editor.finish();
  }

  const ModelPtr original_;
  ModelPtr model_;
  int64_t target_;
  const std::map<NodeId, int64_t>& strays_;
  const Progress& progress_;
};

Edit opsetConversion(std::string title, int64_t opset, std::map<NodeId, int64_t> strays) {
  return {std::move(title),
          [opset, strays = std::move(strays)](const ModelPtr& model, const Progress& progress) -> Result<ModelPtr> {
            Result<ModelPtr> changed = guarded([&] { return OpsetChanger(model, opset, strays, progress).change(); });
            if (changed || changed.error().cancelled) return changed;
            return fail("The model cannot be converted to opset {}: {}", opset, changed.error().message);
          }};
}

}  // namespace

Edit changeOpset(int64_t opset) { return opsetConversion(fmt::format("Change the opset to {}", opset), opset, {}); }

Edit unifyOpsets(const Model& model, std::map<NodeId, int64_t> strays) {
  int64_t newest = model.opset();
  for (const auto& [id, written] : strays) newest = std::max(newest, written);
  std::string title = newest > model.opset()
                          ? fmt::format("Convert the rest of the model to opset {}", newest)
                          : fmt::format("Convert {} to opset {}", counted(std::ssize(strays), "node"), newest);
  return opsetConversion(std::move(title), newest, std::move(strays));
}

}  // namespace onnxscope
