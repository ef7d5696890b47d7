#include "tests/app/cli/program.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {

class ProvidersCommandTest : public QObject {
  Q_OBJECT

  ProgramRun program_;

 private slots:
  void listsEachWithItsVersion() {
    VERIFY_EXITS(program_.call({"providers"}), 0, "built in");
    const QJsonValue providers = program_.call({"providers", "--json"}).json()["providers"];
    for (int i = 0; const char* name : {"onnxruntime", "openvino", "eigen"}) {
      const QJsonValue provider = providers[i++];
      QCOMPARE(provider["name"], name);
      QVERIFY2(provider["available"].toBool() && !provider["version"].toString().isEmpty(), name);
    }
  }

  void describesTheUsersOwnLibrary() {
    VERIFY_EXITS(program_.call({"providers", "--runtime-library", olderOnnxRuntimePath().c_str()}), 0,
                 "ONNX Runtime 1.20");
  }

  void saysWhyOneIsUnavailable() {
    const Outcome listed = program_.call({"providers", "--runtime-library", "absent.so", "--json"});
    QCOMPARE(listed.status, 0);
    QCOMPARE(listed.json()["providers"][0]["available"], false);
    QVERIFY(listed.json()["providers"][0]["reason"].toString().contains("absent.so"));
  }
};

REGISTER_TEST(ProvidersCommandTest)

}  // namespace onnxscope

#include "providers_command_test.moc"
