#include "core/box.h"

#include <algorithm>

namespace skymill {

Count box_size(const Box& box) {
    Count size = 1;
    for (const Range& range : box) size *= range.count;
    return size;
}

Box shared_box(Box box, const Box& other) {
    std::ranges::transform(box, other, box.begin(), overlap);
    return box;
}

std::vector<Box> boxes_without(const std::vector<Box>& boxes, const Box& hole) {
    std::vector<Box> left;
    for (Box rest : boxes) {
        if (std::ranges::any_of(shared_box(rest, hole), &Range::empty)) {
            left.push_back(rest);
            continue;
        }
        for (std::size_t i = 0; i < rest.size(); ++i) {
            for (const Range side : {between(rest[i].first, hole[i].first), between(hole[i].end(), rest[i].end())}) {
                if (!side.empty()) left.emplace_back(rest)[i] = side;
            }
            rest[i] = overlap(rest[i], hole[i]);
        }
    }
    return left;
}

void for_each_run(const std::vector<Count>& shape, const Box& box, const std::function<void(Count, Count)>& visit) {
    const Count size = box_size(box);
    if (size == 0) return;
    if (box.empty()) return visit(0, 1);

    // The axes after `partial` are taken whole, so they join its range in one run.
    std::size_t partial = box.size() - 1;
    Count whole = 1;
    for (; partial > 0 && box[partial].count == shape[partial]; --partial) whole *= shape[partial];
    const Count run = whole * box[partial].count;

    for (Count number = 0; number < size / run; ++number) {
        Count offset = box[partial].first * whole;
        Count stride = whole;
        Count rest = number;
        for (std::size_t axis = partial; axis-- > 0; rest /= box[axis].count) {
            stride *= shape[axis + 1];
            offset += (box[axis].first + rest % box[axis].count) * stride;
        }
        visit(offset, run);
    }
}

std::vector<Box> split_box(const Box& box, Count most) {
    const Count size = box_size(box);
    if (size == 0) return {};
    if (size <= most) return {box};
    const auto axis = std::ranges::find_if(box, [](Range range) { return range.count > 1; }) - box.begin();
    const Count step = std::max<Count>(most / (size / box[axis].count), 1);
    std::vector<Box> pieces;
    for (Count first = box[axis].first; first < box[axis].end(); first += step) {
        Box slab = box;
        slab[axis] = overlap({first, step}, box[axis]);
        for (Box& piece : split_box(slab, most)) pieces.push_back(std::move(piece));
    }
    return pieces;
}

}  // namespace skymill
