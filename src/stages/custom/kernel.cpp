#include "core/quantity.h"
#include "stages/custom/inputs.h"
#include "stages/custom/kernel_arguments.h"
#include "stages/custom/kernel_shape.h"

namespace skymill {
namespace {

/// Memory that is filled with this reads as NaN in either precision, and as -1 where it holds indices.
constexpr std::uint32_t missing_word = 0xffffffff;

/// One mistake can make hundreds of errors, and it is the first that matters.
std::string start_of_log(const std::string& log) {
    constexpr int most_lines = 20;
    int lines = 0;
    const auto end = std::ranges::find_if(log, [&](char letter) { return letter == '\n' && ++lines == most_lines; });
    return end == log.end() ? log : std::string(log.begin(), end) + "\n...";
}

struct KernelLaunch {
    /// The stage's `source`, for messages.
    Setting source;
    ProgramSource program;
    std::string entry;
    RowWindow rows;
    Count group = 0;
    bool group_per_worker = false;
    /// The axes of the output of which one worker does every entry.
    std::vector<std::string> covers;
    KernelArguments arguments;
};

class UserKernel : public Operator {
public:
    explicit UserKernel(KernelLaunch launch) : launch_(std::move(launch)) {}

    Count scratch_bytes(const Extent& extent) const override {
        const RowWindow& rows = launch_.rows;
        Count bytes = launch_.arguments.table_bytes +
                      launch_.arguments.table_bytes_per_row * rows.rows_for({0, extent.rows}).count;
        for (const StreamInfo& info : extent.inputs) {
            if (info.streamed && rows.history > 0)
                bytes += rows.rows_for({0, std::min(extent.rows, early_rows())}).count * info.row_bytes();
        }
        return bytes;
    }

    void start(Work& work) override {
        try {
            kernel_ = work.device.kernel(launch_.program, launch_.entry);
        } catch (const CompileError& error) {
            launch_.source.reject(start_of_log(error.what()));
        }
        check_limits(work.device.info());
    }

    void process(Work& work) override {
        launch(work, overlap(work.rows, {0, early_rows()}));
        launch(work, between(std::max(work.rows.first, early_rows()), work.rows.end()));
    }

    void finish(Work& /*work*/) override { tables_.clear(); }

private:
    /// The output rows whose history reaches back before the stream's start.
    Count early_rows() const { return ceil_div(launch_.rows.history, launch_.rows.step); }

    void check_limits(const DeviceInfo& device) {
        const KernelLimits& limits = kernel_.limits;
        if (launch_.group > device.largest_group) {
            launch_.source.reject(fmt::format("{} runs groups of at most {}; lower 'group' from {}", device.name,
                                              device.largest_group, launch_.group));
        }
        if (limits.required_group != 0 && limits.required_group != launch_.group) {
            launch_.source.reject(
                fmt::format("the kernel requires groups of {0}; set 'group: {0}'", limits.required_group));
        }
        const Count bytes = limits.local_bytes + launch_.arguments.local_bytes;
        if (bytes > device.local_memory) {
            launch_.source.reject(fmt::format("the kernel needs {} bytes of local memory, and {} has {}", bytes,
                                              device.name, device.local_memory));
        }
    }

    /// The rows `wanted` of `view`. Any that lie before the stream's start are missing.
    static View input_rows(Device& device, View view, Range wanted) {
        const Count size = view.info->row_size();
        if (wanted.first >= 0) {
            view.data = view.data + (wanted.first - view.rows.first) * size;
        } else {
            const Count bytes = view.info->row_bytes();
            const Buffer padded = device.allocate(wanted.count * bytes);
            device.compute_queue().fill(padded, {0, -wanted.first * bytes}, missing_word);
            device.compute_queue().copy(view.data.buffer, view.data.offset * element_bytes(view.info->element), padded,
                                        {-wanted.first * bytes, wanted.end() * bytes});
            view.data = {padded};
        }
        view.rows = wanted;
        return view;
    }

    /// What the kernel leaves unwritten is then missing, rather than left over from an earlier block.
    static View cleared_output_rows(Device& device, View view, Range rows) {
        view.data = view.data + (rows.first - view.rows.first) * view.info->row_size();
        view.rows = rows;
        device.compute_queue().fill(
            view.data.buffer,
            {view.data.offset * element_bytes(view.info->element), rows.count * view.info->row_bytes()}, missing_word);
        return view;
    }

    void launch(Work& work, Range rows) {
        if (rows.empty()) return;
        const StreamInfo& out = *work.outputs[0].info;
        KernelCall call{work.device, work.tile, {}, rows.count * out.row_size(), tables_};
        for (const std::string& axis : launch_.covers) call.workers /= out.axis(axis).length;
        for (const View& view : work.inputs) {
            call.streams.push_back(
                input_rows(work.device, view, view.info->streamed ? launch_.rows.rows_for(rows) : Range{0, 1}));
        }
        call.streams.push_back(cleared_output_rows(work.device, work.outputs[0], rows));
        std::vector<Argument> arguments;
        arguments.reserve(launch_.arguments.values.size());
        for (const auto& value : launch_.arguments.values) arguments.push_back(value(call));
        const Grid grid = launch_.group_per_worker ? Grid::of_groups(call.workers, launch_.group)
                                                   : Grid::over(call.workers, launch_.group);
        work.device.compute_queue().launch(kernel_, grid, arguments);
    }

    KernelLaunch launch_;
    Kernel kernel_;
    std::map<std::string, Buffer> tables_;
};

void check_signature(const Signature& signature, const std::vector<std::string>& names, const KernelLaunch& launch) {
    for (const std::string& name : names) {
        if (signature.find(name) == nullptr) {
            fail<UsageError>("{}: the kernel has no argument '{}', for {}", signature.place, name,
                             name == "out" ? "its result" : "an entry of 'from'");
        }
    }
    const bool knows_end =
        signature.find("workers") != nullptr || (launch.covers.empty() && signature.find("count") != nullptr);
    if (!launch.group_per_worker && !knows_end) {
        fail<UsageError>(
            "{0}: the kernel has no argument '{1}'. Spare work-items fill up the last group, so add 'ulong {1}' and "
            "let those beyond it return",
            signature.place, launch.covers.empty() ? "count" : "workers");
    }
}

/// Only names and numbers are allowed, since a setting must not be able to add code.
void add_defines(ProgramSource& program, const Setting& defines) {
    for (const Setting& define : defines.map()) {
        check_identifier_key(define);
        if (program.defines.contains(define.key) || define.key == "ON_CPU")
            define.reject("skymill defines this name; choose another");
        const double number = define.as(parse_number);
        const bool whole = define.text.find_first_of(".eE") == std::string::npos;
        program.define(define.key, whole ? std::to_string(define.as(parse_integer))
                                         : fmt::format("((real){:.17e}{})", number,
                                                       program.defines.at("DOUBLE") == "1" ? "" : "f"));
    }
}

std::map<std::string, Count> named_lengths(const Parameters& parameters, const RowWindow& rows) {
    std::map<std::string, Count> lengths;
    if (parameters.has("history")) lengths["history"] = rows.history;
    if (parameters.has("window") || parameters.has("step"))
        lengths.insert({{"window", rows.window}, {"step", rows.step}});
    return lengths;
}

KernelFile source_file(const Parameters& parameters, const std::string& folder) {
    return parameters.setting("source").as([&](const std::string& name) { return read_kernel_file(folder, name); });
}

void plan_kernel(StageContext& context) {
    const Parameters& parameters = context.parameters;
    const KernelFile file = source_file(parameters, context.folder);
    const Signature signature = find_signature(file, parameters.setting("entry").text);
    std::vector<std::string> names = input_names(context, {"in", "in2", "in3"});
    if (std::ranges::count(names, "out") > 0) parameters.setting("inputs").reject("'out' is the name of the result");
    const KernelShape shape = kernel_shape(context, names);
    const StreamInfo& out = shape.contract.outputs[0].info;
    names.emplace_back("out");

    KernelLaunch launch{.source = parameters.setting("source"),
                        .program = program_for(file.name, context.info().element),
                        .entry = signature.entry,
                        .rows = shape.rows,
                        .group = parameters.integer("group"),
                        .group_per_worker = parameters.text("worker") == "group",
                        .covers = parameters.names("covers")};
    for (const std::string& axis : launch.covers) {
        if (out.is_row_axis(out.axis(axis).name))
            parameters.setting("covers").reject("time comes in blocks of any length; use 'window'");
    }
    KernelScope scope{names,
                      {},
                      named_lengths(parameters, shape.rows),
                      launch.group,
                      context.graph.recording().samples.complex,
                      parameters.setting("args"),
                      parameters.setting("local")};
    for (std::size_t i = 0; i < context.inputs.size(); ++i) scope.streams.push_back(context.info(i));
    scope.streams.push_back(out);
    launch.arguments = bind_arguments(signature, scope);
    check_signature(signature, names, launch);
    launch.program.text = with_offsets(file, signature, names);
    add_defines(launch.program.define("GROUP_SIZE", launch.group), parameters.setting("defines"));
    context.publish(context.graph.add(shape.contract, std::make_unique<UserKernel>(std::move(launch))).outputs[0]);
}

std::vector<Parameter> kernel_parameters() {
    using Kind = Parameter::Kind;
    return {
        {.name = "source",
         .kind = Kind::text,
         .help = "The .cl file, relative to the pipeline file.",
         .required = true},
        {"entry", Kind::text, "", "The kernel's name, where the file has several."},
        {"args", Kind::structure, "", "A number, or a list of numbers, for each of the kernel's own arguments."},
        {"defines", Kind::structure, "", "Numbers that the source sees as macros."},
        {"inputs", Kind::names, "", "The argument for each entry of `from`; by default in, in2, in3."},
        {"type",
         Kind::choice,
         "",
         "Of the result; by default the first input's.",
         "",
         {"float32", "float64", "complex64", "complex128", "int32"}},
        {"shape", Kind::structure, "", "Axes to resize or append: a length, {by}, or {length, origin, step, unit}."},
        {"drop", Kind::names, "", "Axes that the result lacks."},
        {"unit", Kind::text, "", "The unit of the result, for the file and the plots."},
        {"history", Kind::length, "", "How much earlier the input starts than the output."},
        {"window", Kind::length, "", "The input rows for each output row; by default 1."},
        {"step", Kind::step, "", "From one window to the next; by default the window."},
        {"worker", Kind::choice, "item", "What is started for each output element.", "", {"item", "group"}},
        {"covers", Kind::names, "", "Axes of the result of which one worker does every entry."},
        {.name = "group",
         .kind = Kind::integer,
         .default_text = "256",
         .help = "Work-items in a group; up to 256 runs on every GPU.",
         .least = 1,
         .most = 1024},
        {"local", Kind::structure, "", "The elements of each `local` argument; by default one for each work-item."},
        {"independent", Kind::names, "",
         "Axes whose entries do not affect each other, which may be split to save memory."},
    };
}

}  // namespace

StageType kernel_stage() {
    return {.name = "kernel",
            .summary = "Your own OpenCL kernel, from a .cl file.",
            .parameters = kernel_parameters(),
            .plan = plan_kernel,
            .most_inputs = most_custom_inputs,
            .files = [](const Parameters& parameters, const std::string& folder) {
                return source_file(parameters, folder).paths;
            }};
}

}  // namespace skymill
