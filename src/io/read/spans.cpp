#include "io/read/spans.h"

#include "core/error.h"
#include "core/recording_info.h"
#include "io/read/limits.h"

namespace skymill {

std::vector<Box> visit_spans(const std::vector<Range>& spans, const Box& box,
                             const std::function<void(std::size_t, const Box&)>& visit) {
    const Range rows = box[time_axis];
    std::vector<Box> gaps;
    Box part = box;
    Count reached = rows.first;
    const auto gap_until = [&](Count end) {
        part[time_axis] = between(reached, end);
        if (!part[time_axis].empty()) gaps.push_back(part);
    };
    auto span = std::ranges::upper_bound(spans, rows.first, {}, &Range::end);
    for (; span != spans.end() && span->first < rows.end(); ++span) {
        gap_until(span->first);
        part[time_axis] = overlap(*span, rows);
        if (!part[time_axis].empty()) visit(span - spans.begin(), part);
        reached = span->end();
    }
    gap_until(rows.end());
    return gaps;
}

double longest_span(Count stored) {
    return std::min<double>(limits::stretch * static_cast<double>(stored) + limits::free_gap_rows, limits::samples);
}

void check_gaps(const std::string& name, double length, Count stored) {
    if (length <= longest_span(stored)) return;
    fail("{}: the time stamps spread {} samples over a span of {:.0f}; one is damaged, or this is not one observation",
         name, stored, length);
}

}  // namespace skymill
