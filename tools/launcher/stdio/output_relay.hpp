#pragma once

#include "launcher/stdio/output.hpp"

namespace tutti::launcher {

/// Carries output up the tree, piece by piece, so that no delay on the way can split a line. Only so much is under way
/// on a link, so a slow reader holds back the ranks and never the job's control.
class OutputRelay {
public:
    OutputRelay(runtime::Branch& branch, Output& output) : branch_(branch), output_(output) {}

    static bool takes(Topic topic) { return topic >= Topic::output && topic <= Topic::output_closed; }
    void handle(const ControlMessage& message);
    /// Sends what the parent has room for, and tells the children of the room here.
    void settle();

private:
    struct Flow {
        /// The bytes that the parent has not found room for yet.
        Count in_flight = 0;
        /// The same for each child.
        std::map<DaemonId, Count> owed;
    };

    Flow& flow(int stream) { return flows_.at(static_cast<std::size_t>(stream) - 1); }
    void send_up(int stream);
    void repay(int stream);

    runtime::Branch& branch_;
    Output& output_;
    std::array<Flow, 2> flows_;
};

} // namespace tutti::launcher
