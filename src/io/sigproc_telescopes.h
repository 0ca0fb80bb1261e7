#pragma once

#include <array>
#include <string>

#include "core/text.h"

namespace skymill::sigproc {

struct Telescope {
    Count id;
    std::string_view name;
};

inline constexpr std::array<Telescope, 17> telescopes{{{1, "Arecibo"},
                                                       {2, "Ooty"},
                                                       {3, "Nancay"},
                                                       {4, "Parkes"},
                                                       {5, "Jodrell"},
                                                       {6, "GBT"},
                                                       {7, "GMRT"},
                                                       {8, "Effelsberg"},
                                                       {9, "ATA"},
                                                       {10, "SRT"},
                                                       {11, "LOFAR"},
                                                       {12, "VLA"},
                                                       {20, "CHIME"},
                                                       {21, "FAST"},
                                                       {30, "MWA"},
                                                       {64, "MeerKAT"},
                                                       {65, "KAT-7"}}};

/// Empty if the number is not known.
inline std::string telescope_name(double id) {
    const auto* const found = std::ranges::find(telescopes, id, &Telescope::id);
    return found == telescopes.end() ? "" : std::string(found->name);
}

/// 0 if it has none.
inline Count telescope_id(std::string_view name) {
    for (const Telescope& telescope : telescopes) {
        if (lower_case(telescope.name) == lower_case(name)) return telescope.id;
    }
    return 0;
}

}  // namespace skymill::sigproc
