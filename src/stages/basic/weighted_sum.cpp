#include "stages/basic/weighted_sum.h"

#include "compute/matrix_product.h"

namespace skymill {
namespace {

/// A longer sum is cut into segments, which keeps it accurate and gives the device more to do at once.
constexpr Count longest_segment = 1024;

class WeightedSummer : public Operator {
public:
    WeightedSummer(WeightedSum sum, const StreamInfo& input)
        : sum_(std::move(sum)),
          element_(input.element),
          parts_(is_complex(element_) ? 2 : 1),
          length_(input.axis(sum_.along).length),
          sets_(std::ssize(sum_.weights[0]) / length_),
          segments_(ceil_div(length_, longest_segment)),
          terms_(ceil_div(length_, segments_)) {}

    Count scratch_bytes(const Extent& extent) const override {
        const MatrixProduct shape = product(extent.inputs[0], extent.rows);
        return bytes(shape, shape.lines, shape.terms) + bytes(shape, shape.outputs, shape.terms) +
               bytes(shape, shape.outputs, shape.lines) + sum_.result.length * 16;
    }

    void start(Work& work) override {
        weights_ = is_double(element_) ? work.device.constant(real_weights<double>())
                                       : work.device.constant(real_weights<float>());
        spans_ = work.device.constant(spans());
    }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const MatrixProduct shape = product(*in.info, in.rows.count);
        const auto [lines, length, inner] = in.info->split(sum_.along);
        const Count outer = lines * (in.info->streamed ? in.rows.count : 1);
        const auto arguments = [&, inner = inner](std::initializer_list<Argument> own) {
            std::vector<Argument> all{in.data,
                                      outer,
                                      length_,
                                      inner,
                                      inner / sets_,
                                      static_cast<int>(segments_),
                                      static_cast<int>(terms_),
                                      parts_,
                                      int{sum_.mean}};
            all.insert(all.end(), own);
            return all;
        };
        const Buffer values = work.device.allocate(bytes(shape, shape.lines, shape.terms));
        const Buffer sums = work.device.allocate(bytes(shape, shape.outputs, shape.lines));
        const ProgramSource source = program_for("weighted_sum.cl", element_);
        work.launch(source, "gather_terms", Grid::over(outer * inner * segments_ * terms_), arguments({values}));
        multiply(work.device, shape, values, weights_, sums);
        work.launch(source, "finish_sums", Grid::over(outer * sum_.result.length * inner),
                    arguments({sums, weights_, spans_, static_cast<int>(sum_.result.length), work.outputs[0].data,
                               work.overflow}));
    }

    void finish(Work& /*work*/) override { weights_ = spans_ = {}; }

private:
    MatrixProduct product(const StreamInfo& info, Count rows) const {
        const Count lines = (info.streamed ? rows : 1) * info.row_size() / (length_ * sets_);
        return {sets_ * segments_, lines * (sum_.mean ? 2 : 1), terms_ * parts_, sum_.result.length * parts_,
                is_double(element_)};
    }

    Count bytes(const MatrixProduct& shape, Count rows, Count columns) const {
        return shape.batch * rows * columns * element_bytes(element_) / parts_;
    }

    /// A complex weight becomes a real 2 x 2 block, so that one compiled GEMM serves real and complex values.
    template <typename Real>
    std::vector<Real> real_weights() const {
        const Count width = terms_ * parts_;
        std::vector<Real> matrix(sets_ * segments_ * sum_.result.length * parts_ * width);
        for (Count output = 0; output < sum_.result.length; ++output) {
            for (Count i = 0; i < length_ * sets_; ++i) {
                const std::complex<Real> weight(sum_.weights[output][i]);
                const Count entry = i / sets_;
                const Count row = ((i % sets_ * segments_ + entry / terms_) * sum_.result.length + output) * parts_;
                Real* block = &matrix[row * width + entry % terms_ * parts_];
                block[0] = weight.real();
                if (parts_ == 1) continue;
                block[1] = -weight.imag();
                block[width] = weight.imag();
                block[width + 1] = weight.real();
            }
        }
        return matrix;
    }

    /// For each output, the first entry with a weight and the one after the last.
    std::vector<Count> spans() const {
        std::vector<Count> bounds;
        for (const auto& weights : sum_.weights) {
            Range span;
            for (Count i = 0; i < std::ssize(weights); ++i) {
                if (weights[i] != 0.0) span = hull(span, {i / sets_, 1});
            }
            bounds.insert(bounds.end(), {span.first, span.end()});
        }
        return bounds;
    }

    WeightedSum sum_;
    Element element_;
    int parts_;
    Count length_;
    Count sets_;
    Count segments_;
    Count terms_;
    Buffer weights_;
    Buffer spans_;
};

}  // namespace

StreamId add_weighted_sum(Graph& graph, StreamId input, WeightedSum sum) {
    const StreamInfo& given = graph.info(input);
    if (given.element == Element::int32) fail<UsageError>("the input holds indices, which cannot be summed");
    if (sum.result.name != sum.along && given.has(sum.result.name)) {
        fail<UsageError>("the input already has an axis '{}'", sum.result.name);
    }
    StreamInfo info = given;
    info.axis(sum.along) = sum.result;
    std::vector<std::string> tied = sum.varying;
    tied.push_back(sum.along);
    const Contract contract{.inputs = {{input}}, .outputs = {{info}}, .independent_axes = axes_other_than(given, tied)};
    return graph.add(contract, std::make_unique<WeightedSummer>(std::move(sum), given)).outputs[0];
}

}  // namespace skymill
