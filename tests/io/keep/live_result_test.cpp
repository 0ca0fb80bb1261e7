#include <doctest/doctest.h>

#include <cmath>
#include <numeric>

#include "io/result/result_file.h"
#include "io/result/result_reader.h"
#include "support/file_size_limit.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {
namespace {

constexpr Count live_row_values = 1024;

/// A capture whose /x counts up from 0, and whose /total is never given.
void capture_rows(const std::string& path, Count rows) {
    const auto result = create_result(path, {.made_from = MadeFrom::pipe});
    result->add_stream("total", "data", {Element::float32, {{"bin", 3}}});
    StreamSink& sink =
        result->add_stream("x", "data", {Element::float32, {{"time", unknown_length, "s"}, {"bin", live_row_values}}});
    std::vector<float> values(rows * live_row_values);
    std::iota(values.begin(), values.end(), 0.0F);
    sink.write({{0, rows}, {0, live_row_values}}, std::as_bytes(std::span(values)));
}

}  // namespace

TEST_CASE("wherever the disk fills, a capture opens with nearly all that had room") {
    for (Count limit = 8 << 20; limit > (600 << 10); limit = limit * 4 / 5 - 1) {
        const TemporaryFolder folder;
        CHECK_CONTAINS(error_of([&] {
                           const FileSizeLimit full(limit);
                           capture_rows(folder / "a.x.h5", 3000);
                       }),
                       "File too large");
        REQUIRE(folder.files().size() == 1);
        CHECK(folder.files()[0].starts_with("a.x.20"));
        CHECK(folder.files()[0].ends_with(".unfinished.h5"));
        const ResultReader kept(folder / folder.files()[0]);
        const std::vector<double> values = kept.values("x");
        std::vector<double> counted(values.size());
        std::iota(counted.begin(), counted.end(), 0.0);
        CHECK(values == counted);
        CHECK(std::ssize(values) * 4 > limit * 9 / 10 - (400 << 10));
        CHECK(kept.stream_info("x").axes[0].length * live_row_values == std::ssize(values));
        CHECK(std::isnan(kept.values("total").at(2)));
    }
}

TEST_CASE("a capture that was given no rows leaves nothing") {
    const TemporaryFolder folder;
    capture_rows(folder / "a.x.h5", 0);
    CHECK(folder.files().empty());
}

}  // namespace skymill::test
