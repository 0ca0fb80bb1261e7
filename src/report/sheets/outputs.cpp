#include "report/sheets/outputs.h"

#include <cmath>

#include "report/sheets/arrays.h"
#include "report/sheets/bursts.h"
#include "report/sheets/mask.h"
#include "report/sheets/pulsars.h"
#include "report/sheets/tables.h"

namespace skymill::report {
namespace {

/// `sift` sets aside what peaks at DM 0 in a table with the columns of its candidates.
bool lists_sources(const std::string& group, const Table& table) {
    return lists_pulsars(table) && !group.ends_with("undispersed");
}

/// The beam that comes first in one topic, for its peak, comes first in all.
void share_precedence(std::vector<Sheet>& sheets, const std::string& leading_topic) {
    std::map<std::string, Count> precedences;
    for (const Sheet& sheet : sheets) {
        if (sheet.topic == leading_topic) precedences[sheet.choice] = sheet.precedence;
    }
    for (Sheet& sheet : sheets) {
        if (precedences.contains(sheet.choice)) sheet.precedence = precedences[sheet.choice];
    }
}

}  // namespace

Outputs::Outputs(const ResultReader& reader) : reader_(reader) {
    for (const auto& [group, is_table, datasets] : reader.outputs()) {
        if (is_table) {
            tables_.push_back({group, reader.outline(group)});
        } else if (!datasets.empty()) {
            streams_.push_back({{group, datasets[0], reader.stream_info(group, datasets[0])}, datasets});
        }
    }
    if (!tables_.empty()) observation_ = tables_[0].outline.observation;
    if (!streams_.empty()) observation_ = streams_[0].first.info.observation;

    using Named = const TableOutput&;
    events_ = find_table([](Named table) { return lists_bursts(table.outline) && table.outline.has("burst"); });
    bursts_ = find_table([&](Named table) { return lists_bursts(table.outline) && &table != events_; });
    cutouts_ = find_table([](Named table) { return holds_cutouts(table.outline); });
    folds_ = find_table([](Named table) { return holds_folds(table.outline); });
    flag_summary_ = find_table([](Named table) { return table.outline.attributes.contains("share_flagged"); });
    // Folding refines and may reorder the rows, so the table that goes with the folds is the one to list.
    const auto goes_with_folds = [&](const Table& table) {
        return folds_ == nullptr || folds_->outline.rows() == 0 ||
               cell_in(table, "period", 0) == cell_in(folds_->outline, "period", 0);
    };
    pulsars_ = find_table([&](Named table) {
        return &table != folds_ && lists_sources(table.group, table.outline) && goes_with_folds(table.outline);
    });
    if (pulsars_ == nullptr) pulsars_ = folds_;
}

const Outputs::TableOutput* Outputs::find_table(const std::function<bool(const TableOutput&)>& fits) const {
    const auto found = std::ranges::find_if(tables_, fits);
    return found == tables_.end() ? nullptr : &*found;
}

double Outputs::share_flagged() const {
    return flag_summary_ == nullptr ? plot::missing : number_in(flag_summary_->outline.attributes, "share_flagged");
}

std::vector<Candidate> Outputs::pulsars() const {
    std::vector<Candidate> found;
    for (Count row = 0; pulsars_ != nullptr && row < pulsars_->outline.rows(); ++row) {
        const bool folded = folds_ != nullptr && row < folds_->outline.rows();
        found.push_back(pulsar_in((folded ? folds_ : pulsars_)->outline, row));
    }
    return found;
}

std::vector<Candidate> Outputs::candidates() const {
    std::vector<Candidate> found;
    for (Count row = 0; bursts_ != nullptr && row < bursts_->outline.rows(); ++row)
        found.push_back(burst_in(bursts_->outline, row));
    std::ranges::copy(pulsars(), std::back_inserter(found));
    return found;
}

SpectralPeak Outputs::highest_peak(Count most_values) const {
    SpectralPeak highest;
    for (const StreamOutput& stream : streams_) {
        if (!is_spectrum(stream.first) || stream.first.size() > most_values) continue;
        for (const SpectralPeak& peak : highest_peaks(reader_, stream.first))
            highest = peak.height > highest.height ? peak : highest;
    }
    return highest;
}

void Outputs::add_searches(Contents& contents) const {
    const Table none;
    const Table& bursts = bursts_ == nullptr ? none : bursts_->outline;
    if (events_ != nullptr) {
        add_burst_overview(contents, bursts, events_->group, events_->outline.rows());
    } else if (bursts_ != nullptr) {
        add_burst_overview(contents, bursts, "", bursts.rows());
    }
    if (cutouts_ != nullptr) add_cutouts(contents, cutouts_->group, cutouts_->outline, bursts);
    add_pulsar_overview(contents, pulsars());
    if (folds_ != nullptr) add_folds(contents, folds_->group, folds_->outline);
}

void Outputs::add_stream(Contents& contents, const StreamOutput& stream, Count most_values) const {
    const Field& first = stream.first;
    if (is_mask(first)) return add_mask(contents, first, flag_summary_ == nullptr ? Table{} : flag_summary_->outline);
    if (is_spectrum(first)) {
        const std::vector<SpectralPeak> peaks =
            first.size() <= most_values ? highest_peaks(reader_, first) : std::vector<SpectralPeak>{};
        return add_spectrum(contents, first, peaks, folds_ == nullptr ? pulsars() : std::vector<Candidate>{});
    }
    std::vector<Field> fields{first};
    for (const std::string& name : std::span(stream.datasets).subspan(1)) {
        fields.push_back({first.group, name, reader_.stream_info(first.group, name)});
    }
    if (is_short_ranking(fields)) return add_ranking(contents, reader_, fields);
    add_arrays(contents, reader_, std::move(fields));
}

Contents Outputs::contents(Count most_values) const {
    Contents contents;
    add_searches(contents);
    for (const StreamOutput& stream : streams_) add_stream(contents, stream, most_values);
    const bool has_mask = std::ranges::any_of(streams_, is_mask, &StreamOutput::first);
    for (const TableOutput& table : tables_) {
        const bool shown =
            &table == bursts_ || &table == events_ || &table == cutouts_ || &table == pulsars_ || &table == folds_;
        if (shown || (&table == flag_summary_ && has_mask)) continue;
        if (lists_pulsars(table.outline)) {
            add_listing(contents, table.group, table.outline);
        } else if (&table == flag_summary_) {
            add_flag_shares(contents, table.group, table.outline);
        } else {
            add_table(contents, reader_, table.group, table.outline);
        }
    }
    if (const auto spectrum = std::ranges::find_if(streams_, is_spectrum, &StreamOutput::first);
        spectrum != streams_.end()) {
        share_precedence(contents.sheets, spectrum->first.group);
    }
    return contents;
}

}  // namespace skymill::report
