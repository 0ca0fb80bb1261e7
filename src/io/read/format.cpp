#include "io/read/format.h"

#include <array>

#include "core/text.h"
#include "io/read/header.h"

namespace skymill {

std::span<const Format> formats() {
    static const std::array table{sigproc_format(), hdf5_format(),  psrfits_format(), presto_format(), bsa_format(),
                                  dada_format(),    guppi_format(), vdif_format(),    raw_format()};
    return table;
}

const Format* format_by_content(std::string_view head) {
    for (const Format& format : formats()) {
        if (format.matches != nullptr && format.matches(head)) return &format;
    }
    return nullptr;
}

const Format* format_by_extension(std::string_view path) {
    const std::string extension = extension_of(path);
    for (const Format& format : formats()) {
        if (std::ranges::count(split_words(format.extensions), extension) > 0) return &format;
    }
    return nullptr;
}

std::string extension_of(std::string_view path) {
    const auto dot = path.find_last_of("./");
    return dot == std::string_view::npos || path[dot] == '/' ? "" : lower_case(path.substr(dot));
}

}  // namespace skymill
