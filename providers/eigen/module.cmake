onnxscope_module(eigen USES providers_api PRIVATE Eigen3::Eigen Threads::Threads)
# ONNX's integers wrap around.
target_compile_options(providers_eigen PRIVATE -fwrapv)

set_source_files_properties(eigen/compute/simd_routines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The vectorised routines are compiled again for each instruction set, and compute/simd.cpp picks a copy at run time.
# The linker keeps one of two inline functions with the same name, so a copy must share none with the rest of the
# program: Eigen's namespace is renamed, and optimising in every configuration inlines the standard library's.
function(add_simd_copy name)
  set(copy providers_eigen_${name})
  add_library(${copy} OBJECT eigen/compute/simd_routines.cpp)
  target_link_libraries(${copy} PRIVATE onnxscope_settings Eigen3::Eigen)
  target_compile_options(${copy} PRIVATE -O2 -fno-sanitize=all ${ARGN})
  target_compile_definitions(${copy} PRIVATE NDEBUG Eigen=Eigen_${name} SIMD_COPY=${name}Simd)
  target_sources(providers_eigen PRIVATE $<TARGET_OBJECTS:${copy}>)
  if(BUILD_TESTING)
    add_test(NAME providers/eigen/${name}-symbols COMMAND sh -c
      "'${CMAKE_NM}' -g --defined-only '$<TARGET_OBJECTS:${copy}>' | grep -v -e Eigen_${name} -e DW.ref")
    set_tests_properties(providers/eigen/${name}-symbols PROPERTIES PASS_REGULAR_EXPRESSION "^[^\n]*${name}Simd[^\n]*\n$")
  endif()
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_simd_copy(avx2 -mavx2 -mfma)
  # GCC 12 warns of the undefined vectors in its own AVX-512 intrinsics.
  add_simd_copy(avx512 -mavx512f -mavx512dq -mfma -Wno-uninitialized $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  set_source_files_properties(eigen/compute/simd.cpp PROPERTIES COMPILE_DEFINITIONS WITH_X86_COPIES)
endif()
