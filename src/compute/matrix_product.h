#pragma once

#include "compute/device.h"

namespace skymill {

/// `batch` products of real matrices, each dense and following the one before:
/// `sums[b][o][l]` is the sum over t of `weights[b][o][t] * values[b][l][t]`.
struct MatrixProduct {
    Count batch = 1;
    Count lines = 1;
    Count terms = 1;
    Count outputs = 1;
    bool double_precision = false;
};

/// Enqueues one GEMM of CLBlast on the compute queue. It takes no memory of its own, ignores what `sums` held, and adds
/// the terms in the same order whatever the number of lines.
void multiply(Device& device, const MatrixProduct& shape, const Buffer& values, const Buffer& weights,
              const Buffer& sums);

}  // namespace skymill
