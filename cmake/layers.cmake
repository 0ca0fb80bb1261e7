# Every layer, for the program and the tests.
add_library(skymill_layers INTERFACE)

# The public library: `batch`, and the layers that it builds on.
add_library(skymill_library INTERFACE)
target_link_libraries(skymill_library INTERFACE skymill_batch)
add_library(skymill::skymill ALIAS skymill_library)
set_target_properties(skymill_library PROPERTIES EXPORT_NAME skymill)
target_compile_features(skymill_library INTERFACE cxx_std_20)
target_include_directories(skymill_library INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/skymill>)

# With CMAKE_UNITY_BUILD, each folder is one unit, which builds several times faster from cold. Private names must
# therefore be unique within a folder.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# skymill_units(TARGET NAME): makes those units of the target's sources. NAME starts the name of each.
function(skymill_units target name)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(folder ${name}/${source} DIRECTORY)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# skymill_layer(NAME [SOURCE...]): the static library skymill_NAME, made of the sources given, or else of every source
# file under the current folder.
function(skymill_layer name)
  set(sources ${ARGN})
  if(NOT sources)
    file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
  endif()
  add_library(skymill_${name} STATIC ${sources})
  skymill_units(skymill_${name} ${name})
  target_include_directories(skymill_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(skymill_layers INTERFACE skymill_${name})
endfunction()

# skymill_embed(TARGET FUNCTION GLOB...): defines `std::span<const EmbeddedFile> FUNCTION()` over the matching files,
# those in subfolders too. A file is known by its name without the folder, so no two may share one.
function(skymill_embed target function)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DOUTPUT=${output} "-DFILES=${files}"
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
