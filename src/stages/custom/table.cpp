#include "stages/stage.h"

namespace skymill {

std::vector<StageType> custom_stages() {
    return {};
}

}  // namespace skymill
