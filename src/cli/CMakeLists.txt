# Each NAME_command.cpp defines `Command NAME_command()`; the list of them is made here.
file(GLOB command_files CONFIGURE_DEPENDS *_command.cpp)
set(declarations "")
set(calls "")
foreach(path IN LISTS command_files)
  get_filename_component(function ${path} NAME_WE)
  string(APPEND declarations "Command ${function}();\n")
  string(APPEND calls "${function}(), ")
endforeach()
file(CONFIGURE OUTPUT commands.cpp CONTENT "#include \"cli/command.h\"
namespace skymill {
${declarations}std::vector<Command> all_commands() { return {${calls}}; }
}
")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(skymill ${sources} ${CMAKE_CURRENT_BINARY_DIR}/commands.cpp)
target_link_libraries(skymill PRIVATE skymill_layers nlohmann_json::nlohmann_json)
set_target_properties(skymill PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
