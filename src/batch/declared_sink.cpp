#include "batch/declared_sink.h"

#include <mutex>

namespace skymill {
namespace {

/// HDF5 takes its lock for each of the thousands of calls that lay out a result. Threads that hand it to and fro spend
/// longer waking each other than working, so they take turns at whole results.
std::mutex layout_turn;

class DeclaredSink final : public ResultSink {
public:
    DeclaredSink(std::unique_ptr<ResultSink> sink, const Plan& plan) : sink_(std::move(sink)) {
        const std::scoped_lock turn(layout_turn);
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

    void add_rows(const std::string& group, const Table& rows) override { sink_->add_rows(group, rows); }
    void add_table(const std::string& group, const Table& table) override { sink_->add_table(group, table); }
    Publication& publication() override { return sink_->publication(); }

    void describe(const Attributes& attributes) override {
        const std::scoped_lock turn(layout_turn);
        sink_->describe(attributes);
    }

    void finish(const Attributes& attributes) override {
        const std::scoped_lock turn(layout_turn);
        sink_->finish(attributes);
    }

private:
    std::unique_ptr<ResultSink> sink_;
    std::map<std::pair<std::string, std::string>, StreamSink*> streams_;
};

}  // namespace

std::unique_ptr<ResultSink> with_streams_declared(std::unique_ptr<ResultSink> sink, const Plan& plan) {
    return std::make_unique<DeclaredSink>(std::move(sink), plan);
}

}  // namespace skymill
