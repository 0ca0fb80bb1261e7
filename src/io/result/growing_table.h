#pragma once

#include "io/result/result_group.h"

namespace skymill {

/// The rows that a capture has so far of a table that is made whole only at the end.
class GrowingTable {
public:
    /// Lays out the columns and arrays of `first` in the empty `group`, which must outlive this object, with no rows.
    GrowingTable(ResultGroup& group, const Table& first);

    /// Arrays grow along their first axis. Throws Error, before anything is written, unless `rows` has the columns and
    /// arrays of the first.
    void append(const Table& rows);

private:
    std::string attempt_;
    /// The first rows, without their values.
    Table outline_;
    std::vector<hdf5::DatasetWriter*> columns_;
    std::vector<hdf5::DatasetWriter*> arrays_;
};

}  // namespace skymill
