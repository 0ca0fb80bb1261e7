#pragma once

#include <list>
#include <set>

#include "core/table.h"
#include "io/result/dataset_writer.h"

namespace skymill {

/// One group of a result file: its datasets, and the dimension scales that they share.
class ResultGroup {
public:
    /// Creates `name` in `parent`.
    ResultGroup(const hdf5::Output& output, hid_t parent, const std::string& name);

    hid_t id() const { return group_; }
    const std::string& attempt() const { return attempt_; }
    void set_attributes(const Attributes& attributes);

    /// The dataset belongs to this object.
    hdf5::DatasetWriter& add_dataset(const std::string& name, hid_t type, const std::vector<Axis>& axes,
                                     const std::string& unit, Count chunk_room = hdf5::usual_chunk_room);
    /// Writes the type of `table`, and keeps the names of its columns and arrays from the axes.
    void declare_table(const Table& table);
    void add_table(const Table& table);
    /// Writes the coordinates of `axis` unless the group has them, and returns the name of their dataset.
    const std::string& add_axis(const Axis& axis) { return scale_of(axis).name; }
    bool has(const std::string& name) const { return names_.contains(name); }

    /// Brings the coordinates of an axis of unknown length up to the rows written.
    void extend_axes();
    /// Throws Error if a dataset lacks values.
    void check_filled() const;

private:
    struct Scale {
        Axis axis;
        std::string name;
        bool whole_numbers;
        hdf5::DatasetWriter dataset;
        std::vector<const hdf5::DatasetWriter*> users;
    };

    Scale& scale_of(const Axis& axis);
    hdf5::Handle write_texts(const std::string& name, const std::vector<std::string>& texts, const Scale& scale);
    void attach(hid_t dataset, const Scale& scale, std::size_t dimension) const;

    const hdf5::Output& output_;
    std::string attempt_;
    hdf5::Handle group_;
    Attributes attributes_;
    std::set<std::string> names_;
    std::list<Scale> scales_;
    std::list<hdf5::DatasetWriter> datasets_;
};

}  // namespace skymill
