#include "core/passes/precision/float32.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class CyclesTest : public QObject {
  Q_OBJECT

 private slots:
  void keepingANodeInFloatRefusesACycle() {
    const ModelPtr model = modelFromText(
        "g (float16[2] x) => (float16[2] y, float[2] z) { [relu] y = Relu(x) [loop] a = Cast<to = 1>(a) z = Neg(a) }");
    VERIFY_FAILS(keepInFloat32({nodeNamed(*model, "relu")}).apply(model), "loop is part of a cycle");
  }
};

REGISTER_TEST(CyclesTest)

}  // namespace onnxscope

#include "cycles_test.moc"
