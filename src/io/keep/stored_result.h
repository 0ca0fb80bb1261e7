#pragma once

#include <map>
#include <mutex>

#include "io/keep/stamp.h"

/// What can be learnt about a result on the disk without reading its outputs.
namespace skymill {

/// The file under a result's name.
struct StoredResult {
    enum class State {
        absent,
        intact,
        /// It opens, but another program has written to it.
        edited,
        /// It does not open as a result, and perhaps never was one.
        unreadable,
    };

    FileStatus file;
    State state = State::absent;
    /// An unreadable result may still have one.
    std::optional<Stamp> stamp;
};

/// It never throws for the file. An intact result costs a few small reads, and no call of HDF5.
StoredResult inspect_result(const std::string& path);

/// Whether the file `stem + mark.ending` is still what its result wrote.
bool is_as_exported(const std::string& stem, const ExportMark& mark);

/// Finds the results that files are exports of, reading each result once. Any thread may use it.
class ExportOwners {
public:
    struct Owner {
        std::string result;
        /// The real path of the first file of its recording, if it has one.
        std::string recording;
    };

    /// A result that does not list its exports owns every file whose name begins with its stem.
    std::optional<Owner> owner_of(const FileStatus& file);

private:
    struct Known {
        std::string recording;
        /// The size of each export, by its ending.
        std::optional<std::map<std::string, Count>> exports;
    };

    const std::optional<Known>& known(const std::string& result);

    std::mutex mutex_;
    std::map<std::string, std::optional<Known>> results_;
};

}  // namespace skymill
