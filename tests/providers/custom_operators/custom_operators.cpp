// A library of custom operators for ONNX Runtime, as a user would build one. Both take and give one float tensor.
// test.Twice doubles it, and test.Crash takes the process down.

#include <onnxruntime_c_api.h>

#include <cstdio>
#include <cstdlib>

namespace {

constexpr uint32_t apiVersion = 14;
const OrtApi* api = nullptr;

void must(OrtStatus* status) {
  if (status) std::abort();
}

void twice(void*, OrtKernelContext* context) {
  const OrtValue* input = nullptr;
  OrtTensorTypeAndShapeInfo* info = nullptr;
  int64_t dims[8] = {};
  size_t rank = 0;
  size_t count = 0;
  must(api->KernelContext_GetInput(context, 0, &input));
  must(api->GetTensorTypeAndShape(input, &info));
  must(api->GetDimensionsCount(info, &rank));
  must(api->GetDimensions(info, dims, 8));
  must(api->GetTensorShapeElementCount(info, &count));
  api->ReleaseTensorTypeAndShapeInfo(info);

  OrtValue* output = nullptr;
  void* from = nullptr;
  void* to = nullptr;
  must(api->KernelContext_GetOutput(context, 0, dims, rank, &output));
  must(api->GetTensorMutableData(const_cast<OrtValue*>(input), &from));
  must(api->GetTensorMutableData(output, &to));
  for (size_t i = 0; i < count; ++i) static_cast<float*>(to)[i] = 2 * static_cast<float*>(from)[i];
}

void crash(void*, OrtKernelContext*) {
  std::puts("kernel assertion failed");
  std::abort();
}

struct Operator : OrtCustomOp {
  const char* name;

  Operator(const char* operatorName, void (*compute)(void*, OrtKernelContext*)) : OrtCustomOp{}, name(operatorName) {
    version = apiVersion;
    GetName = [](const OrtCustomOp* self) { return static_cast<const Operator*>(self)->name; };
    GetExecutionProviderType = [](const OrtCustomOp*) -> const char* { return nullptr; };
    GetInputTypeCount = GetOutputTypeCount = [](const OrtCustomOp*) { return size_t{1}; };
    GetInputType = GetOutputType = [](const OrtCustomOp*, size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; };
    GetInputCharacteristic = GetOutputCharacteristic = [](const OrtCustomOp*, size_t) { return INPUT_OUTPUT_REQUIRED; };
    GetInputMemoryType = [](const OrtCustomOp*, size_t) { return OrtMemTypeDefault; };
    CreateKernel = [](const OrtCustomOp*, const OrtApi*, const OrtKernelInfo*) -> void* { return &api; };
    KernelCompute = compute;
    KernelDestroy = [](void*) {};
  }
};

}  // namespace

extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  api = base->GetApi(apiVersion);
  static const Operator operators[] = {{"Twice", twice}, {"Crash", crash}};
  static OrtCustomOpDomain* domain = nullptr;
  if (!domain) {
    must(api->CreateCustomOpDomain("test", &domain));
    for (const Operator& custom : operators) must(api->CustomOpDomain_Add(domain, &custom));
  }
  return api->AddCustomOpDomain(options, domain);
}
