#include "stages/cleaning/running_level.h"

#include <bit>
#include <cmath>

#include "stages/basic/metrics.h"
#include "stages/step.h"

namespace skymill {
namespace {

class DescribeChunks : public Operator {
public:
    explicit DescribeChunks(LevelRequest request) : request_(std::move(request)) {}

    void start(Work& work) override {
        if (!request_.spoilt_rows.empty()) spoilt_ = work.device.constant(request_.spoilt_rows);
    }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const Count lines = in.info->row_size();
        const Count chunks = work.rows.count * lines;
        work.launch({"running_level.cl"}, "describe_chunks",
                    work.device.is_cpu() ? Grid::over(chunks, 8) : Grid::over(chunks * 16, 128),
                    view_arguments(work, {in.total_rows, lines, spoilt_, std::ssize(request_.spoilt_rows),
                                          request_.window.chunk, request_.window.reach,
                                          request_.zero_is_missing ? 0.0F : NAN, int{request_.clip_level}}));
    }

    void finish(Work& /*work*/) override { spoilt_ = {}; }

private:
    LevelRequest request_;
    Buffer spoilt_;
};

}  // namespace

ChunkWindow ChunkWindow::of(Count rows) {
    constexpr Count least_chunk = 16;
    // Longer chunks would pass the loop length that some drivers allow.
    constexpr Count longest_chunk = Count{1} << 19;
    const auto fitting = static_cast<Count>(std::bit_floor(static_cast<std::uint64_t>(rows / 9)));
    const Count chunk = std::clamp(fitting, least_chunk, longest_chunk);
    return {chunk, std::clamp<Count>(rows / chunk / 2, 2, 1024)};
}

RunningLevel add_running_level(Graph& graph, StreamId input, const LevelRequest& request) {
    const auto [chunk, reach] = request.window;
    const auto with_statistics = [&](Count count, Layout layout) {
        StreamInfo info{.axes = graph.info(input).axes};
        info.axes[0] = info.axes[0].strided(request.window.chunk, 0);
        info.axes.push_back({"statistic", count});
        return Contract::Output{info, layout};
    };
    std::vector<std::string> independent = graph.info(input).inner_axes();
    if (request.spoilt_rows.size() > 1) independent.pop_back();
    // The empty chunks at each end let whole windows reach the first and last samples.
    const Contract contract{.inputs = {{input, {chunk, chunk, -reach * chunk}, Layout::series}},
                            .outputs = {with_statistics(2, Layout::series), with_statistics(4, Layout::frames)},
                            .rows =
                                [window = request.window](const std::vector<Count>& rows) {
                                    return rows[0] == 0 ? 0 : ceil_div(rows[0], window.chunk) + 2 * window.reach;
                                },
                            .independent_axes = independent};
    const auto& described = graph.add(contract, std::make_unique<DescribeChunks>(request)).outputs;
    const auto medians = add_metrics(graph, described[0], {.names = {"median"}, .window = request.window.chunks()});
    return {request.window, medians[0], described[1]};
}

}  // namespace skymill
