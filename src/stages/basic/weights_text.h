#pragma once

#include <complex>
#include <string>
#include <string_view>
#include <vector>

namespace skymill {

using WeightRow = std::vector<std::complex<double>>;

/// "0.5", or a complex number as Python or a spreadsheet writes it: "(0.5-1j)", "0.5-i". Throws UsageError.
std::complex<double> parse_weight(std::string_view text);

/// Throws PipelineError, naming `place`, if `row` is empty or not as long as those before it.
void add_weight_row(std::vector<WeightRow>& rows, WeightRow row, const std::string& place);

/// The rows of the file `path`, as NumPy or a spreadsheet saved it. Throws PipelineError, naming the line, for anything
/// that is not plainly a weight.
std::vector<WeightRow> parse_weights_text(std::string_view text, const std::string& path);

}  // namespace skymill
