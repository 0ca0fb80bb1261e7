#pragma once

#include <functional>
#include <string>
#include <vector>

#include "stages/cleaning/normalize.h"

namespace skymill {

/// Every detector compares a channel with its neighbours, and with fewer channels than this it has too few.
inline constexpr Count least_channels_to_compare = 8;

/// The kernels of all the detectors.
ProgramSource detectors_program();

/// What detectors of interference judge. A cell is one channel of one beam and polarisation during one chunk of time.
/// The statistics of the cells are those that `normalize` has measured anyway, so most detectors do not read the
/// samples again.
struct Cells {
    Graph& graph;
    Normalized input;
    /// 1 for each channel that the user masks. Such a channel is no evidence for or against its neighbours.
    std::vector<int> excluded;

    const StreamInfo& samples() const { return graph.info(input.data); }
    Count channels() const { return samples().axis("channel").length; }
    /// Describes a stream that has one value for each cell.
    StreamInfo info(Element element) const;

    /// A kernel whose work-items each own one element of the first output. Its parameters are STATISTICS of
    /// detector.cl, a view for each of `inputs` and `outputs`, CELL_PARAMETERS, and then `arguments`.
    struct Launch {
        ProgramSource program = detectors_program();
        std::string entry;
        std::vector<Argument> arguments;
        /// Further streams with a row for each chunk.
        std::vector<StreamId> inputs;
        /// By default there is one, a detector's mask.
        std::vector<StreamInfo> outputs;
        /// How many chunks before and after its own the kernel looks at the statistics and the `inputs` of.
        Count chunks_each_side = 0;
    };
    std::vector<StreamId> add(Launch launch) const;
};

/// A test that finds one kind of interference in cells. To add one, write a file like narrowband_detector.cpp and its
/// kernel, and name them in `detectors` and detectors.cl.
struct Detector {
    /// Names the reason in the mask and the summary, and the parameter of `flag` that sets the threshold.
    std::string name;
    /// The default threshold, in standard deviations. A threshold of 0 turns the detector off.
    std::string threshold;
    /// What it finds, for the parameter's help.
    std::string finds;
    /// Adds the operators, and returns an int32 stream that is not 0 for the cells to mask.
    std::function<StreamId(const Cells&, float threshold, const Parameters&)> add;
    /// Any further parameters of `flag` that it reads.
    std::vector<Parameter> parameters;
};

/// In the order of their bits in the mask, so a new one goes last.
const std::vector<Detector>& detectors();

}  // namespace skymill
