#include "stages/stage.h"

namespace skymill {

std::vector<StageType> burst_stages() {
    return {};
}

}  // namespace skymill
