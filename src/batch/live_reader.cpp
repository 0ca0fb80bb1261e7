#include "batch/live_reader.h"

#include "core/error.h"

namespace skymill {

Reader::Delivery LiveReader::read(const Box& box, std::span<std::byte> into) {
    try {
        if (fault_.empty()) return pipe_->read(box, into);
    } catch (const Error& error) {
        fault_ = error.what();
    }
    return {};
}

}  // namespace skymill
