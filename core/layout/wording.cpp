#include "core/layout/wording.h"

#include <algorithm>
#include <cctype>

#include "core/base/text.h"
#include "core/layout/labels.h"
#include "core/layout/modules/layers.h"
#include "core/model/schema.h"

namespace onnxscope::layout {
namespace {

constexpr size_t mostRows = 8;
constexpr size_t mostElements = 8;
constexpr size_t mostBytes = 200;
constexpr int64_t sliceToTheEnd = (int64_t{1} << 31) - 1;

std::string listText(const ShortNames& names, const std::vector<Dim>& dims) {
  std::string text = "[";
  for (const Dim& dim : dims) {
    if (text.size() > 1) text += ", ";
    text += names.text(dim.expr);
  }
  return text + "]";
}

std::string constantText(const Weight& weight) {
  const bool isShort = weight.count() <= (isFloating(weight.type()) ? 1 : static_cast<int64_t>(mostElements));
  if (!isShort || weight.dims().size() > 1) return compactDimsText(weight.dims());
  const Result<Tensor> tensor = weight.read();
  if (!tensor) return compactDimsText(weight.dims());
  std::vector<std::string> elements;
  for (int64_t index = 0; index < tensor->count(); ++index) {
    elements.push_back(isFloating(weight.type()) ? fmt::format("{:.4g}", tensor->number(index)) : tensor->text(index));
  }
  return weight.dims().empty() ? "= " + joined(elements) : "= [" + joined(elements) + "]";
}

std::string foldedText(const Structure& structure, ValueId value) {
  if (const WeightPtr weight = structure.model->storedData(value)) return constantText(*weight);
  const Shapes& shapes = *structure.shapes;
  const ValueShape& known = shapes.of(value);
  const bool isComputed = structure.folding.of(value) == Fold::FromSizes;
  if (known.elements && known.shape && known.elements->size() <= mostElements && !isFloating(known.element)) {
    const bool isScalar = known.shape->empty() && known.elements->size() == 1;
    return (isComputed ? "→ " : "= ") +
           (isScalar ? structure.names.text(known.elements->front().expr) : listText(structure.names, *known.elements));
  }
  if (isComputed) return "from shapes";
  return known.dims() ? compactDimsText(*known.dims()) : "?";
}

class RowWriter {
 public:
  RowWriter(const Structure& structure, const ViewState& state, const Node& node)
      : structure_(structure), model_(*structure.model), state_(state), node_(node) {}

  std::vector<Row> run() {
    addInput(0);
    if (!addSlice()) {
      for (size_t slot = 1; slot < node_.inputs.size(); ++slot) addInput(slot);
    }
    if (state_.attributes) addAttributes();
    if (rows_.size() > mostRows) {
      const size_t hidden = rows_.size() - mostRows + 1;
      rows_.resize(mostRows - 1);
      rows_.push_back({.name = fmt::format("and {} more", hidden)});
    }
    addBodies();
    if (structure_.edgeMarks[node_.id.index] && state_.unfolded.contains(node_.id)) {
      rows_.push_back({.action = Row::Action::ToEdge});
    }
    return std::move(rows_);
  }

 private:
  bool isFolded(ValueId value) const { return value && structure_.folding.of(value) != Fold::None; }

  Row::Action actionFor(const std::vector<ValueId>& values) const {
    Row::Action action = Row::Action::None;
    for (const ValueId value : values) {
      const NodeId producer = model_.producer(value);
      if (!producer || !structure_.folding.isComputed(producer) || model_.node(producer).graph != node_.graph) continue;
      if (state_.isFolded(structure_.folding, producer)) return Row::Action::Unfold;
      if (state_.unfolded.contains(producer)) action = Row::Action::Fold;
    }
    return action;
  }

  void add(std::string_view name, std::string_view text, std::vector<ValueId> values) {
    const Row::Action action = actionFor(values);
    rows_.push_back({.name = cardText(name), .text = cardText(text), .values = std::move(values), .action = action});
  }

  std::string slotName(size_t slot) const {
    const OperatorSchema* schema = findSchema(model_, node_);
    const FormalParameter* parameter = schema != nullptr ? schema->input(slot) : nullptr;
    const bool isNamed = parameter != nullptr && parameter->presence != FormalParameter::Presence::Variadic;
    return isNamed ? parameter->name : fmt::format("input {}", slot);
  }

  void addInput(size_t slot) {
    const ValueId value = node_.input(slot);
    if (!isFolded(value) || (!state_.weights && structure_.folding.of(value) != Fold::FromSizes)) return;
    add(slotName(slot), foldedText(structure_, value), {value});
  }

  // The elements of a folded input.
  std::optional<std::vector<Dim>> elementsOf(size_t slot) const {
    return isFolded(node_.input(slot)) ? structure_.shapes->of(node_.input(slot)).elements : std::nullopt;
  }

  std::string rangeText(const Expr& start, const Expr& end, const Expr& step) const {
    const auto bound = [&](const Expr& expr) {
      const int64_t size = expr.constant().value_or(0);
      return size >= sliceToTheEnd || size <= -sliceToTheEnd ? "" : structure_.names.text(expr);
    };
    return fmt::format("[{} : {}{}]", bound(start), bound(end), step.constant() == 1 ? "" : " : " + bound(step));
  }

  // A Slice reads better as Python writes it than as four rows. The axes that it takes whole are left out.
  bool addSlice() {
    if (!node_.is("Slice")) return false;
    const auto starts = elementsOf(1);
    const auto ends = elementsOf(2);
    const auto axes = elementsOf(3);
    const auto steps = elementsOf(4);
    if (!starts || starts->empty() || starts->size() > mostElements || !ends || ends->size() != starts->size())
      return false;
    if (node_.input(3) && (!axes || axes->size() != starts->size())) return false;
    if (node_.input(4) && (!steps || steps->size() != starts->size())) return false;
    std::vector<std::string> cutAxes;
    std::vector<std::string> ranges;
    for (size_t index = 0; index < starts->size(); ++index) {
      const std::string range = rangeText((*starts)[index], (*ends)[index], steps ? (*steps)[index].expr : Expr(1));
      if (range == "[0 : ]" && starts->size() > 1) continue;
      cutAxes.push_back(axes ? (*axes)[index].expr.text() : std::to_string(index));
      ranges.push_back(range);
    }
    if (ranges.empty()) return false;
    std::vector<ValueId> values(node_.inputs.begin() + 1, node_.inputs.end());
    std::erase(values, ValueId{});
    add((ranges.size() > 1 ? "axes " : "axis ") + joined(cutAxes), joined(ranges, " "), std::move(values));
    return true;
  }

  void addAttributes() {
    for (const Attribute& attribute : node_.attributes) {
      if (attribute.graphs.empty()) add(attribute.name, "= " + attributeText(attribute, mostElements), {});
    }
  }

  void addBodies() {
    std::vector<GraphId> bodies = node_.subgraphs();
    if (const GraphId function = model_.functionOf(node_)) bodies.push_back(function);
    for (const GraphId body : bodies) {
      const Graph& graph = model_.graph(body);
      rows_.push_back({.name = graph.function ? "function" : graphTitle(model_, body),
                       .text = counted(std::ssize(graph.nodes), "node"),
                       .body = body,
                       .action = Row::Action::Enter});
    }
  }

  const Structure& structure_;
  const Model& model_;
  const ViewState& state_;
  const Node& node_;
  std::vector<Row> rows_;
};

}  // namespace

std::vector<Row> rowsOf(const Structure& structure, const ViewState& state, const Node& node) {
  return RowWriter(structure, state, node).run();
}

std::vector<Row> idiomRows(const Structure& structure, const ViewState& state, const Module& idiom) {
  const Node& main = structure.model->node(idiom.main);
  const ValueId weight = main.input(1);
  const bool isLayer = idiom.category == ops::Category::Layer;
  if (!state.weights || !isLayer || !weight || structure.folding.of(weight) == Fold::None) return {};
  return {{.text = cardText(foldedText(structure, weight)), .values = {weight}}};
}

std::string typeAndShapeText(const Structure& structure, ValueId value) {
  return labelOf(structure.names, structure.shapes->of(value)).text;
}

std::string namePattern(std::string_view name) {
  std::string pattern;
  bool inNumber = false;
  for (const char letter : name) {
    const bool isDigit = std::isdigit(static_cast<unsigned char>(letter)) != 0;
    if (!isDigit || !inNumber) pattern += isDigit ? '*' : letter;
    inNumber = isDigit;
  }
  return pattern;
}

std::string roundedCount(double count) {
  for (const char* unit : {"", " K", " M", " G"}) {
    if (count < 999.5) return fmt::format("{:.3g}{}", count, unit);
    count /= 1000;
  }
  return fmt::format("{:.3g} T", count);
}

std::string moduleCaption(const Structure& structure, int index) {
  const Module& module = structure.modules[index];
  std::vector<std::string> parts;
  if (!module.className.empty()) parts.push_back(cardText(module.className));
  if (module.kind == ModuleKind::Named || parts.empty()) parts.push_back(counted(module.nodeCount, "node"));
  if (module.parameters > 0) parts.push_back(roundedCount(module.parameters) + " params");
  if (module.layers > 0) parts.push_back(differingLayersText(structure, index));
  return joined(parts, " · ");
}

std::string shortValueName(const Model& model, ValueId value) {
  if (!value) return "several tensors";
  std::string_view name = model.value(value).name;
  constexpr std::string_view exporterSuffix = "_output_0";
  if (name.ends_with(exporterSuffix)) name.remove_suffix(exporterSuffix.size());
  const size_t last = name.rfind('/');
  if (last != name.npos && last > 0) name.remove_prefix(name.rfind('/', last - 1) + 1);
  return cardText(name);
}

std::string graphTitle(const Model& model, GraphId id) {
  const Graph& graph = model.graph(id);
  if (graph.owner) {
    for (const Attribute& attribute : model.node(graph.owner).attributes) {
      if (std::count(attribute.graphs.begin(), attribute.graphs.end(), id) > 0) return cardText(attribute.name);
    }
  }
  return graph.name.empty() ? "graph" : cardText(graph.name);
}

std::string cardText(std::string_view text) {
  if (text.size() <= mostBytes) return printable(text);
  size_t end = mostBytes;
  while (end > mostBytes - 3 && (text[end] & 0xc0) == 0x80) --end;  // Not inside a character.
  return printable(text.substr(0, end)) + "…";
}

}  // namespace onnxscope::layout
