#pragma once

#include <memory>
#include <vector>

#include "core/file.h"
#include "io/hdf5.h"

namespace skymill::hdf5 {

class Storage;

/// A new HDF5 file, written into an empty File that outlives it. Every object in it is closed before it is.
///
/// HDF5 1.10 cannot close a file after a failed write, and then crashes at exit. So it is never told of one: the
/// failure is kept for `throw_if_failed`, and what HDF5 writes from then on stays in memory.
class Output {
public:
    /// A `live` file opens, with all that it held at the last `flush`, whenever the process dies or the disk fills.
    Output(const File& file, const std::string& name, bool live = false);
    ~Output();

    hid_t root() const { return root_; }
    const File& file() const;
    /// "a.h5: cannot write it"
    const std::string& attempt() const { return attempt_; }

    bool is_live() const;
    /// The parts of a file that is not live that HDF5 itself has written: all but the values of fixed datasets.
    std::vector<Range> structure() const;

    void throw_if_failed() const;
    /// Leaves a file on disk that another process can open.
    void flush() const;
    void close();

private:
    std::unique_ptr<Storage> storage_;
    std::string attempt_;
    Handle root_;
};

/// A group creation or file creation property list. The group keeps its members in the order in which they are added.
Handle group_properties(hid_t property_class, bool live, std::string_view attempt);

}  // namespace skymill::hdf5
