#include "io/read/hdf5/chunk_index.h"

#include <array>
#include <cstring>

#include "core/error.h"

namespace skymill {
namespace {

using hdf5::check;
using hdf5::Handle;

// From the HDF5 File Format Specification, version 3: the version 1 object header, the version 3 data layout message
// and the version 1 B-tree, with addresses and lengths of 8 bytes.
constexpr Count object_prefix_bytes = 16;
constexpr Count message_prefix_bytes = 8;
constexpr std::uint16_t layout_message = 0x08;
constexpr std::uint16_t continuation_message = 0x10;
constexpr std::uint16_t version_3_chunked = 0x0203;
constexpr Count node_prefix_bytes = 24;
constexpr std::string_view chunk_node_signature = "TREE\1";

std::vector<hsize_t> corner_of(const Box& chunk) {
    std::vector<hsize_t> corner;
    corner.reserve(chunk.size());
    for (const Range& range : chunk) corner.push_back(range.first);
    return corner;
}

template <typename Number>
Number number_at(const File& file, Count offset) {
    Number number{};
    file.read_at(offset, std::as_writable_bytes(std::span(&number, 1)));
    return number;
}

bool has_plain_addresses(hid_t dataset, std::string_view attempt) {
    const Handle file(H5Iget_file_id(dataset), attempt);
    const Handle creation(H5Fget_create_plist(file), attempt);
    std::size_t address_bytes = 0;
    std::size_t length_bytes = 0;
    hsize_t user_block = 0;
    check(H5Pget_sizes(creation, &address_bytes, &length_bytes), attempt);
    check(H5Pget_userblock(creation, &user_block), attempt);
    return address_bytes == 8 && length_bytes == 8 && user_block == 0;
}

}  // namespace

ChunkIndex::ChunkIndex(hid_t dataset, const File& file, std::string attempt)
    : dataset_(dataset), file_(file), file_size_(file.size()), attempt_(std::move(attempt)), root_(find_root()) {}

Count ChunkIndex::checked_address(std::uint64_t address) const {
    if (address >= static_cast<std::uint64_t>(file_size_)) {
        fail("{}: its chunk index points beyond the end of the file, which is damaged", attempt_);
    }
    return static_cast<Count>(address);
}

std::optional<Count> ChunkIndex::find_root() const {
    if (!has_plain_addresses(dataset_, attempt_)) return std::nullopt;
    H5G_stat_t status{};
    check(H5Gget_objinfo(dataset_, ".", true, &status), attempt_);
    const Count header = checked_address(status.objno[0]);
    if (number_at<std::uint8_t>(file_, header) != 1) return std::nullopt;

    int messages = number_at<std::uint16_t>(file_, header + 2);
    std::vector<Range> blocks{{header + object_prefix_bytes, number_at<std::uint32_t>(file_, header + 8)}};
    for (std::size_t block = 0; block < blocks.size(); ++block) {
        for (Count at = blocks[block].first; at + message_prefix_bytes <= blocks[block].end() && messages-- > 0;) {
            const auto [type, size] = number_at<std::array<std::uint16_t, 2>>(file_, at);
            at += message_prefix_bytes;
            if (type == continuation_message) {
                const auto [address, length] = number_at<std::array<std::uint64_t, 2>>(file_, at);
                blocks.push_back({checked_address(address), checked_address(length)});
            } else if (type == layout_message && number_at<std::uint16_t>(file_, at) == version_3_chunked) {
                const auto root = number_at<std::uint64_t>(file_, at + 3);
                if (root != HADDR_UNDEF) return checked_address(root);
            }
            at += size;
        }
    }
    return std::nullopt;
}

ChunkIndex::Node ChunkIndex::read_node(Count address, Count entry_words) const {
    const auto prefix = number_at<std::array<char, 8>>(file_, address);
    std::uint16_t children = 0;
    std::memcpy(&children, &prefix[6], sizeof children);
    if (!std::string_view(prefix.data(), prefix.size()).starts_with(chunk_node_signature)) {
        fail("{}: byte {}: its chunk index is damaged", attempt_, address);
    }
    Node node{address, static_cast<unsigned char>(prefix[5]), std::vector<std::uint64_t>(children * entry_words)};
    file_.read_at(address + node_prefix_bytes, std::as_writable_bytes(std::span(node.words)));

    const auto corner = [&](Count child) {
        return std::span(node.words).subspan(child * entry_words + 1, entry_words - 3);
    };
    for (Count child = 1; child < children; ++child) {
        if (std::ranges::lexicographical_compare(corner(child - 1), corner(child))) continue;
        fail("{}: byte {}: its chunk index is out of order, and so damaged", attempt_, address);
    }
    return node;
}

std::optional<ChunkIndex::Entry> ChunkIndex::search_tree(Count root, const std::vector<hsize_t>& corner,
                                                         Path& path) const {
    const Count entry_words = std::ssize(corner) + 3;
    Count address = root;
    for (std::size_t depth = 0;; ++depth) {
        if (path.size() == depth) path.emplace_back();
        if (path[depth].address != address) path[depth] = read_node(address, entry_words);
        const Node& node = path[depth];
        if (depth > 0 && node.level != path[depth - 1].level - 1) {
            fail("{}: byte {}: its chunk index is damaged", attempt_, address);
        }
        // The last child that starts at or before the corner.
        std::span<const std::uint64_t> child;
        for (auto rest = std::span(node.words); !rest.empty(); rest = rest.subspan(entry_words)) {
            if (std::ranges::lexicographical_compare(corner, rest.subspan(1, corner.size()))) break;
            child = rest.first(entry_words);
        }
        if (child.empty()) return std::nullopt;
        address = checked_address(child.back());
        if (node.level > 0) continue;
        if (!std::ranges::equal(corner, child.subspan(1, corner.size()))) return std::nullopt;
        return Entry{static_cast<std::uint32_t>(child[0]), address, static_cast<unsigned>(child[0] >> 32)};
    }
}

std::optional<ChunkIndex::Entry> ChunkIndex::find(const Box& chunk, Path& path) const {
    const std::vector<hsize_t> corner = corner_of(chunk);
    if (root_) return search_tree(*root_, corner, path);
    hdf5::quiet();
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(dataset_, corner.data(), &bytes) < 0) {
        // That fails alike for damage and for a chunk that was never written. This tells them apart, but slowly.
        unsigned skipped = 0;
        haddr_t address = 0;
        check(H5Dget_chunk_info_by_coord(dataset_, corner.data(), &skipped, &address, &bytes), attempt_);
    }
    if (bytes == 0) return std::nullopt;
    return Entry{static_cast<Count>(bytes)};
}

unsigned ChunkIndex::fetch(const Box& chunk, const Entry& entry, std::span<std::byte> into) const {
    if (entry.offset) {
        file_.read_at(*entry.offset, into);
        return entry.skipped;
    }
    return hdf5::read_raw_chunk(dataset_, corner_of(chunk).data(), into, attempt_);
}

}  // namespace skymill
