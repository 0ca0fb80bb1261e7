#include "stages/basic/weights.h"

#include <limits>

#include "core/file.h"
#include "core/quantity.h"
#include "core/text.h"

namespace skymill {
namespace {

using WeightRow = std::vector<std::complex<double>>;

/// Where the imaginary part of "1e-3-2j" starts.
std::size_t imaginary_start(const std::string& text) {
    for (std::size_t i = text.size() - 1; i > 0; --i) {
        if ((text[i] == '+' || text[i] == '-') && text[i - 1] != 'e') return i;
    }
    return 0;
}

std::complex<double> parse_complex(std::string_view written) {
    std::string text = lower_case(trimmed(written));
    if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
    if (!text.ends_with('j') && !text.ends_with('i')) return parse_number(text);
    const std::size_t start = imaginary_start(text);
    std::string imaginary = text.substr(start, text.size() - 1 - start);
    if (imaginary.size() > 1 && imaginary[1] == ' ') imaginary.erase(1, 1);
    if (imaginary.empty() || imaginary == "+" || imaginary == "-") imaginary += '1';
    return {start == 0 ? 0 : parse_number(trimmed(text.substr(0, start))), parse_number(imaginary)};
}

std::complex<double> parse_weight(std::string_view text) {
    std::complex<double> weight;
    try {
        weight = parse_complex(text);
    } catch (const UsageError&) {
        fail<UsageError>("'{:.40}' is not a weight; write a number such as 0.5, or 0.5-1j", text);
    }
    if (std::abs(weight) > std::numeric_limits<float>::max()) fail<UsageError>("the weight {} is too large", text);
    return weight;
}

void append_weights(const Setting& setting, WeightRow& row) {
    if (setting.kind == Setting::Kind::list) {
        for (const Setting& item : setting.list()) append_weights(item, row);
    } else {
        row.push_back(setting.as(parse_weight));
    }
}

void add_weight_row(Weights& weights, WeightRow row, const std::string& place) {
    if (row.empty()) fail<PipelineError>("{}: a row of weights is empty", place);
    if (!weights.rows.empty() && std::ssize(row) != weights.columns()) {
        fail<PipelineError>("{}: this row has {} weights, but the first has {}", place, row.size(), weights.columns());
    }
    weights.rows.push_back(std::move(row));
}

WeightRow weights_on_line(std::string_view line, const std::string& place) {
    constexpr std::string_view separators = ", \t\r";
    WeightRow row;
    for (auto start = line.find_first_not_of(separators); start != std::string_view::npos;) {
        const auto end = line.find_first_of(separators, start);
        const Setting word{Setting::Kind::scalar, std::string(line.substr(start, end - start)), {}, "", place};
        row.push_back(word.as(parse_weight));
        start = line.find_first_not_of(separators, end);
    }
    return row;
}

Weights weights_in_text(std::string_view text, const std::string& path) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    if (text.find('\0') != std::string_view::npos) {
        fail<PipelineError>("{}: weights must be plain UTF-8 text, as numpy.savetxt writes it", path);
    }
    Weights weights;
    for (Count number = 1; !text.empty(); ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        const std::string place = fmt::format("{}:{}", path, number);
        WeightRow row = weights_on_line(line.substr(0, line.find('#')), place);
        if (!row.empty()) add_weight_row(weights, std::move(row), place);
    }
    return weights;
}

std::string weights_path(const Setting& setting, const std::string& folder) {
    return setting.text.starts_with('/') || folder.empty() ? setting.text : folder + "/" + setting.text;
}

Weights weights_in_file(const Setting& setting, const std::string& folder) {
    const std::string path = weights_path(setting, folder);
    std::string text;
    try {
        text = read_text_file(path);
    } catch (const Error& error) {
        setting.reject(error.what());
    }
    return weights_in_text(text, path);
}

Weights weights_in_pipeline(const Setting& setting) {
    const auto is_scalar = [](const Setting& item) { return item.kind == Setting::Kind::scalar; };
    const bool one_row = !setting.is_map() && std::ranges::all_of(setting.items, is_scalar);
    Weights weights;
    for (const Setting& item : one_row ? std::vector{setting} : setting.items) {
        WeightRow row;
        append_weights(item, row);
        add_weight_row(weights, std::move(row), item.place);
        if (setting.is_map()) weights.names.push_back(item.key);
    }
    return weights;
}

}  // namespace

bool Weights::is_real() const {
    return std::ranges::all_of(rows, [](const WeightRow& row) {
        return std::ranges::all_of(row, [](std::complex<double> weight) { return weight.imag() == 0; });
    });
}

Weights read_weights(const Setting& setting, const std::string& folder) {
    Weights weights =
        setting.kind == Setting::Kind::scalar ? weights_in_file(setting, folder) : weights_in_pipeline(setting);
    if (weights.rows.empty()) setting.reject("there are no weights in it");
    return weights;
}

std::vector<std::string> weights_files(const Parameters& parameters, const std::string& folder) {
    const Setting& setting = parameters.setting("weights");
    if (setting.kind != Setting::Kind::scalar) return {};
    return {weights_path(setting, folder)};
}

}  // namespace skymill
