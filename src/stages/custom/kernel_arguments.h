#pragma once

#include "stages/custom/signature.h"
#include "stages/stage.h"

namespace skymill {

/// One launch of a user's kernel.
struct KernelCall {
    Device& device;
    const Tile& tile;
    /// The inputs, then the output. Rows may start before the stream does.
    std::vector<View> streams;
    Count workers = 0;
    /// Tables made for this launch, and those that last for the tile, by argument.
    std::map<std::string, Buffer>& tables;
};

/// How each argument of a user's kernel gets its value.
struct KernelArguments {
    std::vector<std::function<Argument(KernelCall&)>> values;
    Count local_bytes = 0;
    /// The device memory of its tables: so much, and so much more for each row of input.
    Count table_bytes = 0;
    Count table_bytes_per_row = 0;
};

/// What arguments can be bound to.
struct KernelScope {
    /// The inputs, then "out".
    std::vector<std::string> names;
    std::vector<StreamInfo> streams;
    /// `history`, `window` and `step`, in rows, where the stage has them.
    std::map<std::string, Count> lengths;
    Count group = 0;
    bool complex_recording = false;
    const Setting& args;
    const Setting& local;

    bool doubles() const { return is_double(streams[0].element); }
};

/// Matches each parameter by its name, and checks its type. Throws UsageError naming the argument and its line, or
/// Error where another recording might suit the kernel.
KernelArguments bind_arguments(const Signature& signature, const KernelScope& scope);

}  // namespace skymill
