#include "stages/basic/weights.h"

#include <algorithm>

#include "core/file.h"
#include "stages/basic/weights_text.h"

namespace skymill {
namespace {

constexpr Count most_weights_file_bytes = Count{256} << 20;

void append_weights(const Setting& setting, WeightRow& row) {
    if (setting.kind == Setting::Kind::list) {
        for (const Setting& item : setting.list()) append_weights(item, row);
    } else {
        row.push_back(setting.as(parse_weight));
    }
}

std::string weights_path(const Setting& setting, const std::string& folder) {
    return setting.text.starts_with('/') || folder.empty() ? setting.text : folder + "/" + setting.text;
}

Weights weights_in_file(const Setting& setting, const std::string& folder) {
    const std::string path = weights_path(setting, folder);
    std::string text;
    try {
        text = read_text_file(path, most_weights_file_bytes);
    } catch (const Error& error) {
        setting.reject(error.what());
    }
    return {parse_weights_text(text, path)};
}

Weights weights_in_pipeline(const Setting& setting) {
    const auto is_scalar = [](const Setting& item) { return item.kind == Setting::Kind::scalar; };
    const bool one_row = !setting.is_map() && std::ranges::all_of(setting.items, is_scalar);
    Weights weights;
    for (const Setting& item : one_row ? std::vector{setting} : setting.items) {
        WeightRow row;
        append_weights(item, row);
        add_weight_row(weights.rows, std::move(row), item.place);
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
