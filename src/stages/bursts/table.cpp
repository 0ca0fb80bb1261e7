#include "stages/stage.h"

namespace skymill {

StageType intensity_stage();
StageType normalize_stage();
StageType flag_stage();
StageType dedisperse_stage();
StageType single_pulse_stage();
StageType cutouts_stage();

std::vector<StageType> burst_stages() {
    return {intensity_stage(),  normalize_stage(),    flag_stage(),
            dedisperse_stage(), single_pulse_stage(), cutouts_stage()};
}

}  // namespace skymill
