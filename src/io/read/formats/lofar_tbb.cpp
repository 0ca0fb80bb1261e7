#include <cmath>

#include "core/error.h"
#include "io/read/formats/lofar.h"
#include "io/read/hdf5/dataset.h"
#include "io/read/limits.h"
#include "io/read/scratch.h"
#include "io/read/spans.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

struct Dipole {
    std::string path;
    std::unique_ptr<Dataset> dataset;
    Attributes attributes;
    /// When it starts, in samples after the first dipole's start.
    double delay = 0;
    /// Where its samples lie on the time axis.
    Range rows;
    /// In its own samples.
    std::vector<Range> flagged;
};

Dipole open_dipole(const Hdf5Input& input, const std::string& path) {
    Dipole dipole{path, std::make_unique<Dataset>(input, path), input.attributes(path)};
    if (dipole.dataset->shape().size() != 1) fail("{}: {} is not one series of samples", input.name(), path);
    dipole.rows.count = dipole.dataset->shape()[0];
    dipole.dataset->check_claim(dipole.dataset->samples().bytes(dipole.rows.count), limits::free_unstored_bytes);
    const std::vector<double> edges = input.numbers(path, "FLAG_OFFSETS");
    const auto sample = [](double edge) {
        return static_cast<Count>(edge > 0 ? std::min<double>(edge, limits::samples) : 0);
    };
    for (std::size_t at = 0; at + 1 < edges.size(); at += 2)
        dipole.flagged.push_back(between(sample(edges[at]), sample(edges[at + 1])));
    return dipole;
}

class TbbReader : public FormatReader {
public:
    TbbReader(const Hdf5Input& input, const InputSettings& settings) : name_(input.name()) {
        for (const std::string& station : input.members("/", "STATION_")) {
            for (const std::string& path : input.members(station, "DIPOLE_"))
                dipoles_.push_back(open_dipole(input, path));
        }
        if (dipoles_.empty()) fail("{}: this LOFAR file holds no DIPOLE dataset", name_);
        info_.format = "LOFAR TBB";
        info_.samples = dipoles_[0].dataset->samples();
        info_.header = dipoles_[0].attributes;
        info_.header.merge(input.attributes("/"));
        set_shape(info_, name_, 0, std::ssize(dipoles_), 1, 1);
        const Header header(info_.header, name_);
        const double rate = lofar_quantity(header, "SAMPLE_FREQUENCY", "MHz");
        if (!(rate > 0)) fail("{}: {} has no SAMPLE_FREQUENCY", name_, dipoles_[0].path);
        for (Dipole& dipole : dipoles_) add(dipole, header, rate);
        describe(header, rate, settings.align ? align() : leave_unaligned());
    }

    Delivery read(const Box& box, std::span<std::byte> into) override {
        Delivery delivery{box[time_axis].count};
        for (Count beam = box[beam_axis].first; beam < box[beam_axis].end(); ++beam) {
            const Dipole& dipole = dipoles_[beam];
            Box lane = box;
            lane[beam_axis] = {beam, 1};
            const auto read_rows = [&](std::size_t /*span*/, const Box& part) {
                const Range own{part[time_axis].first - dipole.rows.first, part[time_axis].count};
                const Scratch series(info_.samples.bytes(own.count));
                std::vector<Range> bad = dipole.flagged;
                for (const Box& unwritten : dipole.dataset->read({own}, {1}, series.data()))
                    bad.push_back(unwritten[0]);
                plan_transfer(info_.samples.bits(), part, part, {1, 0, 0, 0}, box, dense_strides(box_shape(box)))
                    .copy(series.data(), into.data());
                for (const Range range : bad) {
                    const Range rows = overlap({range.first + dipole.rows.first, range.count}, part[time_axis]);
                    if (!rows.empty()) delivery.missing.emplace_back(part)[time_axis] = rows;
                }
            };
            for (Box& gap : visit_spans({dipole.rows}, lane, read_rows)) delivery.missing.push_back(std::move(gap));
        }
        return delivery;
    }

private:
    void add(Dipole& dipole, const Header& first, double rate) {
        const Header header(dipole.attributes, name_);
        const SampleFormat& samples = dipole.dataset->samples();
        if (samples.type != info_.samples.type || samples.complex ||
            lofar_quantity(header, "SAMPLE_FREQUENCY", "MHz") != rate ||
            header.number("NYQUIST_ZONE") != first.number("NYQUIST_ZONE")) {
            fail(
                "{}: {} differs from the first dipole in sample type, rate or NYQUIST_ZONE; read it alone with "
                "input.dataset",
                name_, dipole.path);
        }
        const auto later = [&](const char* key) {
            return header.number(key).value_or(0) - first.number(key).value_or(0);
        };
        dipole.delay = later("TIME") * rate + later("SAMPLE_NUMBER");
        info_.axes[beam_axis].labels.push_back(dipole.path.substr(dipole.path.rfind('/') + 1));
        info_.files.insert(info_.files.end(), dipole.dataset->files().begin(), dipole.dataset->files().end());
        if (dipole.rows.count < dipole.dataset->declared_length()) {
            info_.warnings.push_back(
                fmt::format("the external file of {} holds {} of the {} samples declared; only those are read",
                            dipole.path, dipole.rows.count, dipole.dataset->declared_length()));
        }
    }

    /// Each of these returns the delay of row 0.
    double align() {
        const double earliest = std::ranges::min_element(dipoles_, {}, &Dipole::delay)->delay;
        for (Dipole& dipole : dipoles_) {
            if (!(dipole.delay - earliest <= longest_span(dipole.rows.count))) {
                fail(
                    "{}: {} starts {:.0f} samples after the first dipole, too late to share its time axis; "
                    "input.align=false reads each from its own start",
                    name_, dipole.path, dipole.delay - earliest);
            }
            dipole.rows.first = std::llround(dipole.delay - earliest);
        }
        return earliest;
    }

    double leave_unaligned() {
        const auto [earliest, latest] = std::ranges::minmax_element(dipoles_, {}, &Dipole::delay);
        if (latest->delay > earliest->delay) {
            info_.warnings.push_back(
                fmt::format("the dipoles start up to {:.0f} samples apart, and each is read from its own start, "
                            "as input.align=false asks",
                            latest->delay - earliest->delay));
        }
        return 0;
    }

    void describe(const Header& header, double rate, double delay) {
        Count& rows = info_.axes[time_axis].length;
        for (const Dipole& dipole : dipoles_) rows = std::max(rows, dipole.rows.end());
        set_sampling(info_, 1 / rate);
        // Each Nyquist zone is half the sample rate wide, and every second one is reversed.
        const Count zone = std::max<Count>(header.count("NYQUIST_ZONE", 1), 1);
        const double width = rate / 2e6;
        set_channels(info_, width * (static_cast<double>(zone) - 0.5), zone % 2 == 0 ? -width : width);
        Observation& observation = info_.observation;
        observation.telescope = "LOFAR";
        observation.source_name = header.text("TARGETS");
        observation.polarisations = Polarisations::voltages;
        if (const auto unix_time = header.number("TIME")) {
            const Epoch unix_epoch(40587);
            observation.start =
                unix_epoch.after(*unix_time).after((header.number("SAMPLE_NUMBER").value_or(0) + delay) / rate);
        }
    }

    std::string name_;
    std::vector<Dipole> dipoles_;
};

}  // namespace

Opened open_lofar_tbb(const Hdf5Input& input, const InputSettings& settings) {
    return std::make_unique<TbbReader>(input, settings);
}

}  // namespace skymill
