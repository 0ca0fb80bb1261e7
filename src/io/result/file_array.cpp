#include "io/result/file_array.h"

#include "core/error.h"

namespace skymill {
namespace {

/// Below this, a system call costs more than copying the bytes between two runs.
constexpr Count close_runs_bytes = 2048;
constexpr Count window_bytes = Count{1} << 20;

/// Writes rising runs of bytes; those that lie close together go in one read and one write of the span that holds them.
class RunWriter {
public:
    RunWriter(const File& file, std::span<const std::byte> values) : file_(file), values_(values) {}

    void add(Range run) {
        if (!runs_.empty() &&
            (run.end() - runs_.back().end() > close_runs_bytes || run.end() - runs_.front().first > window_bytes)) {
            flush();
        }
        runs_.push_back(run);
    }

    void flush() {
        if (runs_.size() == 1) file_.write_at(runs_[0].first, take(runs_[0].count));
        if (runs_.size() > 1) {
            const Range span = hull(runs_.front(), runs_.back());
            window_.assign(span.count, std::byte{});
            const Count on_disk = overlap(span, {0, file_.size()}).count;
            file_.read_at(span.first, std::span(window_).first(on_disk));
            for (const Range run : runs_) std::ranges::copy(take(run.count), &window_[run.first - span.first]);
            file_.write_at(span.first, window_);
        }
        runs_.clear();
    }

private:
    std::span<const std::byte> take(Count bytes) {
        const auto taken = values_.first(bytes);
        values_ = values_.subspan(bytes);
        return taken;
    }

    const File& file_;
    std::span<const std::byte> values_;
    std::vector<Range> runs_;
    std::vector<std::byte> window_;
};

}  // namespace

void FileArray::write(const File& file, const Box& box, std::span<const std::byte> values) const {
    check_box(shape, box, element_bytes, std::ssize(values), file.name());
    if (values.empty()) return;
    if (box.empty()) return file.write_at(offset, values);
    std::vector<Count> reached = shape;
    reached[0] = box[0].end();
    RunWriter writer(file, values);
    for_each_run(reached, box, [&](Count first, Count count) {
        writer.add({offset + first * element_bytes, count * element_bytes});
    });
    writer.flush();
}

void check_box(const std::vector<Count>& shape, const Box& box, Count element_bytes, Count bytes,
               std::string_view name) {
    if (box.size() != shape.size()) fail("{}: a block has {} axes, not {}", name, box.size(), shape.size());
    for (std::size_t i = 0; i < box.size(); ++i) {
        if (box[i].first < 0 || box[i].count < 0 || box[i].end() > shape[i]) {
            fail("{}: indices {} to {} lie outside axis {}, of length {}", name, box[i].first, box[i].end(), i,
                 shape[i]);
        }
    }
    if (bytes != box_size(box) * element_bytes) {
        fail("{}: a block of {} values has {} bytes, not {}", name, box_size(box), bytes,
             box_size(box) * element_bytes);
    }
}

}  // namespace skymill
