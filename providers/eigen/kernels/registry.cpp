#include "providers/eigen/kernels/registry.h"

namespace onnxscope::eigen {

// Each is in the file of its name.
KernelTable binaryKernels();
KernelTable castingKernels();
KernelTable controlFlowKernels();
KernelTable convolutionKernels();
KernelTable detectionKernels();
KernelTable einsumKernels();
KernelTable generationKernels();
KernelTable indexingKernels();
KernelTable matrixKernels();
KernelTable normalizationKernels();
KernelTable orderingKernels();
KernelTable poolingKernels();
KernelTable quantizationKernels();
KernelTable randomKernels();
KernelTable recurrentKernels();
KernelTable reductionKernels();
KernelTable reshapingKernels();
KernelTable resizeKernels();
KernelTable retiredKernels();
KernelTable samplingKernels();
KernelTable sequenceKernels();
KernelTable signalKernels();
KernelTable slicingKernels();
KernelTable stringKernels();
KernelTable unaryKernels();

namespace {

Kernel findIn(std::initializer_list<KernelTable> tables, std::string_view opType) {
  for (const KernelTable table : tables) {
    for (const NamedKernel& entry : table) {
      if (entry.opType == opType) return entry.kernel;
    }
  }
  return nullptr;
}

}  // namespace

Kernel findKernel(std::string_view opType) {
  return findIn(
      {binaryKernels(),    castingKernels(),    controlFlowKernels(),  convolutionKernels(), detectionKernels(),
       einsumKernels(),    generationKernels(), indexingKernels(),     matrixKernels(),      normalizationKernels(),
       orderingKernels(),  poolingKernels(),    quantizationKernels(), randomKernels(),      recurrentKernels(),
       reductionKernels(), reshapingKernels(),  resizeKernels(),       samplingKernels(),    sequenceKernels(),
       signalKernels(),    slicingKernels(),    stringKernels(),       unaryKernels()},
      opType);
}

Kernel findRetiredKernel(std::string_view opType) { return findIn({retiredKernels()}, opType); }

}  // namespace onnxscope::eigen
