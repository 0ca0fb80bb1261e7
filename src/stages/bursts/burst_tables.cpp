// Writes the bursts and their events, with what was searched and what was not.

#include "stages/bursts/burst_tables.h"

#include <cmath>

#include "core/text.h"

namespace skymill {
namespace {

/// What the search covered, gathered trial by trial.
struct Coverage {
    /// Of the series that the stage was given.
    Count trials = 0;
    double dm_min = NAN;
    double dm_max = NAN;
    double time_to = NAN;
    double time_to_at_dm_max = NAN;
    /// The lowest DM that was left out, because its sweep leaves too few samples.
    std::optional<double> first_dm_left;

    /// Of all tiers.
    Count band_trials = 0;
    double narrowest_band = 1;
    double width_min = NAN;
    double width_max = NAN;
    double expected_from_noise = 0;

    explicit Coverage(const BurstSearch& search) {
        for (Count index = 0; index < std::ssize(search.tiers); ++index) {
            const Tier& tier = *search.tiers[index];
            for (const TrialSeries& trial : tier.trials) {
                const Count valid = tier.rows - trial.lost_rows - trial.first_row;
                if (index < search.parts)
                    add_dm(search, trial.dm, valid < Tier::least_rows ? 0 : valid * tier.factor());
                if (valid >= Tier::least_rows) add_boxcars(search, tier, trial, valid);
            }
        }
    }

    void add_dm(const BurstSearch& search, double dm, Count samples) {
        if (samples == 0) {
            first_dm_left = first_dm_left.value_or(dm);
            return;
        }
        ++trials;
        dm_min = std::fmin(dm_min, search.dm_known ? dm : NAN);
        dm_max = std::fmax(dm_max, search.dm_known ? dm : NAN);
        time_to_at_dm_max = search.time.at(samples);
        time_to = std::fmax(time_to, time_to_at_dm_max);
    }

    void add_boxcars(const BurstSearch& search, const Tier& tier, const TrialSeries& trial, Count rows) {
        band_trials += trial.band == search.band.whole() ? 0 : 1;
        narrowest_band =
            std::min(narrowest_band, static_cast<double>(trial.band.count) / static_cast<double>(search.band.size()));
        double boxcars = 0;
        for (const Count width : Tier::widths) {
            if (width < tier.least_width || width > tier.most_width || rows < Tier::least_boxcars * width) continue;
            boxcars += static_cast<double>(rows) / static_cast<double>(Tier::stride_of(width));
            const double seconds = static_cast<double>(width * tier.factor()) * search.time.step;
            width_min = std::fmin(width_min, seconds);
            width_max = std::fmax(width_max, seconds);
        }
        expected_from_noise +=
            boxcars * static_cast<double>(search.beams.length) * std::erfc(trial.threshold / std::sqrt(2.0)) / 2;
    }
};

std::vector<std::string> warnings_of(const BurstSearch& search, const Coverage& coverage,
                                     const PulseCatalogue::Findings& found) {
    std::vector<std::string> texts;
    if (coverage.trials == 0) {
        texts.push_back(fmt::format("nothing was searched: it takes {} samples beyond the sweep", Tier::least_rows));
    } else if (coverage.first_dm_left) {
        texts.push_back(
            fmt::format("DMs from {:g} up were not searched in the whole band: their sweep leaves too few samples",
                        *coverage.first_dm_left));
    }
    // The widths go up by a half at the most.
    if (search.widest_chosen && 1.51 * coverage.width_max < search.widest * search.time.step) {
        texts.push_back(fmt::format("widths above {} were not searched: the recording is too short to show their noise",
                                    format_seconds(coverage.width_max)));
    }
    if (found.peaks_dropped > 0) {
        texts.push_back(fmt::format(
            "{} detections were dropped, the weakest in storms of interference or beside very bright pulses",
            found.peaks_dropped));
    }
    if (found.rows_dropped > 0) {
        texts.push_back(
            fmt::format("{} rows of interference were dropped, the weakest in the worst storms", found.rows_dropped));
    }
    return texts;
}

class BurstTables : public Operator {
public:
    explicit BurstTables(std::shared_ptr<PulseCatalogue> catalogue) : catalogue_(std::move(catalogue)) {}

    Table table(int index) override {
        const PulseCatalogue::Findings& found = catalogue_->findings();
        const BurstSearch& search = catalogue_->search();
        Table table = search.table_of(index == 0 ? burst_format().columns(found.bursts)
                                                 : burst_event_format().columns(found.events));
        table.attributes["events_dropped"] = found.events_dropped;
        if (index != 0) return table;

        const Coverage coverage(search);
        table.attributes.insert({{"searched_trials", coverage.trials},
                                 {"searched_band_trials", coverage.band_trials},
                                 {"searched_band_min", coverage.narrowest_band},
                                 {"searched_dm_min", coverage.dm_min},
                                 {"searched_dm_max", coverage.dm_max},
                                 {"searched_time_from", coverage.trials > 0 ? search.time.origin : NAN},
                                 {"searched_time_to", coverage.time_to},
                                 {"searched_time_to_at_dm_max", coverage.time_to_at_dm_max},
                                 {"searched_width_min", coverage.width_min},
                                 {"searched_width_max", coverage.width_max},
                                 {"expected_from_noise", coverage.expected_from_noise}});
        table.warnings = warnings_of(search, coverage, found);
        return table;
    }

private:
    std::shared_ptr<PulseCatalogue> catalogue_;
};

}  // namespace

std::vector<TableId> add_burst_tables(Graph& graph, std::shared_ptr<PulseCatalogue> catalogue,
                                      std::vector<TableId> finders) {
    const std::string name = graph.new_search();
    Contract contract{.table_inputs = std::move(finders),
                      .table_outputs = {burst_schema(name), burst_event_schema(name)}};
    contract.table_outputs[0].pulses = catalogue;
    return graph.add(contract, std::make_unique<BurstTables>(std::move(catalogue))).tables;
}

}  // namespace skymill
