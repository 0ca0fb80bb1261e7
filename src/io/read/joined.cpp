#include "io/read/joined.h"

#include <cmath>
#include <deque>
#include <mutex>

#include "core/error.h"
#include "io/read/format.h"
#include "io/read/header.h"
#include "io/read/samples.h"
#include "io/read/scratch.h"
#include "io/read/spans.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

/// An archive may have more files than a process may hold open.
constexpr std::size_t most_open = 8;
/// What two MJDs in double precision can resolve, in seconds.
constexpr double clock_resolution = 1.5e-6;

struct Part {
    std::string path;
    std::optional<Epoch> start;
    Count rows = 0;
    std::vector<std::string> files;
    bool as_declared = true;
};

bool same_channels(const Axis& a, const Axis& b, double width) {
    const auto close = [&](Count index) { return std::abs(a.at(index) - b.at(index)) <= std::abs(width) / 100; };
    if (a.unit != b.unit || !close(0) || !close(a.length - 1)) return false;
    for (Count index = 0; index < std::ssize(a.values) || index < std::ssize(b.values); ++index) {
        if (!close(index)) return false;
    }
    return true;
}

bool same_storage(const SampleFormat& a, const SampleFormat& b) {
    return a.type == b.type && a.levels == b.levels;
}

/// In what the two differ, or nothing.
std::string_view difference(const RecordingInfo& a, const RecordingInfo& b) {
    const Axis& time = a.axes[time_axis];
    if (a.format != b.format) return "format";
    // Each PSRFITS file has its own scales, and so its own type, for values that mean the same.
    if (a.samples.complex != b.samples.complex || (!same_storage(a.samples, b.samples) && a.format != "PSRFITS")) {
        return "sample type";
    }
    for (const RecordingAxis axis : {beam_axis, pol_axis, channel_axis}) {
        if (a.axes[axis].length != b.axes[axis].length) return "number of beams, polarisations or channels";
    }
    if (time.unit != b.axes[time_axis].unit || std::abs(time.step - b.axes[time_axis].step) > time.step * 1e-9) {
        return "sampling time";
    }
    if (!same_channels(a.axes[channel_axis], b.axes[channel_axis], a.observation.channel_width)) return "band";
    const Observation& one = a.observation;
    const Observation& other = b.observation;
    if (one.polarisations != other.polarisations) return "polarisations";
    if (one.source_name != other.source_name) return "source";
    if (one.dedispersed_at != other.dedispersed_at) return "dispersion measure";
    if (one.coherent_dm != other.coherent_dm) return "DM of coherent dedispersion";
    if (one.barycentric != other.barycentric || one.start.has_value() != other.start.has_value()) {
        return "kind of start time";
    }
    return {};
}

class JoinedReader : public FormatReader {
public:
    JoinedReader(const std::vector<std::string>& paths, InputOptions options) : options_(std::move(options)) {
        const std::optional<double> given_start = parse_input_options(options_).tstart;
        options_.erase("tstart");
        survey(paths);
        std::ranges::stable_sort(parts_, {}, &Part::start);
        place_parts();
        info_.axes[time_axis].length = spans_.back().end();
        if (given_start) info_.observation.start = Epoch(*given_start);
        info_.files.clear();
        for (const Part& part : parts_) info_.files.insert(info_.files.end(), part.files.begin(), part.files.end());
        info_.parts.clear();
        for (std::size_t i = 0; i < parts_.size(); ++i) {
            info_.parts.push_back({parts_[i].path, spans_[i], parts_[i].as_declared});
        }
    }

    Delivery read(const Box& box, std::span<std::byte> into) override {
        Delivery delivery{box[time_axis].count};
        const std::vector<Box> gaps = visit_spans(spans_, box, [&](std::size_t index, Box part) {
            const Count position =
                (part[time_axis].first - box[time_axis].first) * box_size(box) / box[time_axis].count;
            part[time_axis].first -= spans_[index].first;
            Delivery got = read_part(*reader_of(index), part, position, into);
            for (Box& missing : got.missing) {
                missing[time_axis].first += spans_[index].first;
                delivery.missing.push_back(std::move(missing));
            }
            for (const std::string& warning : got.warnings)
                delivery.warnings.push_back(parts_[index].path + ": " + warning);
        });
        delivery.missing.insert(delivery.missing.end(), gaps.begin(), gaps.end());
        return delivery;
    }

private:
    /// Takes the description of the earliest file, and checks the others against it.
    void survey(const std::vector<std::string>& paths) {
        std::vector<std::string> warnings;
        bool mixed = false;
        for (const std::string& path : paths) {
            const auto reader = open_recording(path, options_);
            const RecordingInfo& info = reader->info();
            if (info.rows() == unknown_length) fail("{}: a pipe cannot be joined to other files", path);
            if (const auto what = parts_.empty() ? "" : difference(info_, info); !what.empty()) {
                fail("{}: it cannot be joined to {}: they differ in {}", path, info_.files[0], what);
            }
            mixed = mixed || (!parts_.empty() && !same_storage(info_.samples, info.samples));
            if (parts_.empty() || info.observation.start < info_.observation.start) info_ = info;
            parts_.push_back({path, info.observation.start, info.rows(), info.files, info.parts[0].as_declared});
            for (const std::string& warning : info.warnings) warnings.push_back(fmt::format("{}: {}", path, warning));
        }
        if (mixed) info_.samples = {SampleType::float32};
        info_.warnings = std::move(warnings);
    }

    void place_parts() {
        const bool timed = parts_[0].start && !info_.axes[time_axis].unit.empty();
        if (!timed) info_.warnings.emplace_back("the files do not state their times, so they are joined with no gaps");
        Count stored = 0;
        for (const Part& part : parts_) stored += part.rows;
        for (std::size_t index = 0; index < parts_.size(); ++index) {
            const Count end = spans_.empty() ? 0 : spans_.back().end();
            const Count first = timed && index > 0 ? first_row(index, stored) : end;
            if (first < end) spans_.back().count -= end - first;
            spans_.push_back({first, parts_[index].rows});
        }
    }

    /// Where the part's start time puts it, with a warning for a gap or for rounding.
    Count first_row(std::size_t index, Count stored) {
        const std::string& path = parts_[index].path;
        const std::string& previous = parts_[index - 1].path;
        const double step = info_.axes[time_axis].step;
        const Epoch unknown(0);
        const double exact =
            parts_[index].start.value_or(unknown).seconds_since(parts_[0].start.value_or(unknown)) / step;
        check_gaps(path, exact, stored);
        // A GUPPI file repeats the last samples of the one before.
        const double repeated = Header(info_.header, path).number("OVERLAP").value_or(0);
        const Count seamless =
            spans_.back().end() - static_cast<Count>(std::clamp<double>(repeated, 0, spans_.back().count));
        const double gap = exact - static_cast<double>(seamless);
        if (std::abs(gap) <= std::max(clock_resolution / step, 0.01)) return seamless;

        const Count first = std::llround(exact);
        if (first < seamless) {
            fail("{}: it starts {:.1f} samples before {} ends; files that overlap cannot be joined", path, -gap,
                 previous);
        }
        info_.warnings.push_back(fmt::format("{} starts {:.2f} samples after {} ends: rounded to {}, which are missing",
                                             path, gap, previous, first - seamless));
        return first;
    }

    std::shared_ptr<Reader> reader_of(std::size_t index) {
        const std::lock_guard lock(mutex_);
        for (const auto& [held, reader] : open_) {
            if (held == index) return reader;
        }
        std::shared_ptr<Reader> reader = open_recording(parts_[index].path, options_);
        const RecordingInfo& now = reader->info();
        if (now.rows() != parts_[index].rows || now.row_size() != info_.row_size() || now.format != info_.format ||
            now.samples.complex != info_.samples.complex ||
            (!same_storage(now.samples, info_.samples) && info_.samples.type != SampleType::float32)) {
            fail("{}: it changed while being read", parts_[index].path);
        }
        if (open_.size() == most_open) open_.pop_front();
        open_.emplace_back(index, reader);
        return reader;
    }

    /// Reads `part` to sample `position` of `into`.
    Delivery read_part(Reader& reader, const Box& part, Count position, std::span<std::byte> into) const {
        const SampleFormat& stored = reader.info().samples;
        const Count bits = info_.samples.bits();
        const Count size = box_size(part);
        const bool same = same_storage(stored, info_.samples);
        if (same && position * bits % 8 == 0)
            return reader.read(part, into.subspan(position * bits / 8, stored.bytes(size)));
        const Scratch packed(stored.bytes(size));
        Delivery delivery = reader.read(part, packed.bytes());
        if (same) {
            Transfer{bits, 0, position, {{size, 1, 1}}}.copy(packed.data(), into.data());
        } else {
            unpack_samples(stored, packed.data(), 0, std::span(reinterpret_cast<float*>(into.data()) + position, size));
        }
        return delivery;
    }

    InputOptions options_;
    std::vector<Part> parts_;
    std::vector<Range> spans_;
    std::mutex mutex_;
    std::deque<std::pair<std::size_t, std::shared_ptr<Reader>>> open_;
};

}  // namespace

std::unique_ptr<Reader> open_joined(const std::vector<std::string>& paths, const InputOptions& options) {
    if (paths.empty()) fail<UsageError>("there are no files to join");
    if (paths.size() == 1) return open_recording(paths[0], options);
    return std::make_unique<JoinedReader>(paths, options);
}

}  // namespace skymill
