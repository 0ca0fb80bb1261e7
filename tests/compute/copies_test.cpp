#include "compute/copies.h"

#include <doctest/doctest.h>

#include <numeric>

#include "support/pipeline.h"

namespace skymill::test {
namespace {

using Words = std::vector<std::uint32_t>;

Words counting_words(Count count) {
    Words words(count);
    std::iota(words.begin(), words.end(), 1);
    return words;
}

/// What `change` leaves in a buffer that held `words`.
Words changed(Device& on, Words words, const std::function<void(const Buffer&)>& change) {
    const auto bytes = std::as_writable_bytes(std::span(words));
    const Buffer buffer = on.allocate(std::ssize(bytes));
    on.compute_queue().write(buffer, 0, bytes);
    change(buffer);
    wait_for(on.compute_queue().read(buffer, 0, bytes));
    return words;
}

void check_transpose(Device& on, Count parts, Count rows, Count columns) {
    const Words from = counting_words((1 + rows * (columns + 2)) * parts);
    Words expected((3 + columns * (rows + 1)) * parts);
    for (Count i = 0; i < rows * columns * parts; ++i) {
        const Count row = i / parts / columns;
        const Count column = i / parts % columns;
        expected[(3 + column * (rows + 1) + row) * parts + i % parts] =
            from[(1 + row * (columns + 2) + column) * parts + i % parts];
    }
    const Words found = changed(on, Words(expected.size()), [&](const Buffer& to) {
        transpose(on, 4 * parts, {on.constant(from), 1}, columns + 2, {to, 3}, rows + 1, rows, columns);
    });
    INFO(rows, " by ", columns, " elements of ", parts, " words");
    CHECK(found == expected);
}

}  // namespace

TEST_CASE("a transposition moves every element and no other, in tiles of any shape") {
    for (Device* on : {&device(), &device_as_gpu()}) {
        for (const auto& [rows, columns] : {std::pair{2, 2}, {3, 5003}, {5003, 3}, {63, 65}, {257, 131}, {9, 1000}}) {
            for (const Count parts : {1, 2}) check_transpose(*on, parts, rows, columns);
        }
    }
}

TEST_CASE("runs of words come back in their order, however many waits they need") {
    const Buffer buffer = device().constant(counting_words(1'500'000));
    const std::vector<DeviceWords> wanted{{{buffer, 7}, 3},       {{}, 0},
                                          {{buffer, 1}, 700'000}, {{buffer, 9}, 700'000},
                                          {{buffer}, 1'500'000},  {{buffer, 5}, 1}};
    const std::vector<Words> found = read_words(device(), wanted);
    REQUIRE(found.size() == wanted.size());
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        Words expected(wanted[i].count);
        std::iota(expected.begin(), expected.end(), wanted[i].start.offset + 1);
        CHECK(found[i] == expected);
    }
}

TEST_CASE("a small table keeps its values while later ones come and go") {
    const Buffer first = device().constant(counting_words(100));
    for (std::uint32_t i = 0; i < 300; ++i) device().constant(Words(100, i));
    CHECK(read_words(device(), {{{first}, 100}})[0] == counting_words(100));
}

TEST_CASE("moving to the front is right where source and target overlap") {
    constexpr Count pitch = 20011;
    for (Device* on : {&device(), &device_as_gpu()}) {
        for (const Range kept : {Range{1, 300}, {7, 9000}, {4097, 15000}, {9000, 5000}, {20010, 1}}) {
            Words expected = counting_words(2 * pitch);
            for (const Count line : {Count{0}, pitch})
                std::copy_n(&expected[line + kept.first], kept.count, &expected[line]);
            CAPTURE(kept.first);
            CHECK(changed(*on, counting_words(2 * pitch),
                          [&](const Buffer& lines) { move_to_front(*on, 4, lines, 2, pitch, kept); }) == expected);
        }
    }
}

}  // namespace skymill::test
