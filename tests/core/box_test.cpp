#include "core/box.h"

#include <doctest/doctest.h>

using namespace skymill;

namespace {

std::vector<Range> runs_of(const std::vector<Count>& shape, const Box& box) {
    std::vector<Range> runs;
    for_each_run(shape, box, [&](Count offset, Count count) { runs.push_back({offset, count}); });
    return runs;
}

}  // namespace

TEST_CASE("a box is visited in its longest contiguous runs") {
    CHECK(runs_of({5, 3, 4}, {{1, 2}, {0, 3}, {0, 4}}) == std::vector<Range>{{12, 24}});
    CHECK(runs_of({5, 3, 4}, {{1, 2}, {1, 2}, {0, 4}}) == std::vector<Range>{{16, 8}, {28, 8}});
    CHECK(runs_of({5, 3, 4}, {{1, 2}, {1, 2}, {3, 1}}) == std::vector<Range>{{19, 1}, {23, 1}, {31, 1}, {35, 1}});
    CHECK(runs_of({5, 3}, {{1, 0}, {0, 3}}).empty());
}
