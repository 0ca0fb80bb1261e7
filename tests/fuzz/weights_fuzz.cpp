// Parses the input as a file of weights; whatever is accepted must be a matrix of finite numbers.

#include <cmath>

#include "fuzz/fuzz.h"
#include "stages/basic/weights_text.h"

namespace skymill::fuzz {

void exercise(std::string_view input) {
    const std::vector<WeightRow> rows = parse_weights_text(input, "input");
    for (const WeightRow& row : rows) {
        require(!row.empty() && row.size() == rows[0].size());
        for (const std::complex<double> weight : row) require(std::isfinite(std::abs(weight)));
    }
}

}  // namespace skymill::fuzz
