#include <cmath>
#include <numeric>

#include "compute/fft/plan.h"

namespace skymill {

void prove(Device& device, FftPlan& plan, const FftShape& shape, const Buffer& data, const Buffer& spare, Count count) {
    const auto source = ProgramSource{"fft_proof.cl"}.define("DOUBLE", shape.double_precision ? 1 : 0);
    const int is_real = shape.kind == FftKind::real ? 1 : 0;
    const int sign = shape.kind == FftKind::inverse ? 1 : -1;
    Queue& queue = device.compute_queue();
    queue.launch(device.kernel(source, "write_known_input"), Grid::over(count * shape.input_pitch()),
                 {data, count, shape.length, shape.input_pitch(), is_real, sign});
    const Buffer& outputs = plan.run(queue, data, spare, count);

    const Count values = count * shape.outputs();
    std::vector<float> squared_errors(ceil_div(values, 256));
    const Count sums = std::ssize(squared_errors);
    const Buffer errors = device.allocate(sums * Count{sizeof(float)});
    queue.launch(device.kernel(source, "compare_known_output"), Grid::over(sums),
                 {outputs, count, shape.length, shape.outputs(), shape.output_pitch(), is_real, sign, errors, sums});
    wait_for(queue.read(errors, 0, std::as_writable_bytes(std::span(squared_errors))));

    const double error =
        std::sqrt(std::accumulate(squared_errors.begin(), squared_errors.end(), 0.0) / static_cast<double>(values));
    if (!(error < (shape.double_precision ? 1e-12 : 2e-5))) fail("gave a wrong answer in its test (by {:.2g})", error);
}

}  // namespace skymill
