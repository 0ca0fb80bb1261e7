#include <cmath>

#include "astro/dispersion.h"
#include "stages/pulsars/sifting.h"
#include "stages/stage.h"

namespace skymill {
namespace {

std::string describe_left_out(const std::vector<SiftedSource>& sources, const std::string& reason, const char* remedy) {
    const Peak& peak = sources[0].peak;
    return fmt::format(
        "periodic signals left out as {}: {}, the strongest with a period of {:.6g} s and {:.1f} sigma "
        "('{}' keeps them)",
        reason, sources.size(), 1 / peak.frequency, peak.sigma, remedy);
}

class Sift : public Operator {
public:
    Sift(SiftRules rules, bool has_threshold) : rules_(rules), has_threshold_(has_threshold) {}

    void take_tables(const std::vector<const Table*>& tables) override { parts_ = tables; }

    Table table(int index) override {
        if (!sifted_) sift();
        const Table& first = *parts_[0];
        Table table = source_table(index == 0 ? sifted_->sources : sifted_->undispersed, first.observation);
        table.attributes["threshold"] = rules_.threshold;
        for (const char* name : {"trials", "dispersion_constant"}) {
            if (first.attributes.contains(name)) table.attributes[name] = first.attributes.at(name);
        }
        table.attributes.merge(Attributes(searched_));
        if (index == 0) table.warnings = warnings();
        return table;
    }

private:
    void sift() {
        std::vector<Peak> peaks;
        double lowest_dm = not_measured;
        double highest_dm = not_measured;
        for (const Table* part : parts_) {
            std::ranges::move(peaks_of(*part), std::back_inserter(peaks));
            lowest_dm = std::fmin(lowest_dm, find_number(part->attributes, "dm_lowest").value_or(not_measured));
            highest_dm = std::fmax(highest_dm, find_number(part->attributes, "dm_highest").value_or(not_measured));
        }
        if (!std::isnan(lowest_dm)) searched_ = {{"dm_lowest", lowest_dm}, {"dm_highest", highest_dm}};

        const Table& first = *parts_[0];
        const double listed = find_number(first.attributes, "threshold").value_or(0);
        rules_.threshold = has_threshold_ ? std::max(rules_.threshold, listed) : listed;
        if (const auto& band = first.observation.summed_band) {
            const double constant = first.observation.dispersion_constant;
            rules_.sweep = dispersion_delay(1, band->lowest, band->highest, constant);
        }
        const bool several_dms = highest_dm > lowest_dm;
        if (!several_dms || highest_dm < rules_.least_dm) rules_.least_dm = 0;
        if (!several_dms) rules_.least_hits = 1;
        sifted_ = sift_peaks(peaks, rules_);
    }

    std::vector<std::string> warnings() const {
        std::vector<std::string> texts;
        if (!sifted_->undispersed.empty()) {
            const std::string reason = fmt::format("interference, being strongest below DM {:g}", rules_.least_dm);
            texts.push_back(describe_left_out(sifted_->undispersed, reason, "least_dm: 0"));
        }
        if (!sifted_->in_too_few_trials.empty()) {
            texts.push_back(describe_left_out(sifted_->in_too_few_trials, "seen at too few DMs", "least_hits: 1"));
        }
        return texts;
    }

    SiftRules rules_;
    bool has_threshold_;
    std::vector<const Table*> parts_;
    std::optional<Sifted> sifted_;
    Attributes searched_;
};

void plan_sift(StageContext& context) {
    const Parameters& parameters = context.parameters;
    const bool has_threshold = parameters.has("threshold");
    const SiftRules rules{has_threshold ? parameters.number("threshold") : 0, parameters.number("least_dm"),
                          parameters.integer("least_hits")};
    const auto& node = context.graph.add({.table_inputs = context.tables(), .table_outputs = 2},
                                         std::make_unique<Sift>(rules, has_threshold));
    context.publish(node.tables[0]);
    context.publish(node.tables[1], "undispersed", true);
}

}  // namespace

StageType sift_stage() {
    return {.name = "sift",
            .summary =
                "Reduces the peaks of `harmonics` to one row for each source, across DM, harmonics, acceleration "
                "and beams. The port `undispersed` lists those taken for interference.",
            .parameters = {{.name = "threshold",
                            .help = "The least significance of a source, in sigma, if higher than that of `harmonics`. "
                                    "Weaker peaks still count as hits.",
                            .least = 0},
                           {.name = "least_dm",
                            .default_text = "2",
                            .help = "A source that is strongest below this DM is interference. Not applied to a "
                                    "single trial, nor where the DM's error is over twice as much.",
                            .unit = dm_unit,
                            .least = 0},
                           {.name = "least_hits",
                            .kind = Parameter::Kind::integer,
                            .default_text = "2",
                            .help = "The DM trials that must show a source, where they lie close enough to show it.",
                            .least = 1}},
            .plan = plan_sift,
            .takes_parts = true};
}

}  // namespace skymill
