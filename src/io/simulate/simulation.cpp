#include "io/simulate/simulation.h"

#include <cmath>
#include <complex>
#include <cstring>
#include <numbers>

#include "core/error.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "io/export/filterbank_writer.h"
#include "io/keep/pending_file.h"
#include "io/simulate/dirt.h"
#include "io/simulate/gaussian.h"
#include "io/simulate/levels.h"
#include "io/simulate/pulse_train.h"

namespace skymill {
namespace {

/// What one thread makes at a time, and what is held between writes.
constexpr Count block_values = Count{1} << 17;
constexpr Count batch_values = Count{1} << 23;

/// A first-order autoregression for each beam, as it appears in one channel.
class RedNoise {
public:
    explicit RedNoise(const Simulation& simulation) : simulation_(simulation), levels_(simulation.beams) {
        constexpr double frequency_range = 100;
        const double knee = 2 * std::numbers::pi * simulation.red_noise * simulation.tsamp;
        memory_ = std::exp(-knee / frequency_range);
        kick_ = std::abs(1.0 - std::polar(memory_, knee)) / std::sqrt(static_cast<double>(simulation.channels));
    }

    /// [row][beam] for `rows`, which follow those of the last call; empty if there is no red noise.
    std::vector<float> next(Range rows) {
        if (simulation_.red_noise == 0) return {};
        std::vector<float> values(rows.count * simulation_.beams);
        for (Count row = rows.first; row < rows.end(); ++row) {
            const auto beams = std::span(values).subspan((row - rows.first) * simulation_.beams, simulation_.beams);
            fill_gaussian(beams, simulation_.seed, red_purpose, row);
            const double kick = row == 0 ? kick_ / std::sqrt(1 - memory_ * memory_) : kick_;
            for (Count beam = 0; beam < simulation_.beams; ++beam) {
                levels_[beam] = memory_ * levels_[beam] + kick * beams[beam];
                beams[beam] = static_cast<float>(levels_[beam]);
            }
        }
        return values;
    }

private:
    const Simulation& simulation_;
    std::vector<double> levels_;
    double memory_ = 0;
    double kick_ = 0;
};

/// Makes any rows of a resolved simulation, from any thread.
class Generator {
public:
    explicit Generator(const Simulation& simulation)
        : simulation_(simulation),
          row_size_(simulation.beams * simulation.channels),
          noisy_(simulation.noise != 0),
          mean_(static_cast<float>(simulation.mean.value_or(0))),
          scale_(static_cast<float>(noisy_ ? simulation.noise.value_or(1) : usual_levels(simulation.bits).noise)),
          dirt_(simulation, -mean_ / scale_) {
        for (const auto& pulsar : simulation.pulsars) trains_.emplace_back(simulation, pulsar, std::ssize(trains_));
        for (const auto& burst : simulation.bursts) trains_.emplace_back(simulation, burst);
        for (const auto& impulse : simulation.broadband) trains_.emplace_back(simulation, impulse);
    }

    /// `red` is empty, or the red noise of `rows`.
    void make(Range rows, std::span<const float> red, std::span<std::byte> into) const {
        std::vector<float> values(rows.count * row_size_);
        for (Count row = 0; row < rows.count && noisy_; ++row) {
            fill_gaussian(std::span(values).subspan(row * row_size_, row_size_), simulation_.seed, white_purpose,
                          rows.first + row);
        }
        for (Count i = 0; i < std::ssize(red); ++i) {
            for (float& value : std::span(values).subspan(i * simulation_.channels, simulation_.channels))
                value += red[i];
        }
        for (const PulseTrain& train : trains_) train.add_to(rows, values);
        dirt_.add_to(rows, values);
        store(values, into);
    }

private:
    void store(std::span<float> values, std::span<std::byte> into) const {
        const float mean = mean_;
        const float scale = scale_;
        const Count bits = simulation_.bits;
        if (bits == 32) {
            for (float& value : values) value = value == Dirt::dropped ? 0 : mean + scale * value;
            std::memcpy(into.data(), values.data(), into.size());
            return;
        }
        const auto highest = static_cast<float>((1 << bits) - 1);
        const auto code = [=](float value) {
            return static_cast<unsigned>(std::min(std::max(0.0F, mean + scale * value + 0.5F), highest));
        };
        if (bits == 8) {
            std::ranges::transform(values, into.begin(),
                                   [=](float value) { return static_cast<std::byte>(code(value)); });
            return;
        }
        std::uint32_t held = 0;
        Count held_bits = 0;
        auto next = into.begin();
        for (const float value : values) {
            held |= code(value) << held_bits;
            for (held_bits += bits; held_bits >= 8; held_bits -= 8, held >>= 8) *next++ = static_cast<std::byte>(held);
        }
    }

    const Simulation& simulation_;
    Count row_size_;
    bool noisy_;
    float mean_;
    float scale_;
    Dirt dirt_;
    std::vector<PulseTrain> trains_;
};

FilterbankHeader header_of(const Simulation& s) {
    return {.observation = {.source_name = s.source_name,
                            .start = Epoch(s.tstart),
                            .right_ascension_hours = s.right_ascension_hours,
                            .declination_degrees = s.declination_degrees},
            .tsamp = s.tsamp,
            .fch1 = s.fch1,
            .foff = s.foff,
            .rows = s.samples,
            .beams = s.beams,
            .channels = s.channels,
            .bits = s.bits};
}

/// Throws UsageError unless `path` names a format that can hold the simulation.
bool wants_hdf5(const std::string& path, const Simulation& simulation) {
    const bool hdf5 = lower_case(path).ends_with(".h5");
    if (!hdf5 && !lower_case(path).ends_with(".fil")) {
        fail<UsageError>("{}: the name must end in .h5 (filterbank HDF5) or .fil (SIGPROC)", path);
    }
    if (hdf5 && simulation.bits < 8) fail<UsageError>("{}: HDF5 holds 8, 16 or 32 bits; use .fil for fewer", path);
    if (!hdf5 && simulation.beams > 1) fail<UsageError>("{}: a SIGPROC file holds one beam; use .h5 for more", path);
    return hdf5;
}

void write_samples(const Simulation& s, const Generator& generator, FilterbankWriter& writer,
                   const std::stop_token& stop) {
    const Count row_size = s.beams * s.channels;
    const Count row_bytes = row_size * s.bits / 8;
    const Count block_rows = ceil_div(block_values, row_size);
    const Count batch_rows = std::min(round_up(ceil_div(batch_values, row_size), block_rows), s.samples);
    std::vector<std::byte> bytes(batch_rows * row_bytes);
    RedNoise red_noise(s);
    for (Count first = 0; first < s.samples; first += batch_rows) {
        if (stop.stop_requested()) fail("stopped before the recording was whole");
        const Range batch = overlap({first, batch_rows}, {0, s.samples});
        const std::vector<float> red = red_noise.next(batch);
        const Count red_per_row = std::ssize(red) / batch.count;
        parallel_for(ceil_div(batch.count, block_rows), [&](Count block) {
            const Range part = overlap({block * block_rows, block_rows}, {0, batch.count});
            generator.make({first + part.first, part.count},
                           std::span(red).subspan(part.first * red_per_row, part.count * red_per_row),
                           std::span(bytes).subspan(part.first * row_bytes, part.count * row_bytes));
        });
        writer.write({batch, {0, s.beams}, {0, s.channels}}, std::span(bytes).first(batch.count * row_bytes));
    }
    writer.finish();
}

}  // namespace

void simulate(const std::string& path, const Simulation& simulation, const std::stop_token& stop) {
    const Simulation whole = resolved(simulation);
    const auto open = wants_hdf5(path, whole) ? write_filterbank_hdf5 : write_sigproc;
    const Generator generator(whole);
    remove_abandoned_beside(path);
    // Whether an earlier file may go is for the caller to decide.
    PendingFile pending(path, {.noun = "a simulation"});
    write_samples(whole, generator, *open(pending.file(), header_of(whole)), stop);
    pending.publish();
}

}  // namespace skymill
