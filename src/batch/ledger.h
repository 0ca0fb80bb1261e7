#pragma once

#include "batch/batch.h"
#include "batch/run_log.h"

namespace skymill {

/// Takes what the workers of a batch report, from any thread, and passes it to the log and the observer in turn.
class Ledger {
public:
    /// Opens the log, and enters the jobs that are already finished.
    Ledger(const std::vector<Job>& jobs, const BatchOptions& options, const std::string& pipeline_name,
           BatchObserver& observer);

    void note_progress(const Job& job, double share, Count bytes_read);
    void note_rows(const Job& job, const std::string& group, const Table& rows);
    void note_outcome(const Outcome& outcome);
    void warn(const std::string& text);
    void show_progress();
    Tally tally() const;

private:
    struct Running {
        double share = 0;
        Count bytes_read = 0;
    };

    void enter(const Outcome& outcome);
    void flush_log();

    BatchObserver& observer_;
    std::optional<RunLog> log_;
    bool log_has_failed_ = false;
    Tally tally_;
    /// For the log, the observer and the tally. A slow terminal or disk must not hold up `note_progress`.
    mutable std::mutex report_mutex_;

    double start_ = now();
    bool has_pipe_ = false;
    double total_weight_ = 0;
    double ended_weight_ = 0;
    /// Counts only the jobs that have ended.
    Progress ended_;
    std::map<const Job*, Running> running_;
    std::mutex progress_mutex_;
};

}  // namespace skymill
