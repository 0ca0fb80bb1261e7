#pragma once

#include <doctest/doctest.h>

#include <cmath>

#include "io/result/result_file.h"
#include "report/sheets/outputs.h"

namespace skymill::test {

/// Repeatable noise that is even on (0, 1).
class Dice {
public:
    double operator()() {
        state_ = state_ * 6364136223846793005U + 1442695040888963407U;
        return (static_cast<double>(state_ >> 11) + 0.5) * 0x1p-53;
    }

    /// As the mean of `summed` Fourier powers of white noise.
    std::vector<double> powers(Count count, int summed = 1) {
        std::vector<double> values(count);
        for (double& value : values) {
            for (int i = 0; i < summed; ++i) value -= std::log((*this)()) / summed;
        }
        return values;
    }

private:
    std::uint64_t state_ = 1;
};

/// Writes a result with any outputs, with no pipeline.
class MadeResult {
public:
    explicit MadeResult(const std::string& path) : sink_(create_result(path)) {}

    MadeResult& stream(const std::string& group, std::vector<Axis> axes, const std::vector<double>& values,
                       Element element = Element::float64, const std::string& name = "data") {
        Box all;
        for (const Axis& axis : axes) all.push_back({0, axis.length});
        sink_->add_stream(group, name, {element, std::move(axes), false}).write(all, std::as_bytes(std::span(values)));
        return *this;
    }

    MadeResult& table(const std::string& group, const Table& table) {
        sink_->add_table(group, table);
        return *this;
    }

    void commit(const Attributes& root = {}) { sink_->commit(root); }

private:
    std::unique_ptr<OutputSink> sink_;
};

/// Every figure of a result, by its title.
inline std::map<std::string, plot::Figure> figures_of(const std::string& path) {
    const ResultReader reader(path);
    std::map<std::string, plot::Figure> figures;
    for (const report::Sheet& sheet : report::Outputs(reader).contents(1 << 24).sheets) {
        const plot::Figure figure = sheet.make(reader);
        figures.emplace(figure.title, figure);
    }
    return figures;
}

inline const plot::Figure& titled(const std::map<std::string, plot::Figure>& figures, const std::string& start) {
    const auto found = figures.lower_bound(start);
    INFO(start);
    REQUIRE((found != figures.end() && found->first.starts_with(start)));
    return found->second;
}

inline Count place_of_greatest(std::span<const double> values) {
    return std::ranges::max_element(values, {}, [](double value) { return std::fmax(value, -HUGE_VAL); }) -
           values.begin();
}

/// The x of a curve's greatest y.
inline double summit(const plot::Curve& curve) {
    return curve.x[place_of_greatest(curve.y)];
}

inline plot::Grid grid_of(const plot::Panel& panel) {
    REQUIRE(panel.map.has_value());
    return panel.map.value_or(plot::Map{}).grid;
}

}  // namespace skymill::test
