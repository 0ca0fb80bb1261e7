#include "batch/declared_sink.h"

namespace skymill {
namespace {

class DeclaredSink final : public OutputSink {
public:
    DeclaredSink(std::unique_ptr<OutputSink> sink, const Plan& plan) : sink_(std::move(sink)) {
        for (const Product& product : plan.wiring.products) {
            const auto* id = std::get_if<StreamId>(&product.id);
            if (id != nullptr) add_stream(product.group, product.name, plan.graph().info(*id));
        }
    }

    StreamSink& add_stream(const std::string& group, const std::string& name, const StreamInfo& info) override {
        StreamSink*& stream = streams_[{group, name}];
        if (stream == nullptr) stream = &sink_->add_stream(group, name, info);
        return *stream;
    }

    void add_table(const std::string& group, const Table& table) override { sink_->add_table(group, table); }
    void commit(const Attributes& attributes) override { sink_->commit(attributes); }

private:
    std::unique_ptr<OutputSink> sink_;
    std::map<std::pair<std::string, std::string>, StreamSink*> streams_;
};

}  // namespace

std::unique_ptr<OutputSink> with_streams_declared(std::unique_ptr<OutputSink> sink, const Plan& plan) {
    return std::make_unique<DeclaredSink>(std::move(sink), plan);
}

}  // namespace skymill
