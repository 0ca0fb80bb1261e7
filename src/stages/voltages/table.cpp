#include "stages/stage.h"

namespace skymill {

std::vector<StageType> voltage_stages() {
    return {};
}

}  // namespace skymill
