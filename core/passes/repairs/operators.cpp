#include "core/passes/repairs/operators.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/passes/edit_targets.h"
#include "core/passes/finish_edit.h"
#include "core/passes/model_parts.h"
#include "core/passes/repairs/inputs.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

void addImport(ModelEditor& editor, const Opset& opset) {
  for (std::vector<Opset>* imports : importLists(editor)) {
    if (std::ranges::count(*imports, opset.domain, &Opset::domain) == 0) imports->push_back(opset);
  }
}

void castOutputsBack(Rewriter& rewriter, const Node& node, ElementType type, const Shapes& shapes) {
  for (const ValueId output : node.outputs) {
    if (!output || shapes.of(output).element != type) continue;
    NodeBuilder(rewriter, node).cast(rewriter.detach(output), type, output);
  }
}

}  // namespace

std::string domainText(const std::string& domain) { return domain.empty() ? "ai.onnx" : domain; }

Edit changeAttributes(std::vector<NodeId> nodes, std::vector<Attribute> set, std::vector<std::string> removed) {
  std::vector<std::string> settings;
  for (const Attribute& attribute : set) settings.push_back(attribute.name + " to " + attributeText(attribute, 6));
  std::string title = set.empty() ? "Remove " + listed(removed) : "Set " + listed(settings);
  if (!set.empty() && !removed.empty()) title += ", and remove " + listed(removed);
  const auto change = [set = std::move(set), removed = std::move(removed)](const ModelPtr& model,
                                                                           const std::vector<NodeId>& ids) {
    Rewriter rewriter(model);
    for (const NodeId id : ids) {
      Node& node = rewriter.editor().node(id);
      for (const Attribute& attribute : set) node.setAttribute(attribute);
      std::erase_if(node.attributes, [&](const Attribute& own) { return std::ranges::count(removed, own.name) > 0; });
    }
    return finishEdit(rewriter);
  };
  return editOfNodes(std::move(title), std::move(nodes), change);
}

Edit moveToDomain(std::vector<NodeId> nodes, std::string domain, int64_t version) {
  std::string title = fmt::format("Move {} to {}", nodes.size() == 1 ? "the node" : counted(std::ssize(nodes), "node"),
                                  domainText(domain));
  const auto move = [opset = Opset{std::move(domain), version}](const ModelPtr& model, const std::vector<NodeId>& ids) {
    Rewriter rewriter(model);
    for (const NodeId id : ids) rewriter.editor().node(id).domain = opset.domain;
    addImport(rewriter.editor(), opset);
    return finishEdit(rewriter);
  };
  return editOfNodes(std::move(title), std::move(nodes), move);
}

Edit importDomain(std::string domain, int64_t version) {
  std::string title = fmt::format("Import version {} of {}", version, domainText(domain));
  return {std::move(title), [opset = Opset{std::move(domain), version}](const ModelPtr& model) -> Result<ModelPtr> {
            ModelEditor editor(model);
            addImport(editor, opset);
            return editor.finish();
          }};
}

Edit convertOperands(std::string title, std::vector<NodeId> nodes, std::vector<int> slots, ElementType to) {
  const auto convert = [slots = std::move(slots), to](const ModelPtr& model, const std::vector<NodeId>& ids) {
    return inferShapes(*model).and_then([&](const ShapesPtr& shapes) {
      Rewriter rewriter(model);
      for (const NodeId id : ids) {
        const Node& node = model->node(id);
        for (const int slot : slots)
          replaceInput(rewriter, {id, slot}, NodeBuilder(rewriter, node).cast(rewriter.node(id).input(slot), to));
        if (slots.front() == 0) castOutputsBack(rewriter, node, shapes->of(node.input(0)).element, *shapes);
      }
      return finishEdit(rewriter);
    });
  };
  return editOfNodes(std::move(title), std::move(nodes), convert);
}

Edit readOuterTensors(std::map<ValueId, ValueId> outerOf) {
  return {"Let the branches read the outer tensors of the same names",
          [outerOf = std::move(outerOf)](const ModelPtr& model) -> Result<ModelPtr> {
            ModelEditor editor(model);
            for (const auto& [input, namesake] : outerOf) {
              if (!model->contains(input) || !model->contains(namesake))
                return fail("That tensor is no longer in the model");
              // The namesake may be an input of an outer branch, which goes too.
              ValueId outer = namesake;
              while (outerOf.contains(outer)) outer = outerOf.at(outer);
              for (const Use use : model->uses(input)) editor.node(use.node).inputs[use.slot] = outer;
              Graph& branch = editor.graph(model->value(input).graph);
              std::erase(branch.inputs, input);
              if (std::ranges::count(branch.outputs, input) == 0) continue;
              // A subgraph cannot return an outer tensor itself.
              const ValueId copy = editor.addValue(branch.id, editor.freshValueName(model->value(input).name),
                                                   model->value(input).declared);
              editor.addNode(branch.id, {.opType = "Identity", .inputs = {outer}, .outputs = {copy}});
              std::ranges::replace(editor.graph(branch.id).outputs, input, copy);
            }
            return withRefreshedShapes(editor.finish(), model);
          }};
}

}  // namespace onnxscope
