#pragma once

#include "stages/cleaning/channel_mask.h"

namespace skymill {

/// A table of the runs of spectra flagged as impulses, with the share flagged for each reason as attributes and the
/// share of each channel as an array. `impulses` is 0 for each spectrum that is kept.
TableId add_flag_summary(Graph& graph, const ChannelFlags& flags, StreamId impulses, Count chunk);

}  // namespace skymill
