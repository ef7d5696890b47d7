#include "app/canvas/finding/outline_model.h"

#include "app/canvas/finding/entry_delegate.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/ops/ops.h"

namespace onnxscope::canvas {

using layout::Member;

void OutlineModel::setStructure(layout::StructurePtr structure) {
  beginResetModel();
  structure_ = std::move(structure);
  if (structure_) {
    const Model& model = *structure_->model;
    rowOfNode_.assign(model.nodeSlots(), 0);
    rowOfModule_.assign(structure_->modules.size(), 0);
    for (const layout::Module& module : structure_->modules) {
      int row = 0;
      for (const Member member : module.members) {
        (member.node ? rowOfNode_[member.node.index] : rowOfModule_[member.module]) = row++;
      }
      const NodeId owner = module.parent < 0 ? model.graph(module.graph).owner : NodeId{};
      if (!owner) continue;
      const std::vector<GraphId> bodies = model.node(owner).subgraphs();
      rowOfModule_[structure_->rootOfGraph[module.graph.index]] =
          static_cast<int>(std::find(bodies.begin(), bodies.end(), module.graph) - bodies.begin());
    }
    auto row = static_cast<int>(structure_->modules[mainRoot()].members.size());
    for (const GraphId function : model.functions()) rowOfModule_[structure_->rootOfGraph[function.index]] = row++;
  }
  endResetModel();
}

int OutlineModel::mainRoot() const { return structure_->rootOfGraph[structure_->model->mainGraph().id.index]; }

QModelIndex OutlineModel::indexAt(int row, Member member) const {
  return createIndex(row, 0, static_cast<quintptr>(member.node ? 2 * member.node.index + 1 : 2 * member.module));
}

Member OutlineModel::memberAt(const QModelIndex& index) const {
  if (!index.isValid()) return {.module = mainRoot()};
  const auto number = static_cast<int>(index.internalId() / 2);
  return index.internalId() % 2 == 1 ? Member{.node = {number}} : Member{.module = number};
}

QModelIndex OutlineModel::indexOf(Member member) const {
  if (!structure_) return {};
  if (structure_->model->contains(member.node)) {
    const NodeId host = structure_->folding.hosts[member.node.index];
    return indexAt(rowOfNode_[host.index], {.node = host});
  }
  return member.module < 0 || member.module == mainRoot() ? QModelIndex()
                                                          : indexAt(rowOfModule_[member.module], member);
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
  if (!structure_) return 0;
  const Model& model = *structure_->model;
  const Member member = memberAt(parent);
  if (member.node) return static_cast<int>(model.node(member.node).subgraphs().size());
  return static_cast<int>(structure_->modules[member.module].members.size() +
                          (parent.isValid() ? 0 : model.functions().size()));
}

QModelIndex OutlineModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  const Model& model = *structure_->model;
  const Member outer = memberAt(parent);
  const auto rootAt = [&](GraphId graph) { return indexAt(row, {.module = structure_->rootOfGraph[graph.index]}); };
  if (outer.node) return rootAt(model.node(outer.node).subgraphs()[row]);
  const std::vector<Member>& members = structure_->modules[outer.module].members;
  return row < std::ssize(members) ? indexAt(row, members[row]) : rootAt(model.functions()[row - members.size()]);
}

QModelIndex OutlineModel::parent(const QModelIndex& child) const {
  if (!child.isValid()) return {};
  const Member member = memberAt(child);
  if (member.node) return indexOf({.module = structure_->moduleOfNode[member.node.index]});
  const layout::Module& module = structure_->modules[member.module];
  return indexOf(
      {.module = module.parent, .node = module.parent < 0 ? structure_->model->graph(module.graph).owner : NodeId{}});
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Model& model = *structure_->model;
  const Member member = memberAt(index);
  if (member.node) {
    const Node& node = model.node(member.node);
    switch (role) {
      case Qt::DisplayRole: return qs(layout::cardText(node.opType));
      case Qt::ToolTipRole: return plainToolTip(qs(printable(model.displayName(node.id))));
      case EntryDelegate::DetailRole: return qs(layout::cardText(structure_->shortNames[node.id.index]));
      case EntryDelegate::CategoryRole: return static_cast<int>(ops::categoryOf(node.opType));
      default: return {};
    }
  }
  const layout::Module& module = structure_->modules[member.module];
  switch (role) {
    case Qt::DisplayRole:
      return qs(module.parent < 0 ? layout::graphTitle(model, module.graph) : layout::cardText(module.name));
    case Qt::ToolTipRole: return plainToolTip(qs(layout::moduleCaption(*structure_, member.module)));
    case EntryDelegate::DetailRole:
      return qs(module.caption.empty() ? counted(module.nodeCount, "node") : layout::cardText(module.caption));
    case EntryDelegate::CategoryRole:
      return module.kind == layout::ModuleKind::Idiom ? QVariant(static_cast<int>(module.category)) : QVariant();
    default: return {};
  }
}

}  // namespace onnxscope::canvas
