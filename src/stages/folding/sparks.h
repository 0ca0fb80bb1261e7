#pragma once

#include "stages/folding/fold_cube.h"

namespace skymill {

/// Whether the fold has enough turns to tell a pulse from a spark, and so few that a spark matters.
bool may_hold_sparks(const FoldCube& cube);

/// Empties the cells of `cube` that hold single bright events, and returns whether there were any. `corrections` line
/// the pulse up, and `undispersed` is the sweep at which an event at DM 0 lines up.
bool remove_sparks(FoldCube& cube, Corrections corrections, double undispersed);

}  // namespace skymill
