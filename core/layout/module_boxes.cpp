#include "core/layout/module_boxes.h"

#include "core/base/cancelling.h"
#include "core/base/text.h"
#include "core/layout/modules/layers.h"

namespace onnxscope::layout {
namespace {

class ModuleBoxWriter {
 public:
  ModuleBoxWriter(Diagram& diagram, const Structure& structure, const ViewState& state, const Progress& progress)
      : diagram_(diagram), structure_(structure), modules_(structure.modules), state_(state), progress_(progress) {}

  void run() {
    const int root = structure_.rootOfGraph[diagram_.graph.index];
    const int alone = state_.aloneIn(structure_);
    addBox(diagram_, {.kind = BoxKind::Frame, .module = root}, -1);
    for (int around = std::max(alone, root); around >= 0; around = modules_[around].parent) {
      diagram_.boxOfModule[around] = 0;
    }
    if (alone > root) {
      add(alone, 0);
    } else {
      addChildren(root, 0);
    }
  }

 private:
  void addChildren(int module, int frame) {
    for (int child = module + 1; child < modules_[module].end; child = modules_[child].end) add(child, frame);
  }

  void hide(int first, int end, int box) {
    std::fill(diagram_.boxOfModule.begin() + first, diagram_.boxOfModule.begin() + end, box);
  }

  Box boxFor(int index, BoxKind kind) const {
    const Module& module = modules_[index];
    return {.kind = kind,
            .category = module.category,
            .module = index,
            .title = cardText(module.name),
            .caption = kind == BoxKind::Collapsed ? moduleCaption(structure_, index)
                       : state_.names             ? cardText(module.caption)
                                                  : ""};
  }

  void add(int index, int frame) {
    throwIfCancelled(progress_);
    const Module& module = modules_[index];
    if (!state_.isOpen(module)) {
      Box box = boxFor(index, module.kind == ModuleKind::Idiom ? BoxKind::Idiom : BoxKind::Collapsed);
      if (box.kind == BoxKind::Idiom) box.rows = idiomRows(structure_, state_, module);
      box.hasRowsInHeader = true;
      return hide(index, module.end, addBox(diagram_, std::move(box), frame));
    }
    if (state_.picksLayer(module)) return addPickedLayer(index, frame);
    diagram_.boxOfModule[index] = addBox(diagram_, boxFor(index, BoxKind::Frame), frame);
    addChildren(index, diagram_.boxOfModule[index]);
  }

  void addPickedLayer(int stack, int frame) {
    const std::vector<int> layers = structure_.layersOf(stack);
    const int picked = state_.layerOf(modules_[stack]);
    addHiddenLayers(stack, layers, 0, picked, frame);
    Box box = boxFor(layers[picked], BoxKind::Frame);
    box.stack = stack;
    box.firstLayer = picked;
    box.layerCount = 1;
    box.caption = fmt::format("one of {} · {}", layers.size(), differingLayersText(structure_, stack));
    const int inner = addBox(diagram_, std::move(box), frame);
    diagram_.boxOfModule[stack] = inner;
    diagram_.boxOfModule[layers[picked]] = inner;
    addChildren(layers[picked], inner);
    addHiddenLayers(stack, layers, picked + 1, modules_[stack].layers, frame);
  }

  void addHiddenLayers(int stack, const std::vector<int>& layers, int first, int end, int frame) {
    if (first == end) return;
    const Module& last = modules_[layers[end - 1]];
    const int box =
        addBox(diagram_,
               {.kind = BoxKind::Layers,
                .category = modules_[stack].category,
                .module = stack,
                .stack = stack,
                .firstLayer = first,
                .layerCount = end - first,
                .title = cardText(end - first == 1 ? last.name : rangeName(modules_[layers[first]].name, last.name))},
               frame);
    hide(layers[first], last.end, box);
  }

  Diagram& diagram_;
  const Structure& structure_;
  const std::vector<Module>& modules_;
  const ViewState& state_;
  const Progress& progress_;
};

}  // namespace

void addModuleBoxes(Diagram& diagram, const Structure& structure, const ViewState& state, const Progress& progress) {
  ModuleBoxWriter(diagram, structure, state, progress).run();
}

int addBox(Diagram& diagram, Box box, int parent) {
  box.parent = parent;
  box.depth = parent < 0 ? 0 : diagram.boxes[parent].depth + 1;
  diagram.boxes.push_back(std::move(box));
  return static_cast<int>(diagram.boxes.size()) - 1;
}

}  // namespace onnxscope::layout
