#pragma once

#include <string_view>

namespace skymill {

/// Whether the start of a FITS file shows that it is no search-mode recording, but an image or a folded archive, say.
bool is_other_fits(std::string_view head);

}  // namespace skymill
