#include "stages/stage.h"

namespace skymill {

StageType select_stage();
StageType aggregate_stage();
StageType bands_stage();
StageType metrics_stage();
StageType sort_stage();

std::vector<StageType> basic_stages() {
    return {select_stage(), aggregate_stage(), bands_stage(), metrics_stage(), sort_stage()};
}

}  // namespace skymill
