#include "stages/basic/aggregate.h"

#include "stages/basic/reduce_axis.h"

namespace skymill {
namespace {

/// A reduction along the rows can shrink a block by no more than the rows that the block has. For the order of the
/// reductions, a block is taken to be this large.
constexpr Count rows_worth_bytes = Count{32} << 20;

void check_aggregate(const StreamInfo& info, Reduction reduction, const std::vector<AxisFactor>& factors) {
    if (info.element == Element::int32) fail<UsageError>("the input holds indices, which cannot be combined");
    if (is_complex(info.element) && (reduction == Reduction::min || reduction == Reduction::max)) {
        fail("complex values have no order; put a 'power' stage before this one");
    }
    for (const auto& [axis, factor] : factors) {
        if (const Count length = info.axis(axis).length; factor > length) {
            throw LeftOut(fmt::format("it combines {} entries of {}, and there are {}", factor, axis, length), "by",
                          fmt::format("'{{{}: {}}}'", axis, length));
        }
    }
}

}  // namespace

StreamId add_aggregate(Graph& graph, StreamId input, Reduction reduction, std::vector<AxisFactor> factors) {
    const StreamInfo& info = graph.info(input);
    check_aggregate(info, reduction, factors);
    std::erase_if(factors, [](const AxisFactor& along) { return along.factor == 1; });
    // The step that shrinks the stream most goes first.
    std::ranges::stable_sort(factors, std::greater{}, [&](const AxisFactor& along) {
        const Count entries = along.factor == 0 ? info.axis(along.axis).length : along.factor;
        return info.is_row_axis(along.axis) ? std::min(entries, rows_worth_bytes / info.row_bytes()) : entries;
    });

    const auto rows =
        std::ranges::find_if(factors, [&](const AxisFactor& along) { return info.is_row_axis(along.axis); });
    if (rows != factors.end() && reduction == Reduction::sum && !graph.is_source(input) &&
        graph.producer(input)->outputs[0] == input) {
        if (const auto partial = graph.producer(input)->op->partial_sums(graph, rows->factor)) {
            input = partial->stream;
            rows->factor /= partial->rows_each;
            if (rows->factor == 1) factors.erase(rows);
        }
    }
    Reduced stream{input};
    for (const AxisFactor& along : factors)
        stream = add_axis_reduction(graph, stream, reduction, along, &along != &factors.back());
    return stream.values;
}

}  // namespace skymill
