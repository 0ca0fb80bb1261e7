#include "stages/stage.h"

namespace skymill {

StageType dedisperse_stage();

std::vector<StageType> dedispersion_stages() {
    return {dedisperse_stage()};
}

}  // namespace skymill
