#include "io/hdf5.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/error.h"
#include "io/read/limits.h"

namespace skymill::hdf5 {
namespace {

herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* reason) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(reason) = error->desc;
    return 0;
}

herr_t collect_name(hid_t /*object*/, const char* name, const H5A_info_t* /*info*/, void* names) {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
}

std::string read_string(hid_t attribute, hid_t type, std::string_view attempt) {
    if (check(H5Tis_variable_str(type), attempt) > 0) {
        char* text = nullptr;
        check(H5Aread(attribute, type, static_cast<void*>(&text)), attempt);
        const std::unique_ptr<char, decltype(&H5free_memory)> owner(text, H5free_memory);
        return text == nullptr ? "" : text;
    }
    if (H5Tget_size(type) > limits::header_bytes)
        fail("{}: one claims {} bytes; it is damaged", attempt, H5Tget_size(type));
    std::string text(H5Tget_size(type), '\0');
    check(H5Aread(attribute, type, text.data()), attempt);
    return text.substr(0, text.find('\0'));
}

template <typename Number>
Number read_number(hid_t attribute, hid_t memory_type, std::string_view attempt) {
    Number number{};
    check(H5Aread(attribute, memory_type, &number), attempt);
    return number;
}

std::optional<Value> read_value(hid_t attribute, std::string_view attempt) {
    const Handle space(H5Aget_space(attribute), attempt);
    if (check(H5Sget_simple_extent_npoints(space), attempt) != 1) return std::nullopt;
    const Handle type(H5Aget_type(attribute), attempt);
    switch (H5Tget_class(type)) {
        case H5T_INTEGER:
            return read_number<Count>(attribute, H5T_NATIVE_INT64, attempt);
        case H5T_FLOAT:
            return read_number<double>(attribute, H5T_NATIVE_DOUBLE, attempt);
        case H5T_STRING:
            return read_string(attribute, type, attempt);
        default:
            return std::nullopt;
    }
}

}  // namespace

void require_thread_safety() {
    hbool_t is_safe = false;
    check(H5is_library_threadsafe(&is_safe), "cannot ask HDF5 how it was built");
    if (!is_safe) {
        fail(
            "the HDF5 library that was loaded is not thread-safe, and would crash; see whether LD_LIBRARY_PATH or a "
            "loaded module hides the one that skymill was built with");
    }
}

void quiet() {
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void fail_with_reason(std::string_view attempt) {
    std::string reason = "HDF5 gave no reason";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
    H5Eclear2(H5E_DEFAULT);
    // A failed system call is described at length; only the system's own words help the user.
    constexpr std::string_view marker = "error message = '";
    if (const auto start = reason.find(marker); start != std::string::npos) {
        reason.erase(0, start + marker.size());
        reason = reason.substr(0, reason.find('\''));
    }
    if (reason.starts_with("bad version number for layout")) {
        reason += "; it is damaged, or from a newer HDF5, whose h5repack --high=2 makes it readable here";
    }
    fail("{}: {}", attempt, reason);
}

Handle without_locks(std::string_view attempt) {
    Handle access(H5Pcreate(H5P_FILE_ACCESS), attempt);
    check(H5Pset_file_locking(access, false, true), attempt);
    return access;
}

Handle open_for_reading(const std::string& path, std::string_view attempt) {
    quiet();
    return {H5Fopen(path.c_str(), H5F_ACC_RDONLY, without_locks(attempt)), attempt};
}

unsigned read_raw_chunk(hid_t dataset, const hsize_t* corner, std::span<std::byte> into, std::string_view attempt) {
    std::uint32_t skipped = 0;
#if H5_VERSION_GE(2, 0, 0)
    std::size_t size = into.size();
    check(H5Dread_chunk2(dataset, H5P_DEFAULT, corner, &skipped, into.data(), &size), attempt);
    if (size != into.size()) fail("{}: a chunk changed its size", attempt);
#else
    check(H5Dread_chunk(dataset, H5P_DEFAULT, corner, &skipped, into.data()), attempt);
#endif
    return skipped;
}

Handle text_type(std::string_view attempt) {
    Handle type(H5Tcopy(H5T_C_S1), attempt);
    check(H5Tset_size(type, H5T_VARIABLE), attempt);
    check(H5Tset_cset(type, H5T_CSET_UTF8), attempt);
    return type;
}

Attributes read_attributes(hid_t object, std::string_view attempt) {
    std::vector<std::string> names;
    check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect_name, &names), attempt);
    Attributes attributes;
    for (const auto& name : names) {
        const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), attempt);
        if (auto value = read_value(attribute, attempt)) attributes[name] = std::move(*value);
    }
    return attributes;
}

std::optional<Value> read_attribute(hid_t object, const char* name, std::string_view attempt) {
    if (check(H5Aexists(object, name), attempt) == 0) return std::nullopt;
    return read_value(Handle(H5Aopen(object, name, H5P_DEFAULT), attempt), attempt);
}

void write_attributes(hid_t object, const Attributes& attributes, std::string_view attempt) {
    const Handle scalar(H5Screate(H5S_SCALAR), attempt);
    const Handle utf8 = text_type(attempt);
    for (const auto& entry : attributes) {
        const char* name = entry.first.c_str();
        if (check(H5Aexists(object, name), attempt) > 0) check(H5Adelete(object, name), attempt);
        const auto write = [&](hid_t type, const void* data) {
            const Handle attribute(H5Acreate2(object, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT), attempt);
            check(H5Awrite(attribute, type, data), attempt);
        };
        if (const auto* whole = std::get_if<Count>(&entry.second)) {
            write(H5T_NATIVE_INT64, whole);
        } else if (const auto* real = std::get_if<double>(&entry.second)) {
            write(H5T_NATIVE_DOUBLE, real);
        } else {
            const char* text = std::get<std::string>(entry.second).c_str();
            write(utf8, static_cast<const void*>(&text));
        }
    }
}

}  // namespace skymill::hdf5
