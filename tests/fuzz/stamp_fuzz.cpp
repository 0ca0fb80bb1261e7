// Parses the input as a result's stamp; what is written back must read as the same.

#include "fuzz/fuzz.h"
#include "io/keep/stamp.h"

namespace skymill::fuzz {

void exercise(std::string_view input) {
    const Stamp stamp = parse_stamp(std::string(input));
    // The stamps of skymill 0.1 have no digests, and are never written back.
    const auto lacks_digest = [](const FileMark& mark) { return !mark.digest; };
    if (std::ranges::any_of(stamp.files, lacks_digest) || std::ranges::any_of(stamp.side_cars, lacks_digest)) return;
    const std::string written = stamp_text(stamp);
    require(stamp_text(parse_stamp(written)) == written);
}

}  // namespace skymill::fuzz
