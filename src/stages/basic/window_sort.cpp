#include "stages/basic/window_sort.h"

#include <bit>

namespace skymill {

WindowSet::WindowSet(const View& in, const std::string& axis, Count length, Count stride, Count per_line,
                     Count out_length)
    : data(in.data), window(length), step(stride) {
    if (in.info->is_row_axis(axis)) {
        in_outer = in.pitch;
        outer = out_step = in.info->row_size();
        available = in.rows.count;
        out_outer = 1;
    } else {
        const StreamInfo::Split split = in.info->split(axis);
        outer = in.rows.count * split.outer;
        available = split.length;
        inner = out_step = split.inner;
        in_outer = available * inner;
        out_outer = out_length * inner;
    }
    total = outer * per_line * inner;
}

std::vector<Argument> WindowSet::arguments(Range batch, std::initializer_list<Argument> after) const {
    std::vector<Argument> all{data, in_outer,    outer,       available, inner,   window,
                              step, batch.first, batch.count, out_outer, out_step};
    all.insert(all.end(), after);
    return all;
}

Count windows_in_batch(Count total, Count window) {
    return std::clamp<Count>((Count{1} << 23) / window, 1, total);
}

LocalSort::LocalSort(SortKey key, Count length) {
    // A work-group holds at most 16 KiB of keys, and a work-item at most 128 bytes of them in its registers.
    const int log_bytes = key == SortKey::float32 ? 2 : key == SortKey::uint128 ? 4 : 3;
    log_size = std::clamp(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length - 1))), 3, 14 - log_bytes);
    lanes = Count{1} << std::max(log_size - (7 - log_bytes), 0);
    sorts = ceil_div(64, lanes);
}

void sort_lines(Work& work, SortKey key, const Buffer& keys, Count lines, Count length) {
    const LocalSort local(key, length);
    ProgramSource program{"sort_lines.cl"};
    program.define("DOUBLE", key == SortKey::float64 ? 1 : 0)
        .define("KEY_TYPE", key == SortKey::uint64    ? 1
                            : key == SortKey::uint128 ? 2
                                                      : 0)
        .define("LOG_SIZE", local.log_size)
        .define("CHUNKS", local.sorts);
    const Grid chunks =
        Grid::over(lines * ceil_div(length, Count{1} << local.log_size) * local.lanes, local.sorts * local.lanes);
    work.launch(program.define("MERGING", 0), "sort_chunks", chunks, {keys, lines, length});
    program.define("MERGING", 1);
    for (int top = local.log_size; Count{1} << top < length; ++top) {
        for (int bit = top; bit >= local.log_size; --bit) {
            const Count pairs = round_up(length, Count{2} << bit) / 2;
            const Count mask = bit == top ? (Count{2} << bit) - 1 : Count{1} << bit;
            work.launch(program, "join_chunks", Grid::over(lines * pairs), {keys, lines, length, pairs, bit, mask});
        }
        work.launch(program, "sort_chunks", chunks, {keys, lines, length});
    }
}

}  // namespace skymill
