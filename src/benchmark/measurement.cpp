#include "benchmark/measurement.h"

namespace skymill {

double median_seconds(const std::function<double()>& run, double enough) {
    std::vector<double> times;
    for (double total = 0; times.size() < 5 && total < enough; total += times.back()) times.push_back(run());
    std::ranges::sort(times);
    return (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
}

}  // namespace skymill
