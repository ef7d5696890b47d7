find_path(BREEZE_DIR index.theme PATHS /usr/share/icons/breeze REQUIRED NO_DEFAULT_PATH)

set(breeze_icons
  arrow-down arrow-right arrow-up checkmark configure debug-execute-to-cursor debug-step-into debug-step-out
  debug-step-over document-export document-open document-open-recent document-save edit-copy edit-cut edit-delete
  edit-find edit-paste edit-redo edit-rename edit-undo go-down go-next go-previous go-up help-about help-hint list-add
  list-remove media-playback-pause media-playback-start media-playback-stop media-seek-backward media-seek-forward office-chart-bar
  overflow-menu tools-report-bug tools-wizard view-refresh window-close zoom-fit-best zoom-in zoom-original zoom-out)
set(icons)
foreach(name IN LISTS breeze_icons)
  list(APPEND icons "${BREEZE_DIR}/actions/22/${name}.svg")
endforeach()
file(GLOB_RECURSE own CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.svg *.qss *.onnx *.npz)

# An object library, so that the linker keeps the resources' initialisers.
add_library(onnxscope_resources OBJECT)
target_link_libraries(onnxscope_resources PRIVATE Qt6::Core)
set_target_properties(onnxscope_resources PROPERTIES AUTORCC OFF)
set(entries)
foreach(icon IN LISTS icons)
  cmake_path(GET icon FILENAME name)
  string(APPEND entries "<file alias=\"icons/${name}\">${icon}</file>\n")
endforeach()
foreach(file IN LISTS own)
  string(APPEND entries "<file alias=\"${file}\">${CMAKE_CURRENT_SOURCE_DIR}/${file}</file>\n")
endforeach()
file(CONFIGURE OUTPUT resources.qrc CONTENT "<RCC><qresource>\n${entries}</qresource></RCC>\n")
qt_add_resources(compiled "${CMAKE_CURRENT_BINARY_DIR}/resources.qrc")
target_sources(onnxscope_resources PRIVATE ${compiled})
