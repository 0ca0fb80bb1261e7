#include <doctest/doctest.h>

#include "compute/device.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

const ProgramSource numbering{.file = "numbering.cl", .text = R"(
kernel void number(global long* out, long count) {
    const size_t i = get_global_id(0);
    if (i >= count) return;
    global long* own = out + 5 * (get_global_id(1) * count + i);
    own[0] = i;
    own[1] = get_group_id(0);
    own[2] = get_num_groups(0);
    own[3] = get_global_size(0);
    own[4] = get_local_size(0);
})"};

/// Checks that each work-item of `grid` sees one whole grid of groups of `group`.
void check_numbering(Device& on, const Grid& grid, Count group) {
    const Count count = grid.items[0];
    const Count groups = ceil_div(count, group);
    std::vector<Count> expected;
    for (Count i = 0; i < count * grid.items[1]; ++i)
        expected.insert(expected.end(), {i % count, i % count / group, groups, groups * group, group});

    std::vector<Count> seen(expected.size());
    const auto bytes = std::as_writable_bytes(std::span(seen));
    const Buffer out = on.allocate(std::ssize(bytes));
    on.compute_queue().fill(out, {0, std::ssize(bytes)}, 0xffffffff);
    on.compute_queue().launch(on.kernel(numbering, "number"), grid, {out, count});
    wait_for(on.compute_queue().read(out, 0, bytes));
    CHECK(seen == expected);
}

}  // namespace

TEST_CASE("a grid past the driver's count is launched in parts that the kernel cannot tell apart") {
    DeviceInfo info = device().info();
    info.largest_grid = 100;
    Device small(info, true);
    check_numbering(small, {{1000, 2, 1}, {37, 1, 1}}, 37);
    // Two groups fit in a part, and there are 28.
    CHECK(std::ranges::count(small.timeline()->take(), "number", &Timeline::Span::name) == 14);
}

TEST_CASE("no part of a launch reaches 2^32 work-items") {
    const FittedLaunch launch = fit_launch(device().kernel(numbering, "number"), Grid::of_groups(Count{1} << 27, 64));
    CHECK(launch.groups[0] == Count{1} << 27);
    CHECK(launch.groups_in_part * 64 == Count{1} << 31);
}

TEST_CASE("work-items that are independent take a smaller group, and others are refused with the reason") {
    DeviceInfo info = device().info();
    info.largest_group = 32;
    Device small(info);
    check_numbering(small, Grid::over(1000), 32);
    CHECK_CONTAINS(error_of([&] { check_numbering(small, Grid::over(1000, 64), 64); }),
                   "the kernel number needs groups of 64 work-items, and " + info.name);
}

TEST_CASE("a kernel whose own limit is below its group is compiled anew for that group") {
    const ProgramRun run = run_shell(with_fault("FAULT_GROUP=16") + " \"$SKYMILL\" selftest sort-short kernel");
    CHECK_CONTAINS(run.out, "2 passed, 0 failed");
}

}  // namespace skymill::test
