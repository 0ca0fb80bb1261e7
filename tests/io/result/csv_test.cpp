#include "io/result/csv.h"

#include <doctest/doctest.h>

#include <cmath>

using namespace skymill;

TEST_CASE("text stays text in a spreadsheet") {
    CHECK(csv_text("J1807-0847") == "J1807-0847");
    CHECK(csv_text("=1+1") == "'=1+1");
    CHECK(csv_text(" @x") == "' @x");
    CHECK(csv_text("a;=1") == "\"a;=1\"");
    CHECK(csv_text("-a,\"b\"") == "\"'-a,\"\"b\"\"\"");
    CHECK(csv_text("").empty());
}

TEST_CASE("numbers keep their digits") {
    CHECK(csv_number(60000.123456789012) == "60000.12345678901");
    CHECK(csv_number(1e17, true) == "100000000000000000");
    CHECK(csv_number(NAN).empty());
}
