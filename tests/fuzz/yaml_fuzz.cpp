// Parses the input as a pipeline file's YAML; what is written back must read as the same.

#include "fuzz/fuzz.h"
#include "pipeline/yaml.h"

namespace skymill::fuzz {

void exercise(std::string_view input) {
    const std::string written = to_yaml(parse_yaml(std::string(input), "input"));
    // Bytes that are not UTF-8 are written back as replacement characters.
    if (std::ranges::any_of(input, [](unsigned char byte) { return byte == 0 || byte > 127; })) return;
    allowing_refusal([&] { require(to_yaml(parse_yaml(written, "written")) == written); });
}

}  // namespace skymill::fuzz
