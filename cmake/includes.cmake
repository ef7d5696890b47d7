# The build checks that each module includes only what it declares. The compiler cannot: every header is found from the
# root of the project.

# The folders of the modules that a target links, and of those that they pass on with USES.
function(folders_used_by target result)
  get_target_property(pending ${target} LINK_LIBRARIES)
  set(folders)
  while(pending)
    list(POP_FRONT pending library)
    if(NOT TARGET "${library}")
      continue()
    endif()
    get_target_property(folder ${library} MODULE_FOLDER)
    if(folder AND NOT folder IN_LIST folders)
      list(APPEND folders ${folder})
      # What it links privately appears here only inside $<LINK_ONLY:...>, which names no target.
      get_target_property(passed_on ${library} INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${passed_on})
    endif()
  endwhile()
  set(${result} ${folders} PARENT_SCOPE)
endfunction()

function(add_include_check target folder)
  folders_used_by(${target} allowed)
  list(JOIN allowed "," allowed)
  get_target_property(directory ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.(cpp|h)$")
  list(TRANSFORM sources PREPEND "${directory}/" REGEX "^[^/]")
  list(JOIN sources "\n" lines)
  set(base "${PROJECT_BINARY_DIR}/includes/${target}")
  set(script "${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake")
  file(CONFIGURE OUTPUT "${base}.txt" CONTENT "${lines}\n" @ONLY)
  add_custom_command(OUTPUT "${base}.checked"
    COMMAND "${CMAKE_COMMAND}" "-DMODULE=${folder}" "-DALLOWED=${allowed}" "-DFILES=${base}.txt" -P "${script}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${base}.checked"
    DEPENDS ${sources} "${base}.txt" "${script}" COMMENT "Checking the includes of ${target}" VERBATIM)
  add_custom_target(${target}_includes DEPENDS "${base}.checked")
  add_dependencies(${target} ${target}_includes)
endfunction()

# Call it once every module has its libraries.
function(add_include_checks)
  get_property(modules GLOBAL PROPERTY ONNXSCOPE_MODULES)
  foreach(module IN LISTS modules)
    get_target_property(folder ${module} MODULE_FOLDER)
    add_include_check(${module} ${folder})
  endforeach()
endfunction()
