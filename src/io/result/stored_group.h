#pragma once

#include <optional>
#include <span>

#include "core/box.h"
#include "core/stream_info.h"
#include "io/hdf5.h"

namespace skymill {

/// A dataset of a result that is being read.
class StoredDataset {
public:
    /// `attempt` names it in errors.
    StoredDataset(hdf5::Handle dataset, std::string attempt);

    const std::vector<Count>& shape() const { return shape_; }
    /// Whether it was written row by row, as in a capture.
    bool grows() const { return grows_; }
    Box all() const;
    Element element() const;
    bool is_integer() const { return H5Tget_class(type_) == H5T_INTEGER; }
    bool is_text() const { return H5Tget_class(type_) == H5T_STRING; }

    template <typename Type>
    std::optional<Type> attribute(const std::string& name) const {
        const auto found = attributes_.find(name);
        if (found == attributes_.end() || !std::holds_alternative<Type>(found->second)) return std::nullopt;
        return std::get<Type>(found->second);
    }
    std::string unit() const { return attribute<std::string>("units").value_or(""); }
    /// The name of the scale of each dimension.
    std::vector<std::string> dimensions() const;

    /// In its own element type.
    void read(const Box& box, std::span<std::byte> into) const { read_as(element(), box, into); }
    /// `Real` is float or double.
    template <typename Real>
    std::vector<Real> numbers(const Box& box) const {
        std::vector<Real> values(real_values_in(box));
        read_as(make_element(false, sizeof(Real) == sizeof(double)), box, std::as_writable_bytes(std::span(values)));
        return values;
    }
    std::vector<std::string> texts() const;

private:
    Count real_values_in(const Box& box) const;
    void read_as(Element element, const Box& box, std::span<std::byte> into) const;

    hdf5::Handle dataset_;
    std::string attempt_;
    hdf5::Handle type_;
    std::vector<Count> shape_;
    bool grows_ = false;
    Attributes attributes_;
};

/// A group of a result that is being read. Links to other files are never followed.
class StoredGroup {
public:
    /// The root of `file`.
    StoredGroup(hid_t file, const std::string& path);

    const std::string& name() const { return name_; }
    std::string attempt() const { return path_ + ": cannot read /" + name_; }
    /// "stream", "table", or "" if it is not an output.
    std::string kind() const;
    /// All but `kind`.
    Attributes attributes() const;

    bool has(const std::string& member) const;
    std::vector<std::string> subgroups() const { return members(H5O_TYPE_GROUP); }
    StoredGroup subgroup(const std::string& member) const;
    /// Not the scales, labels and coordinates that only describe others.
    std::vector<std::string> datasets() const;
    StoredDataset dataset(const std::string& member) const;

    std::vector<Axis> axes_of(const StoredDataset& dataset) const;
    /// The axis into which the values of `indices` point, if there is one.
    std::optional<Axis> indexed_by(const StoredDataset& indices) const;

private:
    StoredGroup(hdf5::Handle group, std::string path, std::string name);

    std::vector<std::string> members(H5O_type_t type) const;
    Axis axis(const std::string& scale_name) const;

    hdf5::Handle group_;
    std::string path_;
    std::string name_;
};

}  // namespace skymill
