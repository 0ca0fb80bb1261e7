#pragma once

#include "stages/custom/kernel_file.h"

namespace skymill {

/// The head of a user's kernel. It is read from the text, so that arguments are checked with no device.
struct Signature {
    struct Parameter {
        enum class Space { value, global, local };

        std::string name;
        /// "float", "ulong", "real2"; for a pointer, what it points to.
        std::string type;
        Space space = Space::value;
        bool read_only = false;
        bool constant = false;
        std::string place;
        /// Where its name, and the comma or bracket after it, are in the file's text.
        std::size_t name_position = 0;
        std::size_t end_position = 0;
    };

    std::string entry;
    std::string place;
    std::vector<Parameter> parameters;
    /// Just after the opening brace.
    std::size_t body_position = 0;

    const Parameter* find(std::string_view name) const;
};

/// The kernel `entry`, or the only one if that is empty. Throws UsageError.
Signature find_signature(const KernelFile& file, const std::string& entry);

/// The file's text, in which each of the `pointers` is followed by a `long` that is added to it on entry. Blocks start
/// anywhere in their buffers, and a sub-buffer cannot. Lines keep their numbers.
std::string with_offsets(const KernelFile& file, const Signature& signature, const std::vector<std::string>& pointers);

}  // namespace skymill
