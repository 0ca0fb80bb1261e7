#pragma once

#include <functional>

#include "io/read/format.h"

namespace skymill {

/// Turns the `stored` samples of `box` into those that are delivered. Where both are of one size, the two spans are the
/// same bytes. Called from several threads at once.
using Recode = std::function<void(const Box& box, std::span<const std::byte> stored, std::span<std::byte> into)>;

/// The recording of `stored`, whose samples no device unpacks as they lie, with them delivered as `samples`.
Opened recoded(Opened stored, SampleFormat samples, Recode recode);

}  // namespace skymill
