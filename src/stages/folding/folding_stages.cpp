#include "stages/stage.h"

namespace skymill {

StageType fold_stage();

std::vector<StageType> folding_stages() {
    return {fold_stage()};
}

}  // namespace skymill
