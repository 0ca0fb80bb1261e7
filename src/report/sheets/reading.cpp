#include "report/sheets/reading.h"

#include "io/read/probe_process.h"
#include "io/result/result_reader.h"

namespace skymill::report {
namespace {

/// Reads the structure of the outputs, which is where damage can crash HDF5. The arrays' values are safe to read
/// whatever they hold, so they are left.
template <bool every_dataset>
void read_structure(const std::string& path) {
    const ResultReader reader(path);
    try {
        if (!every_dataset) reader.all_outlines();
        for (const auto& [group, is_table, datasets] : reader.outputs()) {
            for (const std::string& name : datasets) {
                if (every_dataset || name == datasets[0]) reader.stream_info(group, name);
            }
        }
    } catch (const std::bad_alloc&) {
        // The probe process has little memory, and a sound table may need more.
        return;
    }
}

}  // namespace

std::mutex& reading_mutex() {
    static std::mutex mutex;
    return mutex;
}

void probe_outputs(const std::string& path) {
    run_in_probe_process(read_structure<false>, path, path);
}

void probe_contents(const std::string& path) {
    run_in_probe_process(read_structure<true>, path, path);
}

}  // namespace skymill::report
