onnxscope_module(eigen USES providers_api PRIVATE Eigen3::Eigen)
