onnxscope_module(eigen USES providers_api PRIVATE Eigen3::Eigen Threads::Threads)
# ONNX's integers wrap around.
target_compile_options(providers_eigen PRIVATE -fwrapv)

# The vectorised routines are compiled a second time for AVX2 and FMA, and compute/simd.cpp picks one copy at run time.
# The linker keeps one of two inline functions with the same name, so this copy must share none with the rest of the
# program: Eigen's namespace is renamed, and optimising in every configuration inlines the standard library's.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_library(providers_eigen_avx2 OBJECT eigen/compute/simd_routines.cpp)
  target_link_libraries(providers_eigen_avx2 PRIVATE onnxscope_settings Eigen3::Eigen)
  target_compile_options(providers_eigen_avx2 PRIVATE -O2 -mavx2 -mfma -fno-sanitize=all)
  target_compile_definitions(providers_eigen_avx2 PRIVATE NDEBUG Eigen=EigenAvx2 SIMD_COPY=avx2Simd)
  target_sources(providers_eigen PRIVATE $<TARGET_OBJECTS:providers_eigen_avx2>)
  set_source_files_properties(eigen/compute/simd.cpp PROPERTIES COMPILE_DEFINITIONS WITH_AVX2_COPY)
  if(BUILD_TESTING)
    add_test(NAME providers/eigen/avx2-symbols COMMAND sh -c
      "'${CMAKE_NM}' -g --defined-only '$<TARGET_OBJECTS:providers_eigen_avx2>' | grep -v -e EigenAvx2 -e DW.ref")
    set_tests_properties(providers/eigen/avx2-symbols PROPERTIES PASS_REGULAR_EXPRESSION "^[^\n]*avx2Simd[^\n]*\n$")
  endif()
endif()
