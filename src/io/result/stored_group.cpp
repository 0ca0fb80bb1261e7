#include "io/result/stored_group.h"

#include "core/error.h"
#include "core/text.h"
#include "io/result/dataset_writer.h"
#include "io/result/layout.h"

namespace skymill {

using hdf5::check;
using hdf5::Handle;

namespace {

/// No result is written compressed, but a user may repack one, and deflate shrinks by up to about this.
constexpr double greatest_compression = 1100;

/// `read(pointers)` fills one pointer to a variable-length string for each point of `space`.
template <typename Read>
std::vector<std::string> read_texts(hid_t type, hid_t space, std::string_view attempt, Read read) {
    if (check(H5Tis_variable_str(type), attempt) == 0)
        fail("{}: its text is not stored as strings of variable length", attempt);
    std::vector<char*> pointers(check(H5Sget_simple_extent_npoints(space), attempt));
    if (!pointers.empty()) check(read(static_cast<void*>(pointers.data())), attempt);
    std::vector<std::string> texts;
    texts.reserve(pointers.size());
    for (char* pointer : pointers) {
        texts.emplace_back(pointer == nullptr ? "" : pointer);
        H5free_memory(pointer);
    }
    return texts;
}

/// Whether it only describes another dataset: as a scale, as the coordinates of indices, or as labels. Those are text,
/// as a column can be, but their dimension has no name.
bool is_auxiliary(hid_t dataset, std::string_view attempt) {
    const auto has = [&](const char* attribute) { return check(H5Aexists(dataset, attribute), attempt) > 0; };
    return has("CLASS") || has("axis") ||
           (H5Tget_class(Handle(H5Dget_type(dataset), attempt)) == H5T_STRING && !has("DIMENSION_LABELS"));
}

/// Opening a dataset only to learn that it is one would cost as much as reading a column.
H5O_type_t type_of(hid_t group, const std::string& member, std::string_view attempt) {
    H5O_info_t info{};
#if H5_VERSION_GE(1, 12, 0)
    check(H5Oget_info_by_name(group, member.c_str(), &info, H5O_INFO_BASIC, H5P_DEFAULT), attempt);
#else
    check(H5Oget_info_by_name2(group, member.c_str(), &info, H5O_INFO_BASIC, H5P_DEFAULT), attempt);
#endif
    return info.type;
}

herr_t collect_hard_link(hid_t /*group*/, const char* name, const H5L_info_t* link, void* names) {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
}

}  // namespace

StoredDataset::StoredDataset(Handle dataset, std::string attempt)
    : dataset_(std::move(dataset)),
      attempt_(std::move(attempt)),
      type_(H5Dget_type(dataset_), attempt_),
      attributes_(hdf5::read_attributes(dataset_, attempt_)) {
    const Handle creation(H5Dget_create_plist(dataset_), attempt_);
    if (check(H5Pget_external_count(creation), attempt_) > 0 || H5Pget_layout(creation) == H5D_VIRTUAL) {
        fail("{}: its values lie in another file, and a result's never do", attempt_);
    }
    const Handle space(H5Dget_space(dataset_), attempt_);
    std::vector<hsize_t> lengths(check(H5Sget_simple_extent_ndims(space), attempt_));
    std::vector<hsize_t> limits = lengths;
    check(H5Sget_simple_extent_dims(space, lengths.data(), limits.data()), attempt_);
    grows_ = !limits.empty() && limits[0] == H5S_UNLIMITED;
    shape_.assign(lengths.begin(), lengths.end());

    auto bytes = static_cast<double>(H5Tget_size(type_));
    for (const hsize_t length : lengths) bytes *= static_cast<double>(length);
    hsize_t file_bytes = 0;
    check(H5Fget_filesize(Handle(H5Iget_file_id(dataset_), attempt_), &file_bytes), attempt_);
    if (bytes > greatest_compression * static_cast<double>(file_bytes)) {
        fail("{}: it claims far more values than the file can hold; the file is damaged", attempt_);
    }
}

Box StoredDataset::all() const {
    Box box;
    for (const Count length : shape_) box.push_back({0, length});
    return box;
}

Element StoredDataset::element() const {
    const std::size_t bytes = H5Tget_size(type_);
    switch (H5Tget_class(type_)) {
        case H5T_INTEGER:
            return bytes <= sizeof(std::int32_t) ? Element::int32 : Element::float64;
        case H5T_FLOAT:
            return make_element(false, bytes > sizeof(float));
        case H5T_COMPOUND:
            return make_element(true, bytes > 2 * sizeof(float));
        default:
            fail("{}: it does not hold numbers", attempt_);
    }
}

std::vector<std::string> StoredDataset::dimensions() const {
    if (shape_.empty()) return {};
    const Handle labels(H5Aopen(dataset_, "DIMENSION_LABELS", H5P_DEFAULT), attempt_);
    const Handle type(H5Aget_type(labels), attempt_);
    return read_texts(type, Handle(H5Aget_space(labels), attempt_), attempt_,
                      [&](void* into) { return H5Aread(labels, type, into); });
}

std::vector<std::string> StoredDataset::texts() const {
    return read_texts(type_, Handle(H5Dget_space(dataset_), attempt_), attempt_,
                      [&](void* into) { return H5Dread(dataset_, type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, into); });
}

Count StoredDataset::real_values_in(const Box& box) const {
    if (is_complex(element())) fail("{} as real numbers: it is complex", attempt_);
    check_box(shape_, box, 0, 0, attempt_);
    return box_size(box);
}

void StoredDataset::read_as(Element element, const Box& box, std::span<std::byte> into) const {
    check_box(shape_, box, element_bytes(element), std::ssize(into), attempt_);
    if (into.empty()) return;
    const hdf5::Selection selection(dataset_, box, attempt_);
    check(H5Dread(dataset_, layout::element_type(element, attempt_), selection.in_memory, selection.in_file,
                  H5P_DEFAULT, into.data()),
          attempt_);
}

StoredGroup::StoredGroup(hid_t file, const std::string& path)
    : StoredGroup(Handle(H5Gopen2(file, "/", H5P_DEFAULT), path), path, "") {}

StoredGroup::StoredGroup(Handle group, std::string path, std::string name)
    : group_(std::move(group)), path_(std::move(path)), name_(std::move(name)) {}

std::string StoredGroup::kind() const {
    return to_text(hdf5::read_attribute(group_, "kind", attempt()).value_or(Value("")));
}

Attributes StoredGroup::attributes() const {
    Attributes all = hdf5::read_attributes(group_, attempt());
    all.erase("kind");
    return all;
}

bool StoredGroup::has(const std::string& member) const {
    if (member.empty() || member.find('/') != std::string::npos) return false;
    if (check(H5Lexists(group_, member.c_str(), H5P_DEFAULT), attempt()) == 0) return false;
    H5L_info_t link{};
    check(H5Lget_info(group_, member.c_str(), &link, H5P_DEFAULT), attempt());
    return link.type == H5L_TYPE_HARD;
}

std::vector<std::string> StoredGroup::members(H5O_type_t type) const {
    const Handle creation(H5Gget_create_plist(group_), attempt());
    unsigned ordered = 0;
    check(H5Pget_link_creation_order(creation, &ordered), attempt());
    std::vector<std::string> names;
    check(H5Literate(group_, ordered != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_hard_link,
                     &names),
          attempt());
    const std::string place = attempt();
    std::erase_if(names, [&](const std::string& member) {
        if (type_of(group_, member, place) != type) return true;
        return type == H5O_TYPE_DATASET &&
               is_auxiliary(Handle(H5Dopen2(group_, member.c_str(), H5P_DEFAULT), place), place);
    });
    return names;
}

StoredGroup StoredGroup::subgroup(const std::string& member) const {
    return {Handle(H5Gopen2(group_, member.c_str(), H5P_DEFAULT), attempt()), path_,
            name_.empty() ? member : name_ + "/" + member};
}

std::vector<std::string> StoredGroup::datasets() const {
    return members(H5O_TYPE_DATASET);
}

StoredDataset StoredGroup::dataset(const std::string& member) const {
    if (!has(member)) fail("{}: /{} has no dataset '{}'; {}", path_, name_, member, suggestion(member, datasets()));
    const std::string place = attempt() + "/" + member;
    return {Handle(H5Dopen2(group_, member.c_str(), H5P_DEFAULT), place), place};
}

Axis StoredGroup::axis(const std::string& scale_name) const {
    const StoredDataset scale = dataset(scale_name);
    if (scale.shape().size() != 1) fail("{}: the axis '{}' is not a list of coordinates", attempt(), scale_name);
    Axis result{scale.attribute<std::string>("long_name").value_or(scale_name), scale.shape()[0], scale.unit()};
    if (const auto step = scale.attribute<double>("step")) {
        result.origin = scale.attribute<double>("origin").value_or(0);
        result.step = *step;
    } else {
        result.values = scale.numbers<double>(scale.all());
    }
    if (has(layout::labels_of(scale_name))) {
        result.labels = dataset(layout::labels_of(scale_name)).texts();
        if (std::ssize(result.labels) != result.length)
            fail("{}: the labels of '{}' do not fit it", attempt(), scale_name);
    }
    return result;
}

std::vector<Axis> StoredGroup::axes_of(const StoredDataset& dataset) const {
    std::vector<Axis> axes;
    for (const std::string& scale : dataset.dimensions()) axes.push_back(axis(scale));
    // In a result that is still being written, one dataset of a group can be some rows behind another.
    if (!axes.empty() && !dataset.shape().empty() && dataset.shape()[0] < axes[0].length) {
        axes[0] = axes[0].sliced({0, dataset.shape()[0]});
    }
    if (!axes.empty() && dataset.grows() && axes[0].values.empty() && axes[0].labels.empty())
        axes[0].length = dataset.shape()[0];
    if (!std::ranges::equal(axes, dataset.shape(), {}, &Axis::length)) {
        fail("{}: a dataset does not have the shape of its axes; the file is damaged", attempt());
    }
    return axes;
}

std::optional<Axis> StoredGroup::indexed_by(const StoredDataset& indices) const {
    const auto name = indices.attribute<std::string>("coordinate_dataset");
    if (!name) return std::nullopt;
    const StoredDataset coordinates = dataset(*name);
    if (const auto scale = coordinates.attribute<std::string>("axis_scale")) return axis(*scale);
    return Axis{coordinates.attribute<std::string>("axis").value_or(""),
                coordinates.attribute<Count>("axis_length").value_or(0), coordinates.unit(),
                coordinates.attribute<double>("axis_origin").value_or(0),
                coordinates.attribute<double>("axis_step").value_or(1)};
}

}  // namespace skymill
