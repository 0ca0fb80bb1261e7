#pragma once

#include "scheduler/stream_buffer.h"
#include "scheduler/traversals.h"

namespace skymill {

/// Runs the nodes of a pass on one tile. Rows are pushed into its inputs; each node then runs as far as its inputs and
/// the room in its outputs allow.
class PassRunner {
public:
    /// Gets the rows that a node has just made.
    using Listener = std::function<void(StreamId, const View&)>;
    using Announcer = decltype(Work::announce);

    /// `overflow` has a flag for each node of the graph. `totals` may shrink between calls, when a pipe ends.
    PassRunner(Device& device, Downloads& downloads, const Graph& graph, const Pass& pass, Tile tile,
               const PerGraph<Count>& totals, Buffer overflow, Listener listener, Announcer announce);

    /// With `last`, each node is finished when its rows are done.
    void begin(const Traversal& traversal, bool last);
    /// Ends the traversal where `traversal` does, without starting again.
    void shorten(const Traversal& traversal) { traversal_ = traversal; }

    /// The rows that the input `id` still lacks in this traversal.
    Range lacking(StreamId id) const { return between(buffers_.at(id).end(), traversal_[id].end()); }
    /// As many of the next `rows` of the input `id` as there is room for. The caller fills them.
    View push(StreamId id, Count rows);

    /// Gives each node one turn. False if none could do anything.
    bool advance();
    bool done() const;

private:
    struct Progress {
        Count next_row = 0;
        bool finished = false;
    };

    Work work_for(int index, Range rows) const;
    Count first_needed(StreamId id) const;
    Count runnable_end(int index) const;
    void process(int index, Range rows);
    void finish(int index);

    Device& device_;
    Downloads& downloads_;
    const Graph& graph_;
    const Pass& pass_;
    Tile tile_;
    const PerGraph<Count>& totals_;
    Buffer overflow_;
    Listener listener_;
    Announcer announce_;
    std::map<StreamId, StreamBuffer> buffers_;
    std::map<int, Progress> progress_;
    /// For each stream, the nodes of the pass that read it, and as which of their inputs.
    std::multimap<StreamId, std::pair<int, const Contract::Input*>> readers_;
    Traversal traversal_;
    bool last_traversal_ = false;
};

}  // namespace skymill
