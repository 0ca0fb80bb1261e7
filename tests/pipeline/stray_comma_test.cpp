#include <doctest/doctest.h>

#include "pipeline/yaml.h"
#include "support/program.h"

namespace skymill::test {

TEST_CASE("a comma outside all brackets is an error, not an endless parse") {
    for (const char* text : {",", "{id: a},\n", "# note\n[a]\n, b", "a: 1\n---\n,"}) {
        CHECK_CONTAINS(error_of([&] { parse_yaml(text, "p.yaml"); }), "not valid YAML");
    }
    CHECK(parse_yaml("---\na: 1\n---\n...\n", "p.yaml").is_map());
}

}  // namespace skymill::test
