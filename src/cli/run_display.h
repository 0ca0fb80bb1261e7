#pragma once

#include "cli/progress_line.h"

namespace skymill {

/// All that `skymill run` says, from the listing to the summary.
class RunDisplay : public BatchObserver {
public:
    /// Says what there is to do.
    RunDisplay(const Listing& listing, const BatchOptions& options);

    void on_devices(const std::vector<DeviceInfo>& devices) override;
    void on_progress(const Progress& progress) override;
    void on_rows(const Job& job, const std::string& group, const Table& rows) override;
    void on_outcome(const Outcome& outcome) override;
    void on_warning(const std::string& text) override;

    /// Text of whole lines.
    void print(std::string_view lines);
    void show_findings();
    void show_summary(const Tally& tally);

private:
    void note_done(const Outcome& outcome);
    void note_failure(const Outcome& outcome);
    bool is_few() const;
    std::string speed() const;
    std::string samples() const;

    const Listing& listing_;
    const BatchOptions& options_;
    ProgressLine progress_;
    /// With a few jobs only: their results.
    std::vector<std::string> results_;
    std::string last_cause_;

    // Of the jobs that are done.
    std::map<int, std::string> devices_;
    std::optional<Outcome::Interval> working_;
    Count bytes_ = 0;
    double observed_seconds_ = 0;
    RunReport totals_;
};

}  // namespace skymill
