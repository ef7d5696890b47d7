#include "app/panels/details_page.h"

#include <QScrollBar>

#include "app/document/document.h"
#include "app/panels/operator_help.h"
#include "app/services/reports/shape_listing.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "core/base/text.h"
#include "core/model/schema.h"

namespace onnxscope {
namespace {

constexpr size_t mostRows = 60;
constexpr int64_t mostElements = 12;

// A model's text can be of any length, and laying it out would hold up the window.
QString brief(std::string_view text) {
  constexpr size_t longest = 4000;
  return html(text.substr(0, longest)) + (text.size() > longest ? "…" : "");
}

template <class Items>
auto firstRows(const Items& items) {
  return std::span(items).first(std::min(items.size(), mostRows));
}

QString section(const QString& title) { return "<p class='section'>" + title + "</p>"; }
QString paragraph(const QString& content) { return "<p>" + content + "</p>"; }
QString muted(const QString& content) { return PageView::styled("muted", content); }
QString table(const QString& rows) { return rows.isEmpty() ? rows : "<table width='100%'>" + rows + "</table>"; }

QString row(const QString& key, const QString& content) {
  return "<tr><td class='muted' width='27%'>" + key + "</td><td>" + content + "</td></tr>";
}

QString more(size_t count) {
  return count > mostRows ? paragraph(muted(QString("and %1 more").arg(count - mostRows))) : QString();
}

QString bracketed(const QStringList& items, bool isScalar) {
  return isScalar ? items.join("") : "[" + items.join(", ") + "]";
}

// The values of a small constant, or of a small tensor that follows from sizes.
QString smallValues(const Model& model, const Shapes& shapes, ValueId id) {
  QStringList items;
  if (const WeightPtr weight = model.storedData(id); weight && weight->count() <= mostElements) {
    const auto tensor = weight->read();
    if (!tensor) return {};
    for (int64_t i = 0; i < tensor->count(); ++i) items << html(tensor->text(i).substr(0, 200));
    return bracketed(items, tensor->rank() == 0);
  }
  const ValueShape& shape = shapes.of(id);
  if (!shape.elements || std::ssize(*shape.elements) > mostElements) return {};
  for (const Dim& element : *shape.elements) items << html(shapes.shortText(element.expr));
  return bracketed(items, shape.shape && shape.shape->empty());
}

std::optional<Dims> sizedShape(const Document& document, ValueId value) {
  const AnalysisPtr analysis = document.analysis();
  return analysis && analysis->concrete ? analysis->concrete->of(value).dims() : std::nullopt;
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
    chooseAxis({});
    verticalScrollBar()->setValue(0);
  });
  connect(&document, &Document::diagnosticsChanged, this, &PageView::refresh);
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
  return paragraph(muted("Click a node or an edge to see its attributes, shapes and help."));
}

QString DetailsPage::nodeLink(NodeId node) {
  return link(brief(document_.model()->displayName(node)), [this, node] { document_.reveal({node}); });
}

QString DetailsPage::valueLink(ValueId value) {
  return link(brief(document_.model()->value(value).name), [this, value] { document_.reveal({.value = value}); });
}

QString DetailsPage::problems(NodeId node, ValueId value) {
  QString text;
  for (int index = 0; const Diagnostic& diagnostic : document_.diagnostics()) {
    if (node ? diagnostic.node == node : diagnostic.value == value) {
      text += paragraph(statusImage(qs(severityName(diagnostic.severity))) + "&nbsp; " +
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
    for (size_t slot = 0; slot < std::min(count, mostRows); ++slot) {
      const FormalParameter* formal = schema != nullptr ? (schema->*parameter)(slot) : nullptr;
      roles << (formal != nullptr ? html(formal->name) : QString::number(slot));
    }
    return roles;
  };
  QString page =
      "<p class='title'>" + brief(node.opType) + "</p>" + paragraph(brief(node.name)) +
      paragraph(muted(QString("#%1 · ").arg(node.id.index) + html(node.domain.empty() ? "ai.onnx" : node.domain) +
                      QString(" %1").arg(model.opsetOf(node)))) +
      problems(node.id, {}) + attributes(node, schema) +
      ports("Inputs", node.inputs, rolesOf(node.inputs.size(), &OperatorSchema::input)) +
      ports("Outputs", node.outputs, rolesOf(node.outputs.size(), &OperatorSchema::output));
  page += schema != nullptr ? operatorHelp(*schema)
                            : section("About " + brief(node.opType)) +
                                  paragraph(muted(model.functionOf(node) ? "A function that this model defines."
                                                                         : "The ONNX standard does not describe it."));
  if (!node.doc.empty() || !node.metadata.empty()) page += section("Metadata") + paragraph(brief(node.doc));
  for (const auto& [key, text] : firstRows(node.metadata)) page += paragraph(muted(brief(key)) + "<br>" + brief(text));
  return page + more(node.metadata.size());
}

QString DetailsPage::attributes(const Node& node, const OperatorSchema* schema) {
  const auto entry = [](const std::string& name, const QString& text) {
    return "<tr><td class='muted' width='45%'>" + brief(name) + "</td><td>" + text + "</td></tr>";
  };
  QString rows;
  for (const Attribute& attribute : firstRows(node.attributes))
    rows += entry(attribute.name, brief(attributeText(attribute)));
  for (const FormalAttribute& formal : schema != nullptr ? schema->attributes : std::vector<FormalAttribute>{}) {
    if (!formal.defaultValue || node.attribute(formal.name) != nullptr) continue;
    rows += entry(formal.name, muted(html(attributeText(*formal.defaultValue)) + " (default)"));
  }
  return rows.isEmpty() ? rows : section("Attributes") + table(rows) + more(node.attributes.size());
}

QString DetailsPage::ports(const QString& title, const std::vector<ValueId>& values, const QStringList& roles) {
  if (values.empty()) return {};
  const Model& model = *document_.model();
  const Shapes& shapes = *document_.symbolicShapes();
  QString text = section(title);
  for (int slot = 0; slot < roles.size(); ++slot) {
    const ValueId value = values[slot];
    if (!value) continue;
    QStringList facts;
    const auto sized = sizedShape(document_, value);
    if (const std::string seen = observed_(value); !seen.empty()) {
      facts << html(seen) + " observed";
    } else if (sized && sized != shapes.of(value).dims()) {
      facts << html(compactDimsText(*sized));
    }
    if (const QString small = smallValues(model, shapes, value); !small.isEmpty()) facts << "= " + small;
    facts << link("values", [this, value] { document_.requestValues(value); });
    text += "<p style='margin-bottom: 8px'>" + muted(roles[slot]) + "&nbsp; " + valueLink(value) + "<br>" +
            muted(qs(typeText(shapes.of(value)))) + " " + shapeWithLinks(value) + "<br>" + facts.join(muted(" · ")) +
            "</p>" + trail(value);
  }
  return text + more(values.size());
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
    axes << link("<span style='" + style + "'>" + html(shapes.shortText(dim.expr)) + "</span>",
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
  QString rows = row("type", qs(typeText(shapes.of(id)))) +
                 row("inferred", shapeWithLinks(id) + (shapes.of(id).declared ? muted(" from stored shapes") : ""));
  if (const std::string why = shapes.whyUnknown(id); !why.empty()) rows += row("unknown", html(why));
  if (const auto sized = sizedShape(document_, id)) rows += row("sizes", html(compactDimsText(*sized)));
  const bool isDeclared = value.declared.kind != ValueKind::Unknown;
  if (isDeclared || !value.weight)
    rows += row("declared", isDeclared ? html(declaredTypeText(value.declared)) : muted("not stored"));

  std::string seen = observed_(id);
  if (const DiagnosedRunPtr run = document_.lastRun();
      seen.empty() && run && run->result.outputs.contains(value.name)) {
    seen = datumText(run->result.outputs.at(value.name));
  }
  if (!seen.empty()) rows += row("observed", html(seen));
  return rows;
}

QString DetailsPage::valuePage(const Value& value) {
  const Model& model = *document_.model();
  const ValueId id = value.id;
  QString rows = shapeRows(id);
  const QString small = smallValues(model, *document_.symbolicShapes(), id);
  rows += row("values", small + " " + link("show", [this, id] { document_.requestValues(id); }));
  if (value.weight && !value.weight->externalFile().empty()) rows += row("file", html(value.weight->externalFile()));

  QString page = "<p class='title'>" + brief(value.name) + "</p>" + paragraph(muted(roleText(model, value))) +
                 problems({}, id) + section("Shape") + table(rows) + trail(id);
  if (!axis_) page += paragraph(muted("Click a size to see where it comes from."));
  const auto nodeLine = [&](NodeId node) {
    return paragraph(brief(model.node(node).opType) + "&nbsp; " + nodeLink(node));
  };
  if (const NodeId producer = model.producer(id)) page += section("Made by") + nodeLine(producer);
  const auto uses = model.uses(id);
  if (!uses.empty()) page += section("Read by");
  for (const Use& use : firstRows(uses)) page += nodeLine(use.node);
  return page + more(uses.size());
}

}  // namespace onnxscope

#include "moc_details_page.cpp"
