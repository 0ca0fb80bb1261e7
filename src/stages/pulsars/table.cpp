#include "stages/stage.h"

namespace skymill {

std::vector<StageType> pulsar_stages() {
    return {};
}

}  // namespace skymill
