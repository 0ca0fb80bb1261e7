#include "stages/basic/metrics.h"

#include <cmath>

#include <cctype>
#include "core/quantity.h"
#include "core/text.h"
#include "stages/basic/window_sort.h"

namespace skymill {
namespace {

/// A metric's code in metrics.cl is its place in this list. The codes of the percentiles follow.
const std::vector<std::string>& coded_metrics() {
    static const std::vector<std::string> names{"min",          "max",         "argmin",   "argmax",   "mean",
                                                "std",          "variance",    "skewness", "kurtosis", "mad",
                                                "clipped_mean", "clipped_std", "count"};
    return names;
}

/// The same names in capitals, from which the kernel makes an enumeration.
const std::string& metric_enumerators() {
    static const std::string list = [] {
        std::string names = joined(coded_metrics());
        for (char& letter : names) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
        return names;
    }();
    return list;
}

/// Percentiles are coded in these fractions of one per cent.
constexpr Count codes_per_percent = 1'000'000;

int code_of(const std::string& name) {
    const auto found = std::ranges::find(coded_metrics(), name);
    const auto code = static_cast<int>(found - coded_metrics().begin());
    if (found != coded_metrics().end()) return code;
    if (name == "median") return code_of("p50");
    if (name.size() < 2 || name[0] != 'p' || name.find_first_not_of("0123456789.", 1) != std::string::npos) {
        std::vector<std::string> known = coded_metrics();
        known.insert(known.end(), {"median", "p25", "p99.9"});
        fail<UsageError>("there is no metric '{}'; {}", name, suggestion(name, known));
    }
    const double percent = parse_number(name.substr(1));
    if (percent > 100) fail<UsageError>("'{}' is not a percentile, which goes from p0 to p100", name);
    return code + static_cast<int>(std::lround(percent * codes_per_percent));
}

class Metrics : public Operator {
public:
    Metrics(MetricsRequest request, Element element)
        : request_(std::move(request)),
          element_(element),
          key_(is_double(element) ? SortKey::float64 : SortKey::float32),
          local_(key_, request_.window) {
        for (const std::string& name : request_.names) codes_.push_back(code_of(name));
        const bool sorts = std::ranges::max(codes_) >= code_of("p0") || wants({"mad", "clipped_mean", "clipped_std"});
        sorting_ = !sorts ? Sorting::none : is_long() ? Sorting::beforehand : Sorting::lanes;
    }

    Count scratch_bytes(const Extent& extent) const override {
        const Count windows = extent.rows * extent.outputs[0].row_size();
        const Count keys =
            sorting_ == Sorting::beforehand ? windows_in_batch(windows, request_.window) * request_.window : 0;
        return (windows * std::ssize(codes_) + keys) * element_bytes(element_);
    }

    void start(Work& work) override {
        table_ = work.device.kept<Buffer>(fmt::format("metrics {}", joined(request_.names)),
                                          [&] { return new Buffer(work.device.constant(codes_)); });
    }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const Count per_line =
            in.info->is_row_axis(request_.along) ? work.rows.count : work.outputs[0].info->axis(request_.along).length;
        const WindowSet windows(in, request_.along, request_.window, request_.step, per_line, per_line);
        const Count size = element_bytes(element_);
        const Buffer results = work.device.allocate(windows.total * std::ssize(codes_) * size);
        measure(work, windows, results);
        for (Count m = 0; m < std::ssize(codes_); ++m) {
            const Slice& out = work.outputs[m].data;
            work.device.compute_queue().copy(results, m * windows.total * size, out.buffer,
                                             {out.offset * size, windows.total * size});
        }
    }

private:
    /// Where the order statistics come from; metrics.cl describes each way.
    enum class Sorting { none, lanes, vectors, beforehand };

    bool is_long() const { return request_.window > Count{1} << local_.log_size; }

    bool wants(std::initializer_list<std::string_view> names) const {
        return std::ranges::find_first_of(request_.names, names) != request_.names.end();
    }

    void measure(Work& work, const WindowSet& windows, const Buffer& results) const {
        const bool vectorised = work.device.is_cpu() && !is_double(element_);
        const Sorting sorting = vectorised && sorting_ == Sorting::lanes ? Sorting::vectors : sorting_;
        const Count lanes = vectorised ? 1 : is_long() ? 256 : local_.lanes;
        const Count in_group = vectorised ? 1 : ceil_div(64, lanes);
        const int log_size = sorting == Sorting::vectors ? std::max(local_.log_size, 6)
                             : sorting == Sorting::lanes ? local_.log_size
                                                         : 0;
        const bool clipping = wants({"clipped_mean", "clipped_std"});
        const ProgramSource program =
            program_for("metrics.cl", element_)
                .define("METRICS", metric_enumerators())
                .define("WHOLE_SHARE", 100 * codes_per_percent)
                .define("SORTING", sorting != Sorting::none ? 1 : 0)
                .define("SORT_IN_LANES", sorting == Sorting::lanes ? 1 : 0)
                .define("SORT_IN_VECTORS", sorting == Sorting::vectors ? 1 : 0)
                .define("VECTORISED", vectorised ? 1 : 0)
                .define("LOG_SIZE", log_size)
                .define("LANES", lanes)
                .define("WINDOWS", in_group)
                .define("CONTIGUOUS", windows.inner == 1 ? 1 : 0)
                .define("LONG_SUMS", is_long() ? 1 : 0)
                .define("MOMENTS", clipping || wants({"mean", "std", "variance", "skewness", "kurtosis"}) ? 1 : 0)
                .define("PLACES", wants({"argmin", "argmax"}) ? 1 : 0)
                .define("CLIPPING", clipping ? 1 : 0);

        const bool presort = sorting == Sorting::beforehand;
        const Count most = presort ? windows_in_batch(windows.total, request_.window) : windows.total;
        const Buffer keys = presort ? work.device.allocate(most * request_.window * element_bytes(element_)) : Buffer{};
        for (Count first = 0; first < windows.total; first += most) {
            const Range batch = overlap({first, most}, {0, windows.total});
            if (presort) {
                work.launch(program, "copy_windows", Grid::over(batch.count * request_.window),
                            windows.arguments(batch, {keys}));
                sort_lines(work, key_, keys, batch.count, request_.window);
            }
            work.launch(
                program, "metrics", Grid::over(batch.count * lanes, in_group * lanes),
                windows.arguments(batch, {keys, *table_, static_cast<int>(codes_.size()),
                                          static_cast<float>(request_.clip), results, windows.total, work.overflow}));
        }
    }

    MetricsRequest request_;
    Element element_;
    SortKey key_;
    LocalSort local_;
    Sorting sorting_ = Sorting::none;
    std::vector<int> codes_;
    std::shared_ptr<Buffer> table_;
};

std::string unit_of(const std::string& metric, const std::string& unit) {
    if (metric.starts_with("arg") || metric == "count" || metric == "skewness" || metric == "kurtosis") return "";
    return metric == "variance" && !unit.empty() ? fmt::format("({})^2", unit) : unit;
}

}  // namespace

std::vector<StreamId> add_metrics(Graph& graph, StreamId input, const MetricsRequest& request) {
    StreamInfo info = graph.info(input);
    auto metrics = std::make_unique<Metrics>(request, info.element);
    if (info.element == Element::int32) fail<UsageError>("the input holds indices, which have no statistics");
    if (is_complex(info.element)) fail("complex values have no order; put a 'power' stage before this one");
    const bool places =
        std::ranges::any_of(request.names, [](const std::string& name) { return name.starts_with("arg"); });
    const Count longest = places && !is_double(info.element) ? Count{1} << 24 : Count{1} << 30;
    if (request.window > longest) {
        throw LeftOut(fmt::format("its window of {} samples is over the limit of {}{}", request.window, longest,
                                  places ? " for argmin and argmax" : ""),
                      "window", std::to_string(longest));
    }
    const bool along_rows = info.is_row_axis(request.along);
    Axis& axis = info.axis(request.along);
    axis = axis.strided(request.step, whole_windows(axis.length, request.window, request.step));

    Contract contract{.inputs = {along_rows ? Contract::Input{input, {request.window, request.step}, Layout::series}
                                            : Contract::Input{input}},
                      .independent_axes = axes_other_than(info, {request.along})};
    for (const std::string& name : request.names) {
        contract.outputs.push_back({info});
        contract.outputs.back().info.unit = unit_of(name, info.unit);
    }
    return graph.add(std::move(contract), std::move(metrics)).outputs;
}

}  // namespace skymill
