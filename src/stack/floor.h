#pragma once

#include <span>

#include "stack/stack.h"

namespace skymill {

/// Makes the noise of `spectrum`, a copy of one beam of `stack`, that of a mean of independent powers everywhere: a
/// level of 1, and the variance of `Stack::totals`. What is missing becomes 1.
///
/// Whitening follows red noise only roughly, and errs alike on every day. Many days bring that out of the noise, so the
/// sum's level and scatter are measured again.
void flatten(std::span<float> spectrum, const Stack& stack, Count beam);

}  // namespace skymill
