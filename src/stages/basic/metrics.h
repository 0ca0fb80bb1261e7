#pragma once

#include "stages/graph.h"

namespace skymill {

struct MetricsRequest {
    std::vector<std::string> names;  ///< "median", "p25", "clipped_std"
    std::string along = "time";
    Count window = 1;
    Count step = 1;
    double clip = 3;
};

/// One stream for each name, in frames. Windows of up to 4096 samples are sorted in local memory, and are fastest.
std::vector<StreamId> add_metrics(Graph& graph, StreamId input, const MetricsRequest& request);

}  // namespace skymill
