#include "scheduler/unpack.h"

#include "compute/copies.h"

namespace skymill {
namespace {

/// The words of `counters` in unpack.cl.
struct Counters {
    std::uint32_t missing_low = 0;
    std::uint32_t missing_high = 0;
    std::uint32_t overflow = 0;
};
static_assert(sizeof(Counters) == 12, "the kernel counts into three words in a row");

/// Where `inner` starts within the dense array of `outer`.
Count offset_within(const Box& outer, const Box& inner, std::size_t first_axis = 0) {
    Count offset = 0;
    for (std::size_t i = first_axis; i < outer.size(); ++i)
        offset = offset * outer[i].count + inner[i].first - outer[i].first;
    return offset;
}

}  // namespace

Unpacker::Unpacker(Device& device, const SampleFormat& format)
    : device_(device), format_(format), counters_(device.allocate(sizeof(Counters))) {
    if (!format.levels.empty()) levels_ = device.constant(format.levels);
    device.compute_queue().fill(counters_, {0, sizeof(Counters)});
}

ProgramSource Unpacker::program(Element element) const {
    const std::string_view name = sample_type_name(format_.type);
    return with_transpose_sizes(program_for("unpack.cl", element))
        .define("BITS", sample_bits(format_.type))
        .define("SIGNED", name.starts_with("int") ? 1 : 0)
        .define("FLOATING", name.starts_with("float") ? 1 : 0)
        .define("LEVELS", format_.levels.empty() ? 0 : 1)
        .define("COMPLEX", format_.complex ? 1 : 0);
}

void Unpacker::unpack(const Uploader::Block& block, const Box& box, const View& out, Layout layout,
                      const std::vector<Box>& counted) {
    bool all_counted = false;
    for (const Box& whole : counted) {
        const Box part = shared_box(whole, box);
        all_counted = all_counted || part == box;
        // Where only a part of the box is to be counted, that part is first converted just for its count. It goes into
        // `out`, which the whole box then overwrites.
        if (part != box && box_size(part) > 0) convert(block, part, out, layout, true);
    }
    convert(block, box, out, layout, all_counted);
}

void Unpacker::convert(const Uploader::Block& block, const Box& box, const View& out, Layout layout, bool counted) {
    const Element element = out.info->element;
    const Count rows = box[time_axis].count;
    const Count columns = box_size(box) / rows;
    const Count raw_beam = block.box[pol_axis].count * block.box[channel_axis].count;
    const TransposeGrid submatrices = transpose_grid(device_, element_bytes(element), rows, columns);
    const bool series = layout == Layout::series && columns > 1;

    Queue& queue = device_.compute_queue();
    queue.label_commands("input", format_.bytes(rows * columns) + rows * columns * element_bytes(element));
    queue.launch(device_.kernel(program(element), series ? "unpack_series" : "unpack_frames"),
                 series ? submatrices.grid : Grid::over(rows * columns),
                 {Slice{block.samples, offset_within(block.box, box)}, block.box[beam_axis].count * raw_beam, raw_beam,
                  block.box[channel_axis].count, box[pol_axis].count, box[channel_axis].count, rows, columns, levels_,
                  out.data, out.pitch, submatrices.log_width, counters_, counted ? 1 : 0});

    for (const Box& declared : block.missing) {
        const Box missing = shared_box(declared, box);
        if (counted) declared_missing_ += box_size(missing);
        mark_missing(missing, box, out, layout);
    }
}

void Unpacker::mark_missing(const Box& missing, const Box& box, const View& out, Layout layout) {
    if (box_size(missing) == 0) return;
    const Count row_stride = layout == Layout::frames ? out.pitch : 1;
    const Count column_stride = layout == Layout::frames ? 1 : out.pitch;
    const Count start = (missing[time_axis].first - box[time_axis].first) * row_stride +
                        offset_within(box, missing, beam_axis) * column_stride;
    device_.compute_queue().launch(
        device_.kernel(program(out.info->element), "mark_missing"), Grid::over(box_size(missing)),
        {out.data + start, row_stride, column_stride, box[pol_axis].count, box[channel_axis].count,
         missing[time_axis].count, missing[beam_axis].count, missing[pol_axis].count, missing[channel_axis].count});
}

Unpacker::Tally Unpacker::tally() {
    Counters counters;
    wait_for(device_.compute_queue().read(counters_, 0, std::as_writable_bytes(std::span(&counters, 1))));
    return {declared_missing_ + (Count{counters.missing_high} << 32) + counters.missing_low, counters.overflow != 0};
}

}  // namespace skymill
