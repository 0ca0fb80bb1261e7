#include "stages/stage.h"

namespace skymill {

StageType intensity_stage();
StageType normalize_stage();
StageType flag_stage();

std::vector<StageType> cleaning_stages() {
    return {intensity_stage(), normalize_stage(), flag_stage()};
}

}  // namespace skymill
