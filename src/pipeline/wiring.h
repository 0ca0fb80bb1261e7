#pragma once

#include "pipeline/pipeline.h"

namespace skymill {

/// One dataset or table of the result.
struct Product {
    std::string group;
    std::string name;
    /// A stream is in frames, and made by a node.
    std::variant<StreamId, TableId> id;
};

/// A pipeline applied to one recording.
struct Wiring {
    Graph graph;
    std::vector<Product> products;
    /// What each stage offers, in the pipeline's order, less the stages that are left out or not needed.
    std::vector<std::pair<const Pipeline::Stage*, std::vector<Port>>> stages;
    std::vector<std::string> warnings;
};

/// Outputs that the recording is too short for are left out, with a warning. Throws Error if none is left, and
/// UsageError for a fault of the pipeline.
Wiring wire(const Pipeline& pipeline, const RecordingInfo& recording);

/// Finds the faults that do not depend on the recording, such as an axis that an earlier stage removed, by wiring an
/// imaginary one. Throws UsageError.
void check_wiring(const Pipeline& pipeline);

}  // namespace skymill
