#pragma once

#include "io/result/result_reader.h"

namespace skymill {

struct NamedTable {
    std::string group;
    Table table;
};

/// The tables of a result that list candidates, without their arrays. Of those with a column `snr`, and of those with a
/// column `sigma`, it is /bursts or /pulsars, or else the shortest: what is left after sifting.
std::vector<NamedTable> candidate_tables(const ResultReader& result);

/// A few lines on what a result holds: the strongest peaks of each sort along `bin`, and the first candidates. Empty
/// where it has neither.
std::string describe_findings(const ResultReader& result);

}  // namespace skymill
