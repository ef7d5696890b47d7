#include "core/layout/search.h"

#include "core/shapes/infer.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

class SearchTest : public QObject {
  Q_OBJECT

 private slots:
  void finds_data() {
    QTest::addColumn<QString>("query");
    QTest::addColumn<QStringList>("hits");
    QTest::newRow("the exact name first") << "gate" << QStringList{"gate", "/mlp/gate_proj", "gated"};
    QTest::newRow("an operator in any case") << "relu" << QStringList{"gate"};
    QTest::newRow("all words") << " sigmoid  mlp " << QStringList{"/mlp/gate_proj"};
    QTest::newRow("a symbol") << "frames" << QStringList{"x", "gated"};
    QTest::newRow("an id") << "#1" << QStringList{"gate"};
    QTest::newRow("nothing") << "conv" << QStringList{};
    QTest::newRow("blank") << "  " << QStringList{};
  }

  void finds() {
    QFETCH(QString, query);
    const ModelPtr model = modelFromText(R"(
      g (float[frames] x, float[2] z) => (gated, y) { ["/mlp/gate_proj"] gated = Sigmoid(x)  [gate] y = Relu(z) })");
    QStringList names;
    for (const Selection hit : layout::search(*model, *inferShapes(*model).value(), query.toStdString())) {
      names << (hit.node ? model->node(hit.node).name : model->value(hit.value).name).c_str();
    }
    QTEST(names, "hits");
  }
};

REGISTER_TEST(SearchTest)
#include "search_test.moc"
