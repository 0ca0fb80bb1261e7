#pragma once

#include "stages/operator.h"

namespace skymill {

/// The windows of one call, as windows.cl describes them.
struct WindowSet {
    Slice data;
    Count in_outer = 0;
    Count outer = 1;
    Count available = 0;
    Count inner = 1;
    Count window = 1;
    Count step = 1;
    Count out_outer = 0;
    Count out_step = 0;
    Count total = 0;

    /// `per_line` windows along `axis` in each line of `in`, which is in series if that is its row axis. The output is
    /// in frames, with `out_length` entries on that axis.
    WindowSet(const View& in, const std::string& axis, Count length, Count stride, Count per_line, Count out_length);

    /// The input and WINDOW_PARAMETERS for `batch` of the windows, then `after`.
    std::vector<Argument> arguments(Range batch, std::initializer_list<Argument> after) const;
};

/// How many windows to sort at once, so that their keys take bounded memory.
Count windows_in_batch(Count total, Count window);

/// The types of key that bitonic.cl can sort.
enum class SortKey { float32, float64, uint64, uint128 };

/// How work-items share a sort in local memory.
struct LocalSort {
    int log_size = 0;
    Count lanes = 1;
    /// How many such sorts one work-group does side by side.
    Count sorts = 1;

    /// The sort of `length` keys, or of as many as fit in local memory.
    LocalSort(SortKey key, Count length);
};

/// Sorts each of `lines` runs of `length` keys in place.
void sort_lines(Work& work, SortKey key, const Buffer& keys, Count lines, Count length);

}  // namespace skymill
