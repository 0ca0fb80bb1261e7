#include "stages/stage.h"

namespace skymill {

StageType single_pulse_stage();
StageType cutouts_stage();

std::vector<StageType> burst_stages() {
    return {single_pulse_stage(), cutouts_stage()};
}

}  // namespace skymill
