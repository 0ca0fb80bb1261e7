#include "io/read/hdf5/stored_type.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "io/read/samples.h"
#include "io/read/scratch.h"

namespace skymill {
namespace {

using hdf5::check;
using hdf5::Handle;

constexpr Count widest_number = 16;
/// Two of the widest, and as much padding.
constexpr Count widest_element = 4 * widest_number;

Handle little_endian(hid_t type, std::string_view attempt) {
    Handle copy(H5Tcopy(type), attempt);
    check(H5Tset_order(copy, H5T_ORDER_LE), attempt);
    return copy;
}

Handle half_float(std::string_view attempt) {
    Handle type(H5Tcopy(H5T_IEEE_F32LE), attempt);
    check(H5Tset_fields(type, 15, 10, 5, 0, 10), attempt);
    check(H5Tset_size(type, 2), attempt);
    check(H5Tset_ebias(type, 15), attempt);
    return type;
}

std::optional<SampleType> plain_type(hid_t type, std::string_view attempt) {
    const std::array<std::pair<SampleType, hid_t>, 11> known{{{SampleType::float32, H5T_IEEE_F32LE},
                                                              {SampleType::float64, H5T_IEEE_F64LE},
                                                              {SampleType::uint8, H5T_STD_U8LE},
                                                              {SampleType::int8, H5T_STD_I8LE},
                                                              {SampleType::uint16, H5T_STD_U16LE},
                                                              {SampleType::int16, H5T_STD_I16LE},
                                                              {SampleType::uint32, H5T_STD_U32LE},
                                                              {SampleType::int32, H5T_STD_I32LE},
                                                              {SampleType::uint8, H5T_STD_B8LE},
                                                              {SampleType::uint16, H5T_STD_B16LE},
                                                              {SampleType::uint32, H5T_STD_B32LE}}};
    for (const auto& [sample, stored] : known) {
        if (check(H5Tequal(type, stored), attempt) > 0) return sample;
    }
    return std::nullopt;
}

bool is_member_named(hid_t pair, unsigned member, char initial) {
    const std::unique_ptr<char, decltype(&H5free_memory)> name(H5Tget_member_name(pair, member), H5free_memory);
    return name && lower_case(name.get()).starts_with(initial);
}

template <typename Integer>
void widen_integers(std::span<const std::byte> numbers, std::byte* into) {
    for (std::size_t at = 0; at < numbers.size(); at += sizeof(Integer)) {
        Integer integer = 0;
        std::memcpy(&integer, &numbers[at], sizeof integer);
        const auto real = static_cast<double>(integer);
        std::memcpy(into + at, &real, sizeof real);
    }
}

}  // namespace

StoredType::StoredType(Handle type, const std::string& place)
    : place_(place), type_(std::move(type)), bytes_(static_cast<Count>(H5Tget_size(type_))) {
    find_parts();
    if (H5Tget_class(number_type_) == H5T_ENUM) number_type_ = Handle(H5Tget_super(number_type_), place);
    const H5T_class_t kind = H5Tget_class(number_type_);
    number_bytes_ = static_cast<Count>(H5Tget_size(number_type_));
    const auto fits = [&](Count offset) { return offset >= 0 && offset + number_bytes_ <= bytes_; };
    if ((kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_BITFIELD) || number_bytes_ < 1 ||
        number_bytes_ > widest_number || bytes_ > widest_element ||
        bytes_ < number_bytes_ * (samples_.complex ? 2 : 1) ||
        (part_offsets_ && !std::ranges::all_of(*part_offsets_, fits))) {
        fail("{} holds neither real nor complex numbers", place);
    }

    const H5T_order_t order = check(H5Tget_order(number_type_), place);
    const bool usual_order = order == H5T_ORDER_LE || order == H5T_ORDER_BE;
    const Handle little = little_endian(number_type_, place);
    const auto is = [&](hid_t other) { return usual_order && check(H5Tequal(little, other), place) > 0; };
    samples_.type = number_bytes_ > 3 ? SampleType::float64 : SampleType::float32;
    if (const auto plain = plain_type(little, place); plain && usual_order) {
        samples_.type = *plain;
        number_ = Number::plain;
    } else if (is(half_float(place))) {
        number_ = Number::half;
    } else if (is(H5T_STD_I64LE)) {
        number_ = Number::int64;
    } else if (is(H5T_STD_U64LE) || is(H5T_STD_B64LE)) {
        number_ = Number::uint64;
    } else if (kind == H5T_BITFIELD) {
        fail("{} holds bit fields that are not of 8, 16, 32 or 64 bits", place);
    }
    big_endian_ = order == H5T_ORDER_BE;
    in_place_ = samples_.bytes(1) == bytes_ && !part_offsets_;
}

void StoredType::find_parts() {
    number_type_ = Handle(H5Tcopy(type_), place_);
#if H5_VERSION_GE(2, 0, 0)
    if (H5Tget_class(type_) == H5T_COMPLEX) {
        number_type_ = Handle(H5Tget_super(type_), place_);
        samples_.complex = true;
    }
#endif
    if (H5Tget_class(type_) != H5T_COMPOUND || check(H5Tget_nmembers(type_), place_) != 2) return;
    const unsigned real = is_member_named(type_, 0, 'r') ? 0 : 1;
    Handle part(H5Tget_member_type(type_, real), place_);
    const Handle other_part(H5Tget_member_type(type_, 1 - real), place_);
    if (!is_member_named(type_, real, 'r') || !is_member_named(type_, 1 - real, 'i') ||
        check(H5Tequal(part, other_part), place_) == 0) {
        return;
    }
    const std::array offsets{static_cast<Count>(H5Tget_member_offset(type_, real)),
                             static_cast<Count>(H5Tget_member_offset(type_, 1 - real))};
    const auto half = static_cast<Count>(H5Tget_size(part));
    if (offsets[0] != 0 || offsets[1] != half || bytes_ != 2 * half) part_offsets_ = offsets;
    number_type_ = std::move(part);
    samples_.complex = true;
}

std::span<std::byte> StoredType::gather_parts(std::span<std::byte> stored) const {
    if (!part_offsets_) return stored;
    const Count count = std::ssize(stored) / bytes_;
    std::array<std::byte, widest_element> element{};
    for (Count i = 0; i < count; ++i) {
        std::memcpy(element.data(), &stored[i * bytes_], bytes_);
        for (const Count part : {0, 1}) {
            std::memcpy(&stored[(2 * i + part) * number_bytes_], &element[(*part_offsets_)[part]], number_bytes_);
        }
    }
    return stored.first(2 * count * number_bytes_);
}

void StoredType::convert_in_library(std::span<const std::byte> numbers, std::byte* into) const {
    hdf5::quiet();
    const Count count = std::ssize(numbers) / number_bytes_;
    const Count result_bytes = count * sample_bits(samples_.type) / 8;
    const Scratch room(std::max(std::ssize(numbers), result_bytes));
    std::ranges::copy(numbers, room.data());
    const hid_t wanted = samples_.type == SampleType::float64 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE;
    check(H5Tconvert(number_type_, wanted, count, room.data(), nullptr, H5P_DEFAULT), place_);
    std::memcpy(into, room.data(), result_bytes);
}

void StoredType::convert(std::span<std::byte> stored, std::byte* into) const {
    const std::span<std::byte> numbers = gather_parts(stored);
    if (number_ == Number::other) return convert_in_library(numbers, into);
    if (big_endian_) swap_bytes(numbers, number_bytes_);
    if (number_ == Number::half) return widen_halves(numbers, into);
    if (number_ == Number::int64) return widen_integers<std::int64_t>(numbers, into);
    if (number_ == Number::uint64) return widen_integers<std::uint64_t>(numbers, into);
    if (numbers.data() != into) std::ranges::copy(numbers, into);
}

}  // namespace skymill
