#include "report/sheets/candidate.h"

#include <cmath>

#include "report/plot/words.h"
#include "report/sheets/field.h"

namespace skymill::report {

double Candidate::strength() const {
    return std::fmax(std::isnan(sigma) ? snr : sigma, 0);
}

bool Candidate::outranks(const Candidate& other) const {
    return interference != other.interference ? other.interference : strength() > other.strength();
}

std::string Candidate::description() const {
    std::string text = kind == Kind::burst ? "burst" : "period " + plot::period_text(period, 5);
    text += std::isnan(sigma) ? ", S/N " + plot::fixed(snr, 1) : ", " + plot::fixed(sigma, 1) + " σ";
    if (!std::isnan(dm)) text += ", DM " + plot::fixed(dm, 1);
    return interference ? text + " (interference)" : text;
}

bool lists_bursts(const Table& table) {
    return table.has("snr") && table.has("dm") && table.has("time") && table.has("width");
}

bool lists_pulsars(const Table& table) {
    return table.has("period") && table.has("sigma");
}

Candidate burst_in(const Table& table, Count row) {
    const auto cell = [&](const char* column) { return cell_in(table, column, row); };
    return {.kind = Candidate::Kind::burst,
            .row = row,
            .snr = cell("snr"),
            .dm = cell("dm"),
            .beam = cell("beam"),
            .width = cell("width"),
            .time = cell("time"),
            .interference = cell("interference") > 0};
}

Candidate pulsar_in(const Table& table, Count row) {
    const auto cell = [&](const char* column) { return cell_in(table, column, row); };
    return {.kind = Candidate::Kind::pulsar,
            .row = row,
            .snr = cell("fold_snr"),
            .dm = cell("dm"),
            .beam = cell("beam"),
            .width = cell("width"),
            .period = cell("period"),
            .sigma = cell("sigma"),
            .harmonics = cell("harmonics")};
}

double dot_radius(double strength) {
    return std::fmin(std::fmax(2.2 + 3 * std::log2(strength / 6), 2.2), 12);
}

}  // namespace skymill::report
