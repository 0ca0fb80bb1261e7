#pragma once

#include "stages/folding/refine.h"
#include "stages/operator.h"

namespace skymill {

/// What to fold at. The period is that at the middle of the recording.
struct Ephemeris {
    double period = 1;
    double dm = 0;
    double acceleration = 0;
    /// An index into the stream's `beam` axis.
    Count beam = 0;
};

/// How a stream of channels is divided for folding.
struct FoldLayout {
    FoldLayout(const StreamInfo& stream, Count phase_bins, Count most_subints, Count most_subbands);

    Axis time;
    Count bins;
    /// In rows.
    Count subint_length = 1;
    /// The channels from the lowest frequency up, and where in that list each sub-band starts and the last ends.
    std::vector<int> channels;
    std::vector<int> subband_starts;
    /// Of each of `channels`, in MHz.
    std::vector<double> frequencies;

    double duration() const { return time.step * static_cast<double>(time.length); }
    Count subints() const { return ceil_div(time.length, subint_length); }
    Count subbands() const { return std::ssize(subband_starts) - 1; }
    /// Of the `index`th of `channels` after the highest, in seconds.
    double delay(Count index, double dm, double dispersion_constant) const;
    /// The middle of each, in seconds and in MHz.
    Axis subint_axis() const;
    Axis subband_axis() const;
    FoldCube empty_cube(double period) const;
};

/// The device's side of `fold`: adds the rows of each call to one cube for each ephemeris, on the host.
class Folder {
public:
    Folder(const FoldLayout& layout, std::vector<Ephemeris> ephemerides, double dispersion_constant);

    static Count scratch_bytes(const FoldLayout& layout, Count ephemerides, Count rows);

    void start(Work& work);
    void process(Work& work);
    void finish();

    const std::vector<Ephemeris>& ephemerides() const { return ephemerides_; }
    /// Complete once the downloads are.
    std::vector<FoldCube>& cubes() { return cubes_; }

private:
    /// An ephemeris whose beam is in the tile.
    struct Active {
        Count index;
        /// In rows, of a channel behind its sub-band.
        Count longest_lag;
        Count first_delay;
    };

    /// `rows` are within one sub-integration.
    void fold_rows(Work& work, Range rows);
    void fold_one(Work& work, Range rows, const Active& active, const Slice& clocks, const Slice& totals);

    const FoldLayout& layout_;
    std::vector<Ephemeris> ephemerides_;
    double dispersion_constant_;
    std::vector<FoldCube> cubes_;
    std::vector<Active> active_;
    Buffer channels_;
    Buffer subband_starts_;
    Buffer delays_;
};

}  // namespace skymill
