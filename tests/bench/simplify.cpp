// Prints how long the simplifier's rewriting takes on a model, without loading, the proof or saving.
#include "app/services/simplify.h"

#include "core/model/load.h"
#include "core/model/model.h"
#include "providers/api/stopwatch.h"

int main(int argc, char** argv) {
  using namespace onnxscope;
  if (argc != 2) return 2;
  const ModelPtr model = loadModel(argv[1]).value();
  const Stopwatch clock;
  const ModelPtr simple = simplifyModel(model).value().model;
  fmt::print("{:.3f} {} {}\n", clock.seconds(), model->allNodes().size(), simple->allNodes().size());
}
