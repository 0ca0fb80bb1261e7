#include "stages/stage.h"

namespace skymill {

StageType map_stage();
StageType kernel_stage();

std::vector<StageType> custom_stages() {
    return {map_stage(), kernel_stage()};
}

}  // namespace skymill
