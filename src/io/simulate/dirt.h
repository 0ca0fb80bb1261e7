#pragma once

#include <limits>
#include <span>

#include "io/simulate/simulation.h"

namespace skymill {

/// The interference of a simulation that is not made of pulses, and the faults of its receiver. Any rows can be made
/// from any thread.
class Dirt {
public:
    /// Stands for a sample that is to be stored as 0.
    static constexpr float dropped = -std::numeric_limits<float>::infinity();

    /// The simulation is a resolved one, and outlives this. `no_power` is where a stored 0 lies, in units of the noise.
    Dirt(const Simulation& simulation, float no_power);

    /// `values` is [row][beam][channel] for `rows`, in units of the noise and about a mean of 0.
    void add_to(Range rows, std::span<float> values) const;

private:
    struct Block;

    void add_narrowband(const Block& block, Count index) const;
    void add_transmitter(const Block& block, const Simulation::Transmitter& transmitter) const;
    void add_uneven(const Block& block, Count index) const;
    void add_mains(const Block& block, const Simulation::Mains& mains) const;
    void apply_gains(const Block& block) const;
    void drop_packets(const Block& block, Count index) const;
    Range rows_during(double start, double duration) const;

    const Simulation& simulation_;
    float no_power_;
    /// For each of the simulation's `uneven`, its strength in each channel.
    std::vector<std::vector<float>> strengths_;
};

}  // namespace skymill
