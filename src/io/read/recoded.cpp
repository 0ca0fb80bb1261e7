#include "io/read/recoded.h"

#include <utility>

#include "io/read/scratch.h"

namespace skymill {
namespace {

class RecodedReader : public FormatReader {
public:
    RecodedReader(Opened stored, SampleFormat samples, Recode recode)
        : stored_(std::move(stored)), recode_(std::move(recode)) {
        info_ = stored_->info();
        info_.samples = std::move(samples);
    }

    Delivery read(const Box& box, std::span<std::byte> into) override {
        const SampleFormat& format = stored_->info().samples;
        const bool in_place = format.bits() == info_.samples.bits();
        const Scratch scratch(in_place ? 0 : format.bytes(box_size(box)));
        const std::span<std::byte> bytes = in_place ? into : scratch.bytes();
        Delivery delivery = stored_->read(box, bytes);
        Box present = box;
        present[time_axis].count = delivery.rows;
        const Count count = box_size(present);
        if (count > 0) recode_(present, bytes.first(format.bytes(count)), into.first(info_.samples.bytes(count)));
        return delivery;
    }

private:
    Opened stored_;
    Recode recode_;
};

}  // namespace

Opened recoded(Opened stored, SampleFormat samples, Recode recode) {
    return std::make_unique<RecodedReader>(std::move(stored), std::move(samples), std::move(recode));
}

}  // namespace skymill
