#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace skymill {

/// Where a telescope stands.
struct Site {
    /// In lower case and without spaces.
    std::vector<std::string> names;
    double longitude = 0;  ///< In degrees east of Greenwich.
};

/// The sites of data/sites.csv, which is built into the program.
const std::vector<Site>& known_sites();

/// Ignores case and spaces. Null if no site has that name.
const Site* find_site(std::string_view name);

}  // namespace skymill
