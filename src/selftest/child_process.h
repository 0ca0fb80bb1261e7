#pragma once

#include <functional>
#include <memory>
#include <string>
#include <type_traits>

namespace skymill {

/// Memory that this process shares with the children that it starts later.
std::shared_ptr<void> memory_shared_with_children(std::size_t bytes);

template <typename Object>
requires std::is_trivially_copyable_v<Object> std::shared_ptr<Object> shared_with_children() {
    const std::shared_ptr<void> memory = memory_shared_with_children(sizeof(Object));
    return {memory, new (memory.get()) Object()};
}

/// Calls `work` in a child process, and says how that ended: "exit status 0", "Segmentation fault". `work` must not
/// throw. The child is a fork, so this process must have no other threads, and must not have used OpenCL.
std::string run_in_child(const std::function<void()>& work);

}  // namespace skymill
