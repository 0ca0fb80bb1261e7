#include "benchmark/measurement.h"

namespace skymill {

double median_seconds(const std::function<double()>& run, double enough) {
    std::vector<double> times;
    double total = 0;
    while (times.size() < 5 && total < enough) total += times.emplace_back(run());
    std::ranges::sort(times);
    return (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
}

}  // namespace skymill
