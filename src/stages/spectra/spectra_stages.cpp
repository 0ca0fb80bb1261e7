#include "stages/stage.h"

namespace skymill {

StageType fft_stage();
StageType power_stage();

std::vector<StageType> spectra_stages() {
    return {fft_stage(), power_stage()};
}

}  // namespace skymill
