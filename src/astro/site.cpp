#include "astro/site.h"

#include <algorithm>
#include <cctype>
#include <locale>
#include <sstream>

#include "sites_csv.h"

namespace skymill {
namespace {

std::vector<Site> read_sites() {
    std::vector<Site> sites;
    std::istringstream lines(sites_csv);
    for (std::string line; std::getline(lines, line);) {
        if (line.empty() || line.starts_with('#')) continue;
        std::ranges::replace(line, ',', ' ');
        std::istringstream fields(line);
        fields.imbue(std::locale::classic());
        Site& site = sites.emplace_back();
        fields >> site.longitude;
        for (std::string name; fields >> name;) site.names.push_back(name);
    }
    return sites;
}

}  // namespace

const std::vector<Site>& known_sites() {
    static const std::vector<Site> sites = read_sites();
    return sites;
}

const Site* find_site(std::string_view name) {
    std::string wanted;
    for (const char letter : name) {
        if (letter != ' ') wanted += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    for (const Site& site : known_sites()) {
        if (std::ranges::find(site.names, wanted) != site.names.end()) return &site;
    }
    return nullptr;
}

}  // namespace skymill
