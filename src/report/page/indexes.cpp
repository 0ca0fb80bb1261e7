#include "report/page/indexes.h"

#include <fmt/format.h>

#include <cmath>

#include "report/page/html.h"
#include "report/plot/words.h"
#include "report/sheets/observation_text.h"

namespace skymill::report {
namespace {

using plot::fixed;

Cell number_cell(double value, const std::string& text) {
    return {std::isnan(value) ? "" : text, value};
}

std::string section_anchor(const Entry& entry) {
    return entry.has_section ? entry.anchor : "";
}

std::string figure_anchor(const Entry& entry, const Candidate& candidate) {
    const auto found = entry.candidate_anchors.find(candidate.key);
    return found == entry.candidate_anchors.end() ? "" : found->second;
}

Cell best_cell(const Entry& entry) {
    if (entry.best) {
        const std::string own = figure_anchor(entry, *entry.best);
        return {entry.best->description(), entry.best->interference ? 0 : entry.best->strength(),
                own.empty() ? section_anchor(entry) : own, "finding"};
    }
    if (entry.peak.height == 0) return {entry.candidate_count ? "none" : ""};
    return {fmt::format("peak at {}, {} σ high", entry.peak.description, fixed(entry.peak.height, 0)),
            entry.peak.height, section_anchor(entry), "finding"};
}

Cell outcome_cell(const Entry& entry) {
    if (!entry.is_read()) return {.text = entry.input.outcome, .anchor = "failures", .style = "bad"};
    if (!entry.faults.empty()) return {.text = "damaged", .anchor = section_anchor(entry), .style = "bad"};
    return {.text = entry.warnings.empty() ? "done" : "done, warned",
            .style = entry.warnings.empty() ? "good" : "warned"};
}

/// Entries that were read come first, and the others take up to half of the rows.
std::span<const Entry> listed_failures(const Digest& digest, Count most_rows) {
    const Count read = std::ranges::count_if(digest.entries, &Entry::is_read);
    return std::span(digest.entries)
        .subspan(read, std::min(std::ssize(digest.entries) - read, std::max(most_rows / 2, most_rows - read)));
}

std::vector<Cell> recording_row(const Entry& entry) {
    const double mjd = entry.observation.mjd_at(0).value_or(plot::missing);
    const double candidates = entry.candidate_count ? static_cast<double>(*entry.candidate_count) : plot::missing;
    return {{.text = entry.name, .anchor = section_anchor(entry), .style = "name"},
            outcome_cell(entry),
            {entry.pipeline},
            {.text = entry.observation.source_name, .style = "source"},
            {date_text(mjd), mjd},
            number_cell(entry.share_flagged, plot::percent(entry.share_flagged)),
            number_cell(candidates, fixed(candidates, 0)),
            best_cell(entry)};
}

}  // namespace

std::string failures_html(const Digest& digest, Count most_rows) {
    std::vector<std::vector<Cell>> rows;
    for (const Entry& entry : listed_failures(digest, most_rows)) {
        rows.push_back({{.text = entry.name, .style = "name"},
                        {.text = entry.input.outcome, .style = "bad"},
                        {.text = entry.input.reason, .style = "prose"}});
    }
    return table_html({{"File"}, {"Outcome"}, {"Reason"}}, rows);
}

std::string recordings_html(const Digest& digest, Count most_rows) {
    const std::span<const Entry> failures = listed_failures(digest, most_rows);
    std::vector<std::vector<Cell>> rows;
    for (const Entry& entry : digest.entries) {
        if (entry.is_read() && std::ssize(rows) + std::ssize(failures) < most_rows)
            rows.push_back(recording_row(entry));
    }
    for (const Entry& entry : failures) rows.push_back(recording_row(entry));
    return table_html({{"Recording"},
                       {"Outcome"},
                       {"Pipeline"},
                       {"Source"},
                       {"Start (UTC)", Heading::ranked_text},
                       {"Flagged", Heading::number},
                       {"Candidates", Heading::number},
                       {"Best candidate", Heading::ranked_text}},
                      rows);
}

std::string candidates_html(const Digest& digest) {
    std::vector<std::vector<Cell>> rows;
    for (const auto& [index, found] : digest.candidates) {
        const Entry& entry = digest.entries[index];
        const double group = found.group < 0 ? plot::missing : static_cast<double>(found.group);
        rows.push_back({{.text = found.name, .anchor = figure_anchor(entry, found)},
                        {.text = entry.name, .anchor = section_anchor(entry), .style = "name"},
                        number_cell(found.snr, fixed(found.snr, 1)),
                        number_cell(found.sigma, fixed(found.sigma, 1)),
                        number_cell(found.dm, fixed(found.dm, 2)),
                        number_cell(found.dm_error, plot::rounded(found.dm_error, 2)),
                        number_cell(group, fixed(group, 0)),
                        number_cell(found.time, fixed(found.time, 4)),
                        number_cell(found.period, fixed(found.period * 1e3, 5)),
                        number_cell(found.width, plot::rounded(found.width * 1e3, 3)),
                        number_cell(found.band_low, found.band),
                        number_cell(found.harmonics, fixed(found.harmonics, 0)),
                        number_cell(found.beam, fixed(found.beam, 0)),
                        {found.remark()}});
    }
    std::vector<Heading> headings{{"Candidate"}, {"Recording"}};
    for (const char* name : {"S/N", "Sigma", "DM (pc/cm³)", "DM error", "Group", "Time (s)", "Period (ms)",
                             "Width (ms)", "Band (MHz)", "Harmonics", "Beam"}) {
        headings.push_back({name, Heading::number});
    }
    headings.push_back({"Remark"});
    return table_html(headings, rows);
}

}  // namespace skymill::report
