onnxscope_module(services USES nlohmann_json::nlohmann_json providers_worker core_diagnose core_diff core_cost PRIVATE providers_eigen)
target_link_libraries(app_services PRIVATE ${SNDFILE_LIBRARY} ${SAMPLERATE_LIBRARY})
onnxscope_embed(app_services services/media/hugging_face.py huggingFaceScript)
onnxscope_module(style QT USES Qt6::Widgets Qt6::Svg core_base)
onnxscope_module(jobs QT USES Qt6::Core core_base)
onnxscope_module(canvas QT USES app_style app_jobs core_layout PRIVATE app_widgets)
onnxscope_module(widgets QT USES app_style app_jobs core_feeds PRIVATE QCustomPlotQt6::QCustomPlotQt6 ${EXIF_LIBRARY})
onnxscope_module(document QT USES app_style app_jobs app_services)
onnxscope_module(panels QT USES app_document app_canvas app_widgets PRIVATE QCustomPlotQt6::QCustomPlotQt6)
onnxscope_module(window QT USES app_panels app_canvas)
onnxscope_module(cli USES app_services app_canvas app_widgets PRIVATE app_panels CLI11::CLI11)
target_compile_definitions(app_cli PRIVATE ONNXSCOPE_VERSION="${PROJECT_VERSION}")

# These hold no hot loops, and build about twice as fast at -O1.
foreach(module app_document app_panels app_window app_cli)
  target_compile_options(${module} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

add_executable(onnxscope main.cpp launch.cpp)
target_compile_definitions(onnxscope PRIVATE ONNXSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(onnxscope PRIVATE app_window app_cli onnxscope_resources)
add_dependencies(onnxscope onnxscope-worker)

# It needs Qt's foreach from its first line on.
set_source_files_properties(widgets/plot.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
