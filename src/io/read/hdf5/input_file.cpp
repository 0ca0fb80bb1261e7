#include "io/read/hdf5/input_file.h"

#include <sys/file.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/file.h"
#include "core/text.h"
#include "io/read/limits.h"

namespace skymill {
namespace {

namespace fs = std::filesystem;
using hdf5::check;
using hdf5::Handle;

constexpr std::size_t most_datasets_listed = 20;

bool lies_under(const fs::path& path, const fs::path& folder) {
    return std::ranges::mismatch(folder, path).in1 == folder.end();
}

/// HDF5 locks a file that it writes. A lock that fails for any other reason says nothing about the file.
bool is_locked_by_writer(const std::string& path) {
    const char* locking = std::getenv("HDF5_USE_FILE_LOCKING");
    if (locking != nullptr && (std::string_view(locking) == "FALSE" || std::string_view(locking) == "0")) return false;
    const File file = File::open(path);
    return flock(file.descriptor(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/// Decides on each external link as HDF5 is about to follow it.
struct LinkGuard {
    const Hdf5Input& input;
    std::exception_ptr refusal;

    static herr_t decide(const char* parent_file, const char* /*parent_group*/, const char* child_file,
                         const char* /*child_object*/, unsigned* /*flags*/, hid_t /*access*/, void* data) {
        auto& guard = *static_cast<LinkGuard*>(data);
        try {
            guard.input.resolve(parent_file, child_file);
            return 0;
        } catch (...) {
            guard.refusal = std::current_exception();
            return -1;
        }
    }

    /// The status of `action(access list)`.
    template <typename Action>
    auto run(std::string_view attempt, Action action) {
        hdf5::quiet();
        const Handle access(H5Pcreate(H5P_DATASET_ACCESS), attempt);
        check(H5Pset_elink_cb(access, decide, this), attempt);
        check(H5Pset_elink_fapl(access, hdf5::without_locks(attempt)), attempt);
        const auto status = action(access);
        if (refusal) std::rethrow_exception(refusal);
        return check(status, attempt);
    }
};

herr_t collect_member(hid_t /*group*/, const char* name, const H5L_info_t* /*info*/, void* names) {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
}

herr_t collect_dataset(hid_t root, const char* name, const H5L_info_t* link, void* data) {
    auto& names = *static_cast<std::vector<std::string>*>(data);
    if (link->type != H5L_TYPE_HARD) return 0;
    const hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    if (object < 0) return -1;
    if (H5Iget_type(object) == H5I_DATASET) names.push_back(std::string("/") + name);
    if (H5Oclose(object) < 0) return -1;
    return names.size() < most_datasets_listed ? 0 : 1;
}

}  // namespace

Hdf5Input::Hdf5Input(const std::string& path, bool allow_external) : Hdf5Input(path, path, allow_external) {}

Hdf5Input::Hdf5Input(const std::string& path, const Hdf5Input& parent)
    : Hdf5Input(path, parent.name_, parent.allow_external_) {}

Hdf5Input::Hdf5Input(const std::string& path, std::string name, bool allow_external)
    : name_(std::move(name)), allow_external_(allow_external) {
    if (is_locked_by_writer(path)) {
        fail("{}: another program is still writing it; to read it even so, set HDF5_USE_FILE_LOCKING=FALSE", path);
    }
    file_ = hdf5::open_for_reading(
        path, path + ": cannot open it as HDF5; it may be damaged, truncated or still being written");
#if !H5_VERSION_GE(2, 0, 0)
    // The library opens the sources of a virtual dataset with its default list. Where their lock then fails, or they
    // are already open with none, it reads the fill value in their place, without complaint.
    check(H5Pset_file_locking(H5P_FILE_ACCESS_DEFAULT, false, true), path);
#endif
}

bool Hdf5Input::has(const std::string& object) const {
    const std::string attempt = fmt::format("{}: cannot look for {}", name_, object);
    // HDF5 counts a missing group on the way as a failure, so each level is asked for in turn.
    for (auto end = object.find('/', 1);; end = object.find('/', end + 1)) {
        const std::string level = object.substr(0, end);
        const auto exists = [&](hid_t access) { return H5Lexists(file_, level.c_str(), access); };
        if (LinkGuard{*this}.run(attempt, exists) == 0) return false;
        if (end == std::string::npos) return true;
    }
}

Handle Hdf5Input::open(const std::string& object) const {
    const std::string attempt = fmt::format("{}: cannot open {}", name_, object);
    const auto open_it = [&](hid_t access) { return H5Oopen(file_, object.c_str(), access); };
    Handle opened(LinkGuard{*this}.run(attempt, open_it), attempt);
    // Where the target of a link is no HDF5 file, the library goes on to look in the working folder.
    if (const std::string holder = file_holding(opened, attempt); holder != name_) resolve("", holder);
    return opened;
}

Attributes Hdf5Input::attributes(const std::string& object) const {
    return hdf5::read_attributes(open(object), fmt::format("{}: cannot read the attributes of {}", name_, object));
}

std::vector<double> Hdf5Input::numbers(const std::string& object, const std::string& attribute) const {
    const std::string attempt = fmt::format("{}: cannot read {} of {}", name_, attribute, object);
    const Handle owner = open(object);
    if (check(H5Aexists(owner, attribute.c_str()), attempt) == 0) return {};
    const Handle opened(H5Aopen(owner, attribute.c_str(), H5P_DEFAULT), attempt);
    const Handle space(H5Aget_space(opened), attempt);
    const Handle stored(H5Aget_type(opened), attempt);

    // Each element may itself be a short array, as LOFAR's pairs of offsets are.
    std::vector<hsize_t> inner(H5Tget_class(stored) == H5T_ARRAY ? check(H5Tget_array_ndims(stored), attempt) : 0);
    if (!inner.empty()) check(H5Tget_array_dims2(stored, inner.data()), attempt);
    const Handle wanted(
        inner.empty() ? H5Tcopy(H5T_NATIVE_DOUBLE) : H5Tarray_create2(H5T_NATIVE_DOUBLE, inner.size(), inner.data()),
        attempt);
    const double bytes = static_cast<double>(check(H5Sget_simple_extent_npoints(space), attempt)) *
                         static_cast<double>(H5Tget_size(wanted));
    if (bytes > limits::header_bytes)
        fail("{}: it is past the limit of {}", attempt, format_bytes(limits::header_bytes));
    std::vector<double> values(static_cast<std::size_t>(bytes) / sizeof(double));
    if (!values.empty()) check(H5Aread(opened, wanted, values.data()), attempt);
    return values;
}

std::vector<std::string> Hdf5Input::members(const std::string& group, std::string_view prefix) const {
    std::vector<std::string> names;
    check(H5Literate(open(group), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_member, &names),
          fmt::format("{}: cannot list {}", name_, group));
    std::erase_if(names, [&](const std::string& member) { return !member.starts_with(prefix); });
    for (std::string& member : names) member.insert(0, group == "/" ? group : group + "/");
    return names;
}

std::vector<std::string> Hdf5Input::datasets() const {
    std::vector<std::string> names;
    check(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, collect_dataset, &names), name_ + ": cannot list its datasets");
    return names;
}

std::string Hdf5Input::resolve(const std::string& referrer, const std::string& target) const {
    const fs::path path = fs::path(referrer).parent_path() / target;
    std::error_code ignored;
    if (!allow_external_) {
        // The recording may be a symbolic link, with what it refers to beside either the link or the file.
        const fs::path real = fs::weakly_canonical(fs::absolute(path), ignored);
        if (!lies_under(real, fs::canonical(fs::absolute(name_).parent_path())) &&
            !lies_under(real, fs::canonical(name_).parent_path())) {
            fail("{}: it refers to {}, outside its own folder; if you trust it, give input.allow_external=true", name_,
                 target);
        }
    }
    if (!fs::is_regular_file(path, ignored)) {
        fail("{}: it needs the file {}, which is not there; keep the two together", name_, path.string());
    }
    return path.string();
}

std::string file_holding(hid_t object, std::string_view attempt) {
    std::string path(check(H5Fget_name(object, nullptr, 0), attempt), '\0');
    check(H5Fget_name(object, path.data(), path.size() + 1), attempt);
    return path;
}

}  // namespace skymill
