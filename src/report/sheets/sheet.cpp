#include "report/sheets/sheet.h"

#include <memory>
#include <numeric>

#include "report/plot/words.h"

namespace skymill::report {

void Contents::add_choices(const std::string& topic, const Field& field, const std::vector<int>& shown, Maker make,
                           const std::vector<double>& interest, Count copies) {
    constexpr Count most_choices = 512;
    const Count count = choice_count(field, shown);
    std::vector<Count> order(interest.empty() ? std::min(count, most_choices) : count);
    std::iota(order.begin(), order.end(), 0);
    if (!interest.empty())
        std::ranges::stable_sort(order, std::greater{}, [&](Count index) { return interest[index]; });
    order.resize(std::min(count, most_choices));
    choices_left_out += count - std::ssize(order);

    std::map<Count, Count> precedences;
    for (const Count index : order) precedences.emplace(index, std::ssize(precedences));
    const auto shared = std::make_shared<const Maker>(std::move(make));
    for (const auto& [index, precedence] : precedences) {
        const Choice chosen = choice(field, shown, index);
        const auto titled = [shared, chosen](const ResultReader& reader) {
            plot::Figure figure = (*shared)(reader, chosen.at);
            if (!chosen.name.empty()) figure.title += ", " + chosen.name;
            return figure;
        };
        sheets.push_back({topic, chosen.name, precedence, field.size() / count * copies, titled});
    }
}

plot::Rect wide_frame(double top, double height, bool colour_bar) {
    const double right = plot::figure_width - (colour_bar ? plot::colour_bar_room + 6 : 26);
    return {plot::figure_left, top, right - plot::figure_left, height};
}

plot::Figure figure_of(std::string title, std::vector<plot::Panel> panels, std::string note) {
    double bottom = plot::figure_top;
    for (const plot::Panel& panel : panels) bottom = std::max(bottom, panel.frame.bottom());
    return {plot::capitalised(std::move(title)), "", bottom + 70, std::move(panels), {}, std::move(note)};
}

}  // namespace skymill::report
