#include "io/result/hdf5_output.h"

#include <exception>

#include "core/error.h"
#include "io/result/hdf5_storage.h"

namespace skymill::hdf5 {

namespace {

struct DriverSettings {
    Storage* storage;
};

struct OpenFile : H5FD_t {
    Storage* storage;
};

Storage& storage_of(const H5FD_t* file) {
    return *static_cast<const OpenFile*>(file)->storage;
}

/// No exception may pass through HDF5.
template <typename Action>
herr_t status_of(Action action) noexcept {
    try {
        action();
        return 0;
    } catch (const std::exception&) {
        return -1;
    }
}

hid_t register_driver() {
    H5FD_class_t driver{};
#if H5_VERSION_GE(1, 14, 0)
    driver.version = H5FD_CLASS_VERSION;
    driver.value = H5_VFD_RESERVED;
#endif
    driver.name = "skymill";
    driver.maxaddr = unknown_length;
    driver.fc_degree = H5F_CLOSE_SEMI;
    driver.fapl_size = sizeof(DriverSettings);
    driver.open = [](const char*, unsigned, hid_t access, haddr_t) -> H5FD_t* {
        const auto* settings = static_cast<const DriverSettings*>(H5Pget_driver_info(access));
        return settings == nullptr ? nullptr : new (std::nothrow) OpenFile{{}, settings->storage};
    };
    driver.close = [](H5FD_t* file) {
        delete static_cast<OpenFile*>(file);
        return 0;
    };
    driver.query = [](const H5FD_t* file, unsigned long* features) {
        *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA;
        // Accumulated writes no longer say what they hold, and a live file is written in order of that.
        if (file == nullptr || !storage_of(file).is_live()) *features |= H5FD_FEAT_ACCUMULATE_METADATA;
        return 0;
    };
    driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t { return storage_of(file).allocated; };
    driver.get_eof = driver.get_eoa;
    driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
        storage_of(file).allocated = static_cast<Count>(end);
        return 0;
    };
    driver.read = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t offset, std::size_t size, void* into) {
        return status_of([&] { storage_of(file).read(offset, {static_cast<std::byte*>(into), size}); });
    };
    driver.write = [](H5FD_t* file, H5FD_mem_t kind, hid_t, haddr_t offset, std::size_t size, const void* bytes) {
        return status_of([&] { storage_of(file).write(kind, offset, {static_cast<const std::byte*>(bytes), size}); });
    };
    driver.truncate = [](H5FD_t* file, hid_t, hbool_t) {
        return status_of([&] { storage_of(file).fit_to_allocation(); });
    };
    return check(H5FDregister(&driver), "cannot set up HDF5 for writing");
}

}  // namespace

Handle group_properties(hid_t property_class, bool live, std::string_view attempt) {
    Handle properties(H5Pcreate(property_class), attempt);
    check(H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED), attempt);
    check(H5Pset_obj_track_times(properties, false), attempt);
    if (live) {
        // The attributes and links then stay in the group's header. In their other form, a heap with an index, no order
        // of writes keeps the two in step.
        constexpr unsigned most_in_header = 65535;
        check(H5Pset_attr_phase_change(properties, most_in_header, 0), attempt);
        check(H5Pset_link_phase_change(properties, most_in_header, 0), attempt);
    }
    return properties;
}

Output::Output(const File& file, const std::string& name, bool live)
    : storage_(std::make_unique<Storage>(file, live)), attempt_(name + ": cannot write it") {
    quiet();
    static const hid_t driver = register_driver();
    const DriverSettings settings{storage_.get()};
    const Handle access(H5Pcreate(H5P_FILE_ACCESS), attempt_);
    check(H5Pset_driver(access, driver, &settings), attempt_);
    // The 1.8 format has attributes of any size, and, unlike later ones, can be opened while it is being written.
    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18), attempt_);
    const Handle creation = group_properties(H5P_FILE_CREATE, live, attempt_);
    // This makes the first block of the root's header 16 KiB. While all fits in it, one write swaps groups for others.
    if (live) check(H5Pset_est_link_info(creation, 128, 108), attempt_);
    root_ = Handle(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, creation, access), attempt_);
    throw_if_failed();
}

Output::~Output() = default;

const File& Output::file() const {
    return storage_->file();
}

bool Output::is_live() const {
    return storage_->is_live();
}

std::vector<Range> Output::structure() const {
    return storage_->written_parts();
}

void Output::throw_if_failed() const {
    storage_->throw_if_failed();
}

void Output::flush() const {
    check(H5Fflush(root_, H5F_SCOPE_LOCAL), attempt_);
    storage_->settle();
    throw_if_failed();
}

void Output::close() {
    root_.close(attempt_);
    storage_->settle();
    throw_if_failed();
}

}  // namespace skymill::hdf5
