#pragma once

#include <array>

#include "batch/job.h"

namespace skymill {

/// Where the time of a timed batch went. Its size does not grow with the batch.
class Profile {
public:
    /// Only jobs that are done count.
    void add(const Outcome& outcome);
    /// For each device: its stages and kernels, its transfers, and what set the pace.
    std::string text() const;

private:
    /// The first file compiles kernels and fills the pools, so it is kept apart from the further ones.
    struct Cost {
        std::string name;
        std::array<double, 2> seconds{};
        std::array<Count, 2> launches{};
        /// The traffic that is known to be its own, and the time that this took.
        std::array<Count, 2> bytes{};
        std::array<double, 2> seconds_for_bytes{};
        std::vector<Cost> parts;

        Cost& part(const std::string& part_name);
    };
    struct Lane {
        double busy = 0;
        Count bytes = 0;
    };
    struct OfDevice {
        std::string name;
        Count files = 0;
        /// Its parts are the stages, and theirs the kernels.
        Cost kernels;
        std::map<Timeline::Lane, Lane> lanes;
        double opening = 0;
        double closing = 0;
        double first_seconds = 0;
        double first_end = 0;
        double last_end = 0;

        void add_kernels(const std::vector<Timeline::Span>& spans);
        std::vector<std::string> row(const std::string& label, const Cost& cost) const;
        std::string kernel_table() const;
        std::string lane_table() const;
        std::string pace() const;
    };

    std::map<int, OfDevice> devices_;
};

}  // namespace skymill
