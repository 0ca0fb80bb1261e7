#include "batch/ledger.h"

#include <utility>

namespace skymill {
namespace {

constexpr Count skips_between_flushes = 1000;

double weight_of(const Job& job) {
    return static_cast<double>(job.bytes() + 1);
}

}  // namespace

Ledger::Ledger(const std::vector<Job>& jobs, const BatchOptions& options, const std::string& pipeline_name,
               BatchObserver& observer)
    : observer_(observer), tally_{.left = std::ssize(jobs)} {
    try {
        log_.emplace(options, pipeline_name);
    } catch (const Error& error) {
        if (!std::ranges::all_of(jobs, &Job::finished)) throw;
        observer_.on_warning(error.what());
    }
    for (const Job& job : jobs) {
        if (job.finished) {
            enter({.job = &job, .kind = Outcome::Kind::skipped});
            if (tally_.skipped % skips_between_flushes == 0) flush_log();
        } else {
            ++ended_.jobs;
            total_weight_ += weight_of(job);
            has_pipe_ |= job.is_pipe();
        }
    }
    flush_log();
    start_ = now();
}

void Ledger::note_progress(const Job& job, double share, Count bytes_read) {
    const std::scoped_lock lock(progress_mutex_);
    running_[&job] = {share, bytes_read};
}

void Ledger::note_rows(const Job& job, const std::string& group, const Table& rows) {
    const std::scoped_lock lock(report_mutex_);
    observer_.on_rows(job, group, rows);
}

void Ledger::note_outcome(const Outcome& outcome) {
    {
        const std::scoped_lock lock(progress_mutex_);
        running_.erase(outcome.job);
        ++ended_.jobs_ended;
        ended_.bytes_read += outcome.bytes_read;
        // A job that took no time says nothing about the time left.
        outcome.kind == Outcome::Kind::done ? ended_weight_ += weight_of(*outcome.job)
                                            : total_weight_ -= weight_of(*outcome.job);
    }
    const std::scoped_lock lock(report_mutex_);
    enter(outcome);
    flush_log();
}

void Ledger::enter(const Outcome& outcome) {
    if (outcome.kind == Outcome::Kind::done) ++tally_.done;
    if (outcome.kind == Outcome::Kind::skipped) ++tally_.skipped;
    if (outcome.kind == Outcome::Kind::failed) ++tally_.failed;
    if (outcome.kind != Outcome::Kind::interrupted) --tally_.left;
    if (outcome.pipeline_fault) ++tally_.pipeline_faults;
    if (log_) log_->add(outcome);
    observer_.on_outcome(outcome);
}

void Ledger::flush_log() {
    try {
        if (log_) log_->flush();
    } catch (const Error& error) {
        if (!std::exchange(log_has_failed_, true))
            observer_.on_warning(fmt::format("the log is incomplete: {}", error.what()));
    }
}

void Ledger::warn(const std::string& text) {
    const std::scoped_lock lock(report_mutex_);
    observer_.on_warning(text);
}

void Ledger::show_progress() {
    std::unique_lock counting(progress_mutex_);
    Progress progress = ended_;
    double weight = ended_weight_;
    for (const auto& [job, state] : running_) {
        weight += state.share * weight_of(*job);
        progress.bytes_read += state.bytes_read;
    }
    if (!has_pipe_) progress.share = total_weight_ > 0 ? std::min(weight / total_weight_, 1.0) : 1;
    progress.seconds = now() - start_;
    counting.unlock();

    const std::scoped_lock lock(report_mutex_);
    observer_.on_progress(progress);
}

Tally Ledger::tally() const {
    const std::scoped_lock lock(report_mutex_);
    return tally_;
}

}  // namespace skymill
