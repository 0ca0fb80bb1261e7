#include <filesystem>

#include "cli/command.h"
#include "core/error.h"
#include "core/file.h"
#include "stages/custom/expression.h"

namespace skymill {
namespace {

constexpr std::string_view kernel_template = R"(// One work-item for each element. A missing sample is NaN.
//
// Arguments are matched by name, in any order. Besides your own, from `args` in the pipeline, you may ask for
//   ulong channel_length, ulong channel_stride, global const float* channel_coordinates
// and the same for every other axis. The channel of element i is i / channel_stride % channel_length.
kernel void {0}_kernel(global const float* in, global float* out, ulong count, float gain, float offset) {{
    const size_t i = get_global_id(0);
    if (i >= count) return;
    out[i] = gain * in[i] + offset;
}}
)";

constexpr std::string_view pipeline_template =
    R"(# `skymill stages kernel` lists what else the stage takes: more inputs, another shape, history, local memory.
params: {{gain: 2, offset: 0}}
stages:
  - id: "{0}"
    use: kernel
    source: {1}.cl
    args: {{gain: $gain, offset: $offset}}
outputs: ["{0}"]
)";

int run_new_stage(const Arguments& arguments) {
    const std::string name = arguments.text("NAME");
    std::string id = name;
    std::ranges::replace(id, '-', '_');
    if (!is_identifier(id) || id.starts_with('_') || id == "input") {
        fail<UsageError>(
            "'{}' cannot name a stage; start with a letter, go on with letters, digits, '_' or '-', and avoid 'input'",
            name);
    }
    const std::filesystem::path folder = arguments.text("--output");
    const std::string kernel_path = folder / (name + ".cl");
    const std::string pipeline_path = folder / (name + ".yaml");
    std::error_code error;
    for (const std::string& path : {kernel_path, pipeline_path}) {
        if (exists(std::filesystem::symlink_status(path, error)))
            fail<UsageError>("{} exists; choose another name, or remove it", path);
    }
    if (!folder.empty()) {
        create_directories(folder, error);
        if (error) fail("cannot create {}: {}", folder.string(), error.message());
    }
    write_text_file(kernel_path, fmt::format(kernel_template, id));
    write_text_file(pipeline_path, fmt::format(pipeline_template, id, name));
    say(fmt::format("wrote {0} and {1}; try them with: skymill run {1} FILE", kernel_path, pipeline_path));
    return exit_done;
}

}  // namespace

Command new_stage_command() {
    return {"new-stage",
            "Write a kernel and a pipeline to start from",
            {{"NAME", Option::value, "", "Gives NAME.cl and NAME.yaml", true},
             {"-o,--output", Option::value, "DIR", "Where to write them (default: here)"}},
            run_new_stage};
}

}  // namespace skymill
