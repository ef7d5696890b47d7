#include "app/panels/details_page.h"

#include <QScrollBar>

#include <algorithm>

#include "app/document/costs.h"
#include "app/document/document.h"
#include "app/panels/investigation/heat.h"
#include "app/panels/operator_help.h"
#include "app/panels/page_text.h"
#include "app/services/profile.h"
#include "app/services/reports/shape_listing.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "core/base/text.h"
#include "core/cost/module_cost.h"
#include "core/cost/wording.h"
#include "core/diagnose/source_lines.h"
#include "core/layout/wording.h"
#include "core/model/schema.h"
#include "core/ops/boundary.h"

namespace onnxscope {
namespace {

constexpr int64_t mostElements = 12;

QString shapeRow(const QString& key, const QString& content) { return page::row(key, content, 27); }

QString bracketed(const QStringList& items, bool isScalar) {
  return isScalar ? items.join("") : "[" + items.join(", ") + "]";
}

// In the canvas's short names. Those are found in the background, since that takes a pass over the whole model.
QString shortSize(Document& document, const Expr& size) {
  const ModelCostPtr& cost = document.costs().cost();
  return html(cost ? cost->names.text(size) : document.symbolicShapes()->shortText(size));
}

// The values of a small constant, or of a small tensor that follows from sizes.
QString smallValues(Document& document, ValueId id) {
  const Model& model = *document.model();
  QStringList items;
  if (const WeightPtr weight = model.storedData(id); weight && weight->count() <= mostElements) {
    const auto tensor = weight->read();
    if (!tensor) return {};
    for (int64_t i = 0; i < tensor->count(); ++i) items << html(tensor->text(i).substr(0, 200));
    return bracketed(items, tensor->rank() == 0);
  }
  const ValueShape& shape = document.symbolicShapes()->of(id);
  if (!shape.elements || std::ssize(*shape.elements) > mostElements) return {};
  for (const Dim& element : *shape.elements) items << shortSize(document, element.expr);
  return bracketed(items, shape.shape && shape.shape->empty());
}

std::optional<Dims> sizedShape(const Document& document, ValueId value) {
  const AnalysisPtr analysis = document.analysis();
  return analysis && analysis->concrete ? analysis->concrete->of(value).dims() : std::nullopt;
}

// The Python that the node was traced from, where the exporter recorded it.
QString sourceSection(const Model& model, NodeId node) {
  QString text;
  for (const SourceLine& line : sourceLines(model, node)) {
    text += page::paragraph(page::muted(page::brief(line.place())));
    if (!line.code.empty()) text += page::paragraph(PageView::styled("code", page::brief(line.code)));
  }
  return text.isEmpty() ? text : page::section("Source") + text;
}

QString roleText(const Model& model, const Value& value) {
  QStringList roles;
  if (value.weight) roles << "Weight, " + qs(byteSizeText(value.weight->byteSize()));
  if (model.isGraphInput(value.id)) roles << "Input";
  if (model.isGraphOutput(value.id)) roles << "Output";
  if (model.isDangling(value.id)) roles << "Nothing defines it";
  return roles.empty() ? "Tensor" : roles.join(" · ");
}

}  // namespace

DetailsPage::DetailsPage(Document& document, ObservedShape observed, QWidget* parent)
    : PageView(parent), document_(document), observed_(std::move(observed)) {
  setAccessibleName("Details of the selection");
  connect(&document, &Document::selectionChanged, this, [this] {
    foldAll();
    chooseAxis({});
    verticalScrollBar()->setValue(0);
  });
  connect(&document, &Document::diagnosticsChanged, this, &PageView::refresh);
  for (const auto signal : {&Costs::costChanged, &Costs::profileChanged})
    connect(&document.costs(), signal, this, &PageView::refresh);
}

void DetailsPage::chooseAxis(std::optional<Place> axis) {
  const bool changed = std::exchange(axis_, axis) != axis;
  refresh();
  if (!changed) return;
  std::set<ValueId> values;
  if (axis) {
    for (const Place& place : document_.symbolicShapes()->trail(*axis)) values.insert(place.value);
  }
  emit trailChanged(std::move(values));
}

QString DetailsPage::write() {
  const ModelPtr model = document_.model();
  const Selection selection = document_.selection();
  if (model && model->contains(selection.node)) return nodePage(model->node(selection.node));
  if (model && model->contains(selection.value)) return valuePage(model->value(selection.value));
  if (model && !document_.selected().empty()) return partPage();
  return page::paragraph(
      page::muted("Click a node, an edge or a module to see its shapes and cost. Hold Ctrl to select several."));
}

QString DetailsPage::nodeLink(NodeId node) {
  return link(page::brief(document_.model()->displayName(node)), [this, node] { document_.reveal({node}); });
}

QString DetailsPage::valueLink(ValueId value) {
  return link(page::brief(document_.model()->value(value).name), [this, value] { document_.reveal({.value = value}); });
}

QString DetailsPage::problems(const std::function<bool(const Diagnostic&)>& isHere) {
  QString text;
  for (int index = 0; const Diagnostic& diagnostic : document_.diagnostics()) {
    if (isHere(diagnostic)) {
      text += page::paragraph(statusImage(qs(severityName(diagnostic.severity))) + "&nbsp; " +
                              link(html(diagnostic.code), [this, index] { document_.focusDiagnostic(index); }));
    }
    ++index;
  }
  return text;
}

QString DetailsPage::nodePage(const Node& node) {
  const Model& model = *document_.model();
  const OperatorSchema* schema = findSchema(model, node);
  const auto rolesOf = [schema](size_t count, auto parameter) {
    QStringList roles;
    for (size_t slot = 0; slot < std::min(count, page::mostRows); ++slot) {
      const FormalParameter* formal = schema != nullptr ? (schema->*parameter)(slot) : nullptr;
      roles << (formal != nullptr ? html(formal->name) : QString::number(slot));
    }
    return roles;
  };
  QString text = "<p class='title'>" + page::brief(node.opType) + "</p>" + page::paragraph(page::brief(node.name)) +
                 page::paragraph(page::muted(QString("#%1 · ").arg(node.id.index) +
                                             html(node.domain.empty() ? "ai.onnx" : node.domain) +
                                             QString(" %1").arg(model.opsetOf(node)))) +
                 problems([&](const Diagnostic& found) { return found.node == node.id; }) + attributes(node, schema) +
                 ports("Inputs", node.inputs, rolesOf(node.inputs.size(), &OperatorSchema::input)) +
                 ports("Outputs", node.outputs, rolesOf(node.outputs.size(), &OperatorSchema::output)) +
                 costSection({&node.id, 1}) + sourceSection(model, node.id);
  text += schema != nullptr
              ? operatorHelp(*schema)
              : page::section("About " + page::brief(node.opType)) +
                    page::paragraph(page::muted(model.functionOf(node) ? "A function that this model defines."
                                                                       : "The ONNX standard does not describe it."));
  return text + metadataSection(node.doc, node.metadata);
}

// A module, or several things.
QString DetailsPage::partPage() {
  const Model& model = *document_.model();
  const layout::StructurePtr structure = document_.structure();
  const std::vector<NodeId> nodes = document_.selectedNodes();
  const int module = structure->moduleWithKey(document_.selected().singleModule());
  QString text;
  if (module >= 0) {
    const layout::Module& selected = structure->modules[module];
    const std::string path = layout::pathOf(*structure, module);
    const std::string kind = selected.className.empty() ? "" : selected.className + " · ";
    text = page::title(page::brief(selected.name)) + (path == selected.name ? "" : page::paragraph(page::brief(path))) +
           page::paragraph(page::muted(page::brief(kind + counted(std::ssize(nodes), "node"))));
  } else if (document_.selected().size() == 1) {
    return page::paragraph(page::muted("The selected module is no longer in the model."));
  } else {
    text = page::title(QString("%L1 selected").arg(document_.selected().size())) +
           page::paragraph(page::muted(qs(counted(std::ssize(nodes), "node")) + " in all"));
  }
  const ops::Boundary boundary = ops::boundaryOf(model, nodes);
  return text + commandLinks() +
         problems([&](const Diagnostic& found) { return std::ranges::binary_search(nodes, found.node); }) +
         costSection(nodes) + boundaryPorts("Inputs", boundary.inputs) + boundaryPorts("Outputs", boundary.outputs) +
         (module >= 0 ? membersSection(*structure, module) : selectedSection(*structure));
}

// Many numbered tensors of one shape, such as a cache for each layer, are shown by the first.
QString DetailsPage::boundaryPorts(const QString& title, const std::vector<ValueId>& values) {
  constexpr size_t mostListed = 8;
  std::map<std::pair<std::string, std::string>, size_t> families;
  std::vector<ValueId> firsts;
  std::vector<int> counts;
  for (const ValueId id : values) {
    const std::string& name = document_.model()->value(id).name;
    const std::pair key(layout::namePattern(name), shapeText(document_.symbolicShapes()->of(id)));
    const auto [family, isNew] = families.try_emplace(key, firsts.size());
    const bool isOfModel = document_.model()->isGraphInput(id) || document_.model()->isGraphOutput(id);
    if (!isNew && isOfModel && values.size() > mostListed) {
      ++counts[family->second];
    } else {
      firsts.push_back(id);
      counts.push_back(1);
    }
  }
  QStringList roles;
  for (const int count : counts) roles << (count > 1 ? QString("%1 like").arg(count) : QString());
  return ports(title, firsts, roles);
}

QString DetailsPage::commandLinks() {
  QStringList links{actionLink("Extract…", "edit.extract"), actionLink("Values", "run.show-values")};
  if (!document_.selected().singleModule().empty()) links.prepend(actionLink("Show alone", "view.show-alone"));
  return page::paragraph(links.join(page::muted(" · ")));
}

QString DetailsPage::costSection(std::span<const NodeId> nodes) {
  const ModelCostPtr model = document_.costs().cost();
  if (!model) return {};
  const std::shared_ptr<const Profile> profile = document_.costs().profile();
  Cost cost;
  double seconds = 0;
  for (const NodeId node : nodes) {
    cost += model->nodes[node.index];
    seconds += profile ? profile->secondsByNode[node.index] : 0;
  }
  const auto withShare = [](const std::string& text, double amount, double total) {
    return html(text) +
           (amount > 0 && amount <= total ? "&nbsp; " + page::muted(html(percentText(amount / total))) : "");
  };
  QString rows;
  for (const Measure& measure : measures) {
    const std::string text = measure.text(cost);
    if (text != measure.text({}))
      rows += page::row(measure.title, withShare(text, cost.*measure.amount, model->total.*measure.amount));
  }
  if (profile && seconds > 0) {
    rows += page::row("Time", withShare(durationText(seconds), seconds, profile->kernelSeconds));
  } else if (profile && nodes.size() == 1 && profile->fusedInto.contains(nodes.front())) {
    rows += page::row("Time", "fused into " + nodeLink(profile->fusedInto.at(nodes.front())));
  } else if (!profile && nodes.size() > 1) {
    rows += page::row("Time", actionLink("Profile a run", "tools.profile"));
  }
  return rows.isEmpty() ? rows : page::section("Cost") + page::table(rows);
}

QString DetailsPage::moduleLink(const layout::Module& module) {
  return link(page::brief(module.name), [this, key = module.key] { document_.revealModule(key); });
}

// Each with its share of the module's time, or else of its multiply-adds, or else of its memory.
QString DetailsPage::membersSection(const layout::Structure& structure, int module) {
  const ModelCostPtr cost = document_.costs().cost();
  if (!cost) return {};
  const std::shared_ptr<const Profile> profile = document_.costs().profile();
  const bool hasProducts = sumByModule(structure, cost->nodes)[module].multiplyAdds > 0;
  std::vector<double> amounts;
  for (const Cost& node : cost->nodes) amounts.push_back(hasProducts ? node.multiplyAdds : node.activationBytes);
  if (profile) amounts = profile->secondsByNode;
  const std::vector<double> sums = sumByModule(structure, amounts);

  const std::vector<layout::Member>& members = structure.modules[module].members;
  QString rows;
  for (const layout::Member member : page::firstRows(members)) {
    const double amount = member.node ? amounts[member.node.index] : sums[member.module];
    const double share = amount > 0 ? amount / sums[module] : 0;
    const QString name = member.node ? link(page::brief(structure.model->node(member.node).opType),
                                            [this, member] { document_.reveal({member.node}); })
                                     : moduleLink(structure.modules[member.module]);
    rows += page::barRow(name, share, currentTheme().tint(currentTheme().accent, 0.6),
                         share > 0 ? html(percentText(share)) : QString());
  }
  const QString measure = profile ? "time" : hasProducts ? "multiply-adds" : "activations";
  return page::section("Inside <span class='muted' style='font-weight: 400'>by " + measure + "</span>") +
         page::table(rows) + page::more(members.size());
}

QString DetailsPage::selectedSection(const layout::Structure& structure) {
  const SelectionSet& selected = document_.selected();
  QString text = page::section("Selected");
  for (const std::string& key : page::firstRows(selected.modules)) {
    if (const int module = structure.moduleWithKey(key); module >= 0)
      text += page::paragraph(moduleLink(structure.modules[module]));
  }
  text += page::more(selected.modules.size());
  for (const Selection part : page::firstRows(selected.parts))
    text += page::paragraph(part.node ? nodeLink(part.node) : valueLink(part.value));
  return text + page::more(selected.parts.size());
}

QString DetailsPage::attributes(const Node& node, const OperatorSchema* schema) {
  const auto entry = [](const std::string& name, const QString& text) {
    return "<tr><td class='muted' width='45%'>" + page::brief(name) + "</td><td>" + text + "</td></tr>";
  };
  QString rows;
  for (const Attribute& attribute : page::firstRows(node.attributes))
    rows += entry(attribute.name, folded("attribute " + qs(attribute.name), attributeText(attribute)));
  for (const FormalAttribute& formal : schema != nullptr ? schema->attributes : std::vector<FormalAttribute>{}) {
    if (!formal.defaultValue || node.attribute(formal.name) != nullptr) continue;
    rows += entry(formal.name, page::muted(html(attributeText(*formal.defaultValue)) + " (default)"));
  }
  return rows.isEmpty() ? rows : page::section("Attributes") + page::table(rows) + page::more(node.attributes.size());
}

QString DetailsPage::ports(const QString& title, const std::vector<ValueId>& values, const QStringList& roles) {
  if (values.empty()) return {};
  const Shapes& shapes = *document_.symbolicShapes();
  QString text = page::section(title);
  for (int slot = 0; slot < std::ssize(page::firstRows(values)); ++slot) {
    const ValueId value = values[slot];
    if (!value) continue;
    QStringList facts;
    const auto sized = sizedShape(document_, value);
    if (const std::string seen = observed_(value); !seen.empty()) {
      facts << html(seen) + " observed";
    } else if (sized && sized != shapes.of(value).dims()) {
      facts << html(compactDimsText(*sized));
    }
    if (const QString small = smallValues(document_, value); !small.isEmpty()) facts << "= " + small;
    facts << link("values", [this, value] { document_.requestValues(value); });
    text += "<p style='margin-bottom: 8px'>" + (roles[slot].isEmpty() ? "" : page::muted(roles[slot]) + "&nbsp; ") +
            valueLink(value) + "<br>" + page::muted(qs(typeText(shapes.of(value)))) + " " + shapeWithLinks(value) +
            (facts.size() > 1 ? "<br>" : page::muted(" · ")) + facts.join(page::muted(" · ")) + "</p>" + trail(value);
  }
  return text + page::more(values.size());
}

QString DetailsPage::shapeWithLinks(ValueId value) {
  const Shapes& shapes = *document_.symbolicShapes();
  const auto& shape = shapes.of(value).shape;
  if (!shape) return "of unknown rank";
  QStringList axes;
  for (int index = 0; const Dim& dim : *shape) {
    const Place axis{value, index++};
    const bool chosen = axis_ == axis;
    const Theme& theme = currentTheme();
    const QString style = chosen ? "font-weight: 600; background: " + theme.tint(theme.accent, 0.2).name()
                                 : "text-decoration: underline; color: " + theme.text.name();
    axes << link("<span style='" + style + "'>" + shortSize(document_, dim.expr) + "</span>",
                 [this, axis, chosen] { chooseAxis(chosen ? std::nullopt : std::optional(axis)); });
  }
  return "[" + axes.join(", ") + "]";
}

QString DetailsPage::trail(ValueId value) {
  if (!axis_ || axis_->value != value) return {};
  const Model& model = *document_.model();
  const Shapes& shapes = *document_.symbolicShapes();
  const auto& shape = shapes.of(value).shape;
  if (!shape || axis_->index >= std::ssize(*shape)) return {};
  QString text = QString("Axis %1 is ").arg(axis_->index) + html((*shape)[axis_->index].expr.text()) + ", from";
  for (const Place& source : shapes.sources(*axis_)) {
    text += QString("<br>%1 %2 of ").arg(source.part == Place::Part::Axis ? "axis" : "element").arg(source.index) +
            (model.storedData(source.value) ? "the constant " : "") + valueLink(source.value);
  }
  const Theme& theme = currentTheme();
  return "<table width='100%' bgcolor='" + theme.tint(theme.accent, 0.1).name() +
         "' style='margin-bottom: 8px'><tr><td style='padding: 6px'>" + text + "</td></tr></table>";
}

QString DetailsPage::shapeRows(ValueId id) {
  const Value& value = document_.model()->value(id);
  const Shapes& shapes = *document_.symbolicShapes();
  QString rows =
      shapeRow("type", qs(typeText(shapes.of(id)))) +
      shapeRow("inferred", shapeWithLinks(id) + (shapes.of(id).declared ? page::muted(" from stored shapes") : ""));
  if (const std::string why = shapes.whyUnknown(id); !why.empty()) rows += shapeRow("unknown", html(why));
  if (const auto sized = sizedShape(document_, id)) rows += shapeRow("sizes", html(compactDimsText(*sized)));
  const bool isDeclared = value.declared.kind != ValueKind::Unknown;
  if (isDeclared || !value.weight)
    rows += shapeRow("declared", isDeclared ? html(declaredTypeText(value.declared)) : page::muted("not stored"));

  std::string seen = observed_(id);
  if (const DiagnosedRunPtr run = document_.lastRun();
      seen.empty() && run && run->result.outputs.contains(value.name)) {
    seen = datumText(run->result.outputs.at(value.name));
  }
  if (!seen.empty()) rows += shapeRow("observed", html(seen));
  return rows;
}

QString DetailsPage::valuePage(const Value& value) {
  const Model& model = *document_.model();
  const ValueId id = value.id;
  QString rows = shapeRows(id);
  const QString small = smallValues(document_, id);
  rows += shapeRow("values", small + " " + link("show", [this, id] { document_.requestValues(id); }));
  if (value.weight && !value.weight->externalFile().empty())
    rows += shapeRow("file", html(value.weight->externalFile()));

  QString text = "<p class='title'>" + page::brief(value.name) + "</p>" +
                 page::paragraph(page::muted(roleText(model, value))) +
                 problems([&](const Diagnostic& found) { return found.value == id; }) + page::section("Shape") +
                 page::table(rows) + trail(id);
  if (!axis_) text += page::paragraph(page::muted("Click a size to see where it comes from."));
  const auto nodeLine = [&](NodeId node) {
    return page::paragraph(page::brief(model.node(node).opType) + "&nbsp; " + nodeLink(node));
  };
  if (const NodeId producer = model.producer(id)) text += page::section("Made by") + nodeLine(producer);
  const auto uses = model.uses(id);
  if (!uses.empty()) text += page::section("Read by");
  for (const Use& use : page::firstRows(uses)) text += nodeLine(use.node);
  return text + page::more(uses.size());
}

}  // namespace onnxscope

#include "moc_details_page.cpp"
