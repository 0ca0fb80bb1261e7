#include "stages/stage.h"

namespace skymill {

StageType accelerate_stage();
StageType whiten_stage();
StageType harmonics_stage();
StageType ffa_stage();
StageType sift_stage();

std::vector<StageType> pulsar_stages() {
    return {accelerate_stage(), whiten_stage(), harmonics_stage(), ffa_stage(), sift_stage()};
}

}  // namespace skymill
