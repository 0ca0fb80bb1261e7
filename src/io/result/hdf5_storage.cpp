#include "io/result/hdf5_storage.h"

#include <unistd.h>

#include <array>
#include <cstring>

namespace skymill::hdf5 {
namespace {

/// One read of this much costs about as much as starting another.
constexpr Count bridged_gap_bytes = 8 << 10;

/// HDF5 passes the heap that holds strings as if it were values. It is structure, as it can grow past the file's end.
bool is_string_heap(std::span<const std::byte> bytes) {
    constexpr std::array<char, 8> signature{'G', 'C', 'O', 'L', 1, 0, 0, 0};
    return bytes.size() > signature.size() && std::memcmp(bytes.data(), signature.data(), signature.size()) == 0;
}

/// The superblock comes first, as it holds the file's length. The index of chunks follows from its root down: a node
/// that was split must keep its old entries until its parent knows of the new node. The objects' headers, which hold
/// the number of rows, come last.
int turn_of(H5FD_mem_t kind, std::span<const std::byte> bytes) {
    constexpr std::size_t level_in_node = 5;
    constexpr int most_levels = 256;
    if (kind == H5FD_MEM_SUPER) return 0;
    if (kind == H5FD_MEM_BTREE && bytes.size() > level_in_node)
        return most_levels - std::to_integer<int>(bytes[level_in_node]);
    return kind == H5FD_MEM_OHDR ? most_levels + 2 : most_levels + 1;
}

}  // namespace

template <typename Action>
void Storage::unless_failed(Action action) {
    try {
        if (!failure_) action();
    } catch (const Error&) {
        failure_ = std::current_exception();
    }
}

void Storage::write(H5FD_mem_t kind, Count offset, std::span<const std::byte> bytes) {
    const bool is_structure = kind != H5FD_MEM_DRAW || is_string_heap(bytes);
    const bool held_back = live_ && is_structure && !structure_offsets_.insert(offset).second;
    if (!held_back) unless_failed([&] { file_.write_at(offset, bytes); });
    if (held_back || failure_) unwritten_.push_back({turn_of(kind, bytes), offset, {bytes.begin(), bytes.end()}});
    if (!live_) written_.push_back({offset, std::ssize(bytes)});
}

void Storage::read(Count offset, std::span<std::byte> into) const {
    std::ranges::fill(into, std::byte{});
    file_.read_at(offset, into.first(std::clamp<Count>(file_.size() - offset, 0, std::ssize(into))));
    for (const Unwritten& piece : unwritten_) {
        const Range both = overlap({offset, std::ssize(into)}, {piece.offset, std::ssize(piece.bytes)});
        if (both.empty()) continue;
        std::copy_n(&piece.bytes[both.first - piece.offset], both.count, &into[both.first - offset]);
    }
}

void Storage::fit_to_allocation() {
    const Count length = std::max(allocated, settled_);
    unless_failed([&] {
        if (file_.size() != length && ftruncate(file_.descriptor(), length) != 0)
            fail_with_errno(file_.name(), "write it");
    });
}

void Storage::settle() {
    if (!live_) return;
    fit_to_allocation();
    unless_failed([&] {
        std::ranges::stable_sort(unwritten_, {}, &Unwritten::turn);
        for (const Unwritten& piece : unwritten_) file_.write_at(piece.offset, piece.bytes);
        unwritten_.clear();
        settled_ = allocated;
    });
    fit_to_allocation();
}

void Storage::throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
}

std::vector<Range> Storage::written_parts() const {
    std::vector<Range> writes = written_;
    std::ranges::sort(writes, {}, &Range::first);
    std::vector<Range> parts;
    for (const Range write : writes) {
        const Range part = overlap(write, {0, allocated});
        if (part.empty()) continue;
        if (parts.empty() || part.first > parts.back().end() + bridged_gap_bytes) parts.emplace_back();
        parts.back() = hull(parts.back(), part);
    }
    return parts;
}

}  // namespace skymill::hdf5
