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

Count table_bytes(const Table& table) {
    Count bytes = table.rows() * std::ssize(table.columns) * Count{sizeof(double)};
    for (const Array& array : table.arrays) bytes += std::ssize(array.values) * Count{sizeof(float)};
    return bytes;
}

}  // namespace

ProductWriter::ProductWriter(const Plan& plan, OutputSink& sink, RowsListener on_rows)
    : plan_(plan), sink_(sink), on_rows_(std::move(on_rows)) {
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

void ProductWriter::announce(Downloader& downloader, TableId id, Table rows) {
    std::vector<std::string> groups;
    for (const Product& product : plan_.wiring.products) {
        const auto* table = std::get_if<TableId>(&product.id);
        if (table != nullptr && *table == id) groups.push_back(product.group);
    }
    const Count bytes = table_bytes(rows);
    if (groups.empty() || bytes == 0) return;
    const Graph::Node& maker = plan_.graph().nodes()[plan_.graph().producer_index(id)];
    const auto index = std::ranges::find(maker.tables, id) - maker.tables.begin();
    rows.conform_to(maker.contract.table_outputs[index], fmt::format("stage '{}'", maker.stage));
    downloader.post(bytes, [this, groups = std::move(groups), rows = std::move(rows)] {
        for (const std::string& group : groups) {
            sink_.add_rows(group, rows);
            if (on_rows_) on_rows_(group, rows);
        }
    });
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
