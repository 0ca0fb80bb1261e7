#pragma once

#include <vector>

#include "io/hdf5.h"

namespace skymill {

/// An HDF5 file open for reading, whose links and external storage stay within the recording's folder.
class Hdf5Input {
public:
    Hdf5Input(const std::string& path, bool allow_external);
    /// `path`, which `parent` refers to, under the same rule.
    Hdf5Input(const std::string& path, const Hdf5Input& parent);

    /// Of the recording, for messages.
    const std::string& name() const { return name_; }

    bool has(const std::string& object) const;
    /// A group or dataset, by its path from the root.
    hdf5::Handle open(const std::string& object) const;
    Attributes attributes(const std::string& object) const;
    /// Every number in an attribute; none if it is absent.
    std::vector<double> numbers(const std::string& object, const std::string& attribute) const;
    /// The paths of the members of `group` whose names start with `prefix`, sorted.
    std::vector<std::string> members(const std::string& group, std::string_view prefix) const;
    /// The paths of the first datasets in the file, following no links to other files.
    std::vector<std::string> datasets() const;

    /// The path of the file that the HDF5 file `referrer` calls `target`. Throws Error if it is absent or out of
    /// bounds.
    std::string resolve(const std::string& referrer, const std::string& target) const;

private:
    Hdf5Input(const std::string& path, std::string name, bool allow_external);

    std::string name_;
    bool allow_external_;
    hdf5::Handle file_;
};

/// The path by which the file that holds `object` was opened.
std::string file_holding(hid_t object, std::string_view attempt);

}  // namespace skymill
