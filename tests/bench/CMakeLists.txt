add_executable(bench_frames EXCLUDE_FROM_ALL frames.cpp)
target_link_libraries(bench_frames PRIVATE app_canvas onnxscope_resources)

add_executable(bench_window EXCLUDE_FROM_ALL window.cpp ../app/window/window_fixture.cpp)
target_link_libraries(bench_window PRIVATE app_window tests_support onnxscope_resources)
add_dependencies(bench_window onnxscope-worker)
