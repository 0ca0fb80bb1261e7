#pragma once

#include "report/sheets/sheet.h"
#include "report/sheets/spectrum.h"

namespace skymill::report {

/// The outputs of a result, told apart by what they hold.
class Outputs {
public:
    /// Reads the columns of the tables and the shape of one array of each stream. `reader` must outlive it.
    explicit Outputs(const ResultReader& reader);
    Outputs(const Outputs&) = delete;
    Outputs& operator=(const Outputs&) = delete;

    const Observation& observation() const { return observation_; }
    /// NaN if nothing was flagged for interference.
    double share_flagged() const;
    bool was_searched() const { return bursts_ != nullptr || pulsars_ != nullptr; }
    /// Bursts, then pulsars, each in the order of its table.
    std::vector<Candidate> candidates() const;
    /// The highest peak of any spectrum of up to `most_values`.
    SpectralPeak highest_peak(Count most_values) const;

    /// Spectra of more than `most_values` are not read to find which beam to show first.
    Contents contents(Count most_values) const;

private:
    struct TableOutput {
        std::string group;
        Table outline;
    };
    struct StreamOutput {
        Field first;
        std::vector<std::string> datasets;
    };

    const TableOutput* find_table(const std::function<bool(const TableOutput&)>& fits) const;
    std::vector<Candidate> pulsars() const;
    void add_searches(Contents& contents) const;
    void add_stream(Contents& contents, const StreamOutput& stream, Count most_values) const;

    const ResultReader& reader_;
    std::vector<TableOutput> tables_;
    std::vector<StreamOutput> streams_;
    Observation observation_;
    /// Into `tables_`, or null.
    const TableOutput* bursts_ = nullptr;
    const TableOutput* events_ = nullptr;
    const TableOutput* cutouts_ = nullptr;
    const TableOutput* pulsars_ = nullptr;
    const TableOutput* folds_ = nullptr;
    const TableOutput* flag_summary_ = nullptr;
};

}  // namespace skymill::report
