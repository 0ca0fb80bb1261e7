#include "io/export/filterbank_writer.h"

#include "core/error.h"
#include "io/result/dataset_writer.h"

namespace skymill {
namespace {

std::vector<Count> shape_of(const FilterbankHeader& header) {
    return {header.rows, header.beams * header.pols, header.channels};
}

class SigprocFile final : public FilterbankWriter {
public:
    SigprocFile(const File& file, const FilterbankHeader& header) : file_(file), bits_(header.bits) {
        const std::string text = header.sigproc();
        file.write(text);
        bytes_ = {std::ssize(text), shape_of(header), 1};
        bytes_.shape[2] = header.channels * bits_ / 8;
    }

    void write(const Box& box, std::span<const std::byte> samples) override {
        bytes_.write(file_, {box[0], box[1], {box[2].first * bits_ / 8, box[2].count * bits_ / 8}}, samples);
    }

    void finish() override {}

private:
    const File& file_;
    Count bits_;
    FileArray bytes_;
};

class SigprocPipe final : public FilterbankWriter {
public:
    SigprocPipe(const File& pipe, const FilterbankHeader& header) : pipe_(pipe), shape_(shape_of(header)) {
        pipe.write(header.sigproc());
    }

    void write(const Box& box, std::span<const std::byte> samples) override {
        if (box != Box{{rows_, box[0].count}, {0, shape_[1]}, {0, shape_[2]}}) {
            fail(
                "{} takes whole spectra in order, but the run is split into tiles to fit the device; raise --memory, "
                "or export to a file",
                pipe_.name());
        }
        pipe_.write(samples);
        rows_ = box[0].end();
    }

    void finish() override {}

private:
    const File& pipe_;
    std::vector<Count> shape_;
    Count rows_ = 0;
};

hid_t sample_type(Count bits) {
    if (bits == 32) return H5T_NATIVE_FLOAT;
    return bits == 16 ? H5T_NATIVE_UINT16 : H5T_NATIVE_UINT8;
}

class Hdf5File final : public FilterbankWriter {
public:
    Hdf5File(const File& file, const FilterbankHeader& header)
        : output_(file, file.name(), header.rows == unknown_length) {
        hdf5::write_attributes(output_.root(), {{"CLASS", "FILTERBANK"}, {"VERSION", "1.0"}}, output_.attempt());
        data_ = std::make_unique<hdf5::DatasetWriter>(output_, output_.root(), "data", sample_type(header.bits),
                                                      shape_of(header));
        hdf5::label_dimensions(data_->id(), {"time", "feed_id", "frequency"}, output_.attempt());
        data_->set_attributes(header.keywords());
    }

    void write(const Box& box, std::span<const std::byte> samples) override {
        data_->write(box, samples);
        if (output_.is_live()) output_.flush();
    }

    void finish() override {
        hdf5::quiet();
        data_.reset();
        output_.close();
    }

private:
    hdf5::Output output_;
    std::unique_ptr<hdf5::DatasetWriter> data_;
};

}  // namespace

std::unique_ptr<FilterbankWriter> write_sigproc(const File& file, const FilterbankHeader& header) {
    return std::make_unique<SigprocFile>(file, header);
}

std::unique_ptr<FilterbankWriter> stream_sigproc(const File& pipe, const FilterbankHeader& header) {
    return std::make_unique<SigprocPipe>(pipe, header);
}

std::unique_ptr<FilterbankWriter> write_filterbank_hdf5(const File& file, const FilterbankHeader& header) {
    return std::make_unique<Hdf5File>(file, header);
}

}  // namespace skymill
