#include "scheduler/product_writer.h"

#include <cmath>

namespace skymill {
namespace {

constexpr double latency_bins_per_e_fold = 100;

Box box_of(const View& view, const Tile& tile) {
    Box box;
    for (const Axis& axis : view.info->axes) box.push_back({tile.first(axis.name), axis.length});
    if (view.info->streamed) box[0] = view.rows;
    return box;
}

}  // namespace

ProductWriter::ProductWriter(const Plan& plan, OutputSink& sink) {
    for (int index = 0; index < std::ssize(plan.wiring.products); ++index) {
        const Product& product = plan.wiring.products[index];
        if (const auto* stream = std::get_if<StreamId>(&product.id)) {
            sinks_[index] = &sink.add_stream(product.group, product.name, plan.graph().info(*stream));
        }
    }
}

void ProductWriter::write(Downloader& downloader, int product, const View& view, const Tile& tile, double arrival) {
    const Count element = element_bytes(view.info->element);
    const std::vector<Box> pieces = split_box(box_of(view, tile), downloader.piece_bytes() / element);
    Count offset = view.data.offset;
    for (const Box& piece : pieces) {
        const bool last = &piece == &pieces.back();
        downloader.fetch(view.data.buffer, {offset * element, box_size(piece) * element},
                         [this, sink = sinks_.at(product), piece, last, arrival](std::span<const std::byte> values) {
                             sink->write(piece, values);
                             if (last) note_latency(now() - arrival);
                         });
        offset += box_size(piece);
    }
}

void ProductWriter::note_latency(double seconds) {
    worst_latency_ = std::max(worst_latency_, seconds);
    ++latencies_[std::lround(std::floor(std::log(std::max(seconds, 1e-9)) * latency_bins_per_e_fold))];
}

std::optional<RunReport::Latency> ProductWriter::latency() const {
    Count above = 0;
    for (const auto& [bin, count] : latencies_) above += count;
    Count below = 0;
    for (const auto& [bin, count] : latencies_) {
        below += count;
        if (2 * below >= above) return {{std::exp(static_cast<double>(bin) / latency_bins_per_e_fold), worst_latency_}};
    }
    return std::nullopt;
}

}  // namespace skymill
