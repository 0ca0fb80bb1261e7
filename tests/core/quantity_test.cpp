#include "core/quantity.h"

#include <doctest/doctest.h>

#include "core/error.h"
#include "core/text.h"

using namespace skymill;

TEST_CASE("quantities are read as people type them") {
    for (const char* text : {"10 s", "10s", "10 S", " 10.0s ", "1e4 ms", "+10 sec", "010 s"}) {
        CAPTURE(text);
        CHECK(parse_quantity(text).value == doctest::Approx(10));
        CHECK(parse_quantity(text).dimension == Dimension::time);
    }
    CHECK(parse_quantity("50%").value == 0.5);
    CHECK(parse_quantity("2 mHz").value == 0.002);
    CHECK(parse_in_unit("1.4 GHz", "MHz") == 1400);
    CHECK(parse_in_unit("1400", "MHz") == 1400);
    CHECK(parse_integer("1e6") == 1000000);
    CHECK(parse_integer("010") == 10);
    CHECK(parse_bytes("512M") == 512 << 20);
    CHECK(parse_bytes("1.5 GiB") == 3LL << 29);
}

TEST_CASE("ambiguous or wrong quantities are refused") {
    for (const char* text : {"", "s", "1,5 s", "1 000", "10 parsecs", "nan", "inf", "0x10", "1e999", "1.2.3", "+-1"}) {
        CAPTURE(text);
        CHECK_THROWS_AS(parse_quantity(text), UsageError);
    }
    CHECK_THROWS_AS(parse_integer("2.5"), UsageError);
    CHECK_THROWS_AS(parse_in_unit("3 s", "MHz"), UsageError);
    CHECK_THROWS_AS(parse_in_unit("1e300 h", "ns"), UsageError);
    CHECK_THROWS_AS(parse_bytes("12 Q"), UsageError);
}

TEST_CASE("messages suggest near words and carry no control codes") {
    CHECK(suggestion("lenght", {"step", "length"}) == "did you mean 'length'?");
    CHECK(suggestion("colour", {"step", "length"}) == "the choices are step, length");
    CHECK(printable("a\x1b[2J\xc2\x9b é") == "a\\x1b[2J\\x9b é");
}
