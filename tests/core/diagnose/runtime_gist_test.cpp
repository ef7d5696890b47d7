#include "core/diagnose/runtime_gist.h"

#include "tests/support/test.h"

using namespace onnxscope;

class RuntimeGistTest : public QObject {
  Q_OBJECT

 private slots:
  void dropsThePreamble() {
    QCOMPARE(
        runtimeGist("Non-zero status code returned while running Add node. Name:'a' Status Message: ops.h:560 void "
                    "Append(int) axis == 1 was false. Attempting to broadcast 9 by 505\n"),
        "… Attempting to broadcast 9 by 505");
    QCOMPARE(runtimeGist("Exception from src/core.cpp:1:\nException from src/node.cpp:2:\nNo dynamic rank.\nName: x\n"),
             "… No dynamic rank. Name: x");
    QCOMPARE(runtimeGist("Check 'rank.is_static()' failed at src/node.cpp:108:\nNo dynamic rank."),
             "… No dynamic rank.");
    QCOMPARE(runtimeGist("Load model from /a/b.onnx failed:Type Error: T is bound twice"),
             "… Type Error: T is bound twice");
  }

  void dropsTheSignature() {
    QCOMPARE(runtimeGist("/build/fusion.cc:83 virtual Status onnxruntime::Fuse::Apply(Graph&) const Unexpected type"),
             "… Unexpected type");
    QCOMPARE(runtimeGist("/build/gather.cc:150 void onnxruntime::run(T*) [with T = long int] Out of range (9) here"),
             "… Out of range (9) here");
  }

  void keepsAMessageThatIsOnlyAnAssertion() { QCOMPARE(runtimeGist("rank == 2 was false. "), "rank == 2 was false."); }
};

REGISTER_TEST(RuntimeGistTest)
#include "runtime_gist_test.moc"
