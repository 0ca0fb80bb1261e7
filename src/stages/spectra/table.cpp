#include "stages/stage.h"

namespace skymill {

std::vector<StageType> spectra_stages() {
    return {};
}

}  // namespace skymill
