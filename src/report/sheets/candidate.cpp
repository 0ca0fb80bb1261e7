#include "report/sheets/candidate.h"

#include <fmt/format.h>

#include <cmath>

#include "report/plot/words.h"

namespace skymill::report {

Candidate::Candidate(const Burst& burst, const SearchLabel& search)
    : key(search.index, burst.id),
      name(fmt::format("burst {}{}", burst.id + 1, search.suffix)),
      snr(burst.snr),
      dm(burst.dm),
      beam(burst.beam),
      width(burst.width),
      time(burst.time),
      interference(burst.interference),
      reason(burst.reason) {}

Candidate::Candidate(const PeriodicCandidate& source, const SearchLabel& search)
    : key(search.index, source.id),
      name(fmt::format("{} {}{}", source.interference ? "rejected" : "pulsar", source.id + 1, search.suffix)),
      snr(source.fold_snr),
      dm(source.dm),
      beam(source.beam),
      width(source.width),
      period(source.period),
      sigma(source.sigma),
      harmonics(source.harmonics > 0 ? static_cast<double>(source.harmonics) : not_measured),
      interference(source.interference),
      reason(source.reason) {}

double Candidate::strength() const {
    return std::fmax(std::isnan(sigma) ? snr : sigma, 0);
}

bool Candidate::outranks(const Candidate& other) const {
    return interference != other.interference ? other.interference : strength() > other.strength();
}

std::string Candidate::description() const {
    std::string text = std::isnan(period) ? "burst" : "period " + plot::period_text(period, 5);
    text += std::isnan(sigma) ? ", S/N " + plot::fixed(snr, 1) : ", " + plot::fixed(sigma, 1) + " σ";
    if (!std::isnan(dm)) text += ", DM " + plot::fixed(dm, 1);
    return interference ? text + " (interference)" : text;
}

std::string Candidate::remark() const {
    if (!interference) return "";
    return reason.empty() ? "interference" : "interference: " + reason;
}

double dot_radius(double strength) {
    return std::fmin(std::fmax(2.2 + 3 * std::log2(strength / 6), 2.2), 12);
}

}  // namespace skymill::report
