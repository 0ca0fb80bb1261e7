#pragma once

#include "io/read/reader.h"

namespace skymill {

/// A pipe that damage ends instead of failing, since what came before it cannot be had again.
class LiveReader final : public Reader {
public:
    /// The message of the damage is left in `fault`, which must outlive it.
    LiveReader(std::unique_ptr<Reader> pipe, std::string& fault) : pipe_(std::move(pipe)), fault_(fault) {}

    const RecordingInfo& info() const override { return pipe_->info(); }
    Delivery read(const Box& box, std::span<std::byte> into) override;

private:
    std::unique_ptr<Reader> pipe_;
    std::string& fault_;
};

}  // namespace skymill
