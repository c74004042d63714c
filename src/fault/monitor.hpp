#pragma once

#include "engine/runtime.hpp"
#include "fault/deadlock/probe.hpp"
#include "fault/job_connection.hpp"
#include "fault/ulfm/agreement.hpp"
#include "fault/ulfm/failure_detector.hpp"

namespace tutti::fault {

/// All that watches one runtime for hangs and failures.
class Monitor final : public engine::Hooks {
public:
    /// The runtime owns it.
    static void install(engine::Runtime& runtime);
    static Monitor& current() { return static_cast<Monitor&>(engine::current_runtime().hooks()); }

    Agreement::Table agreements;
    FailureDetector failures;
    ConnectedJobs jobs;
    DeadlockProbe deadlocks;

private:
    explicit Monitor(engine::Runtime& runtime) : failures(runtime), jobs(runtime, failures), deadlocks(runtime) {}

    bool on_new_peer(JobId job) override { return failures.watch(job); }
    void on_agreement_packet(engine::Peer& from, const engine::Packet& packet) override {
        Agreement::on_packet(from, packet);
    }
    void on_disconnect() override { jobs.forget_parted_soon(); }
    void on_idle_epoch() override { deadlocks.begin_idle_epoch(); }
    bool on_idle_wait(engine::Wakeup wakeup) override { return deadlocks.answer_from_wait(wakeup); }
    void on_sleep() override { jobs.look(); }
    void on_idle_poll() override {
        deadlocks.answer_from_poll();
        jobs.look();
    }
};

} // namespace tutti::fault
