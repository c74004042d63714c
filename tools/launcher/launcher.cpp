#include "launcher/launcher.hpp"

#include "base/settings.hpp"
#include "launcher/keeper.hpp"
#include "os/system.hpp"

#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tutti::launcher {
namespace {

using namespace std::chrono_literals;

Welcome own_welcome() {
    // The ranks report any other setting that is wrong.
    Settings chosen{};
    for (const SettingInfo& info : settings_table()) {
        const auto* field = std::get_if<Count Settings::*>(&info.field);
        if (!field || (*field != &Settings::launch_fanout && *field != &Settings::link_timeout))
            continue;
        const char* text = std::getenv(std::string(info.variable).c_str());
        assign_setting(chosen, info, text && *text ? text : info.default_value);
    }
    return {head_station, os::host_name(), static_cast<int>(chosen.launch_fanout),
            static_cast<int>(chosen.link_timeout), ::isatty(STDOUT_FILENO) == 1};
}

} // namespace

Launcher::Head::Head(Launcher& launcher)
    : replica([&launcher](std::uint64_t client, const auto& message) { launcher.branch_.answer(client, message); }),
      supervisor(launcher.loop_, launcher.output_, launcher.branch_, launcher.node_, replica),
      desk(launcher.loop_, launcher.branch_, launcher.census_, supervisor, replica),
      watchdog(launcher.loop_, launcher.branch_, launcher.census_, supervisor) {}

Launcher::Launcher(os::Descriptor signals, const Welcome& self, std::optional<Link> parent)
    : signals_(std::move(signals)), output_(self), neighbours_(loop_, self, std::move(parent)),
      branch_(self.station, {self.fanout}, neighbours_), node_(loop_, output_, branch_, self.host, [this] {
          if (input_)
              streams_.fetch_input(std::move(input_));
      }) {}

Launcher::Launcher(os::Descriptor signals) : Launcher(std::move(signals), own_welcome(), std::nullopt) {
    head_ = std::make_unique<Head>(*this);
}

Launcher::Launcher(os::Descriptor signals, const Welcome& self, Link parent, os::Descriptor input)
    : Launcher(std::move(signals), self, std::move(parent)) {
    input_ = std::move(input);
}

int Launcher::run() {
    serve_while([this] { return !dismissal_; });
    wind_down();
    if (head_)
        return supervisor().exit_status() == 0 && output_.has_failed() ? 1 : supervisor().exit_status();
    neighbours_.take_leave();
    serve_while([this] { return neighbours_.has_backlog(); });
    return 0;
}

void Launcher::wind_down() {
    Leftovers leftovers(output_);
    neighbours_.abandon_latecomers(branch_);
    wait_while([this] { return neighbours_.has_children(); }, 2s);
    if (head_)
        supervisor().flush_reports();
    await_leftovers(leftovers);
    os::kill_children();
    output_.close_all();
    if (head_)
        supervisor().flush_reports();
    wait_while([this] { return !output_.sinks().is_flushed(); }, 500ms);
}

/// No event tells of a grandchild's end, or of idleness, so they are looked at in intervals.
void Launcher::await_leftovers(Leftovers& leftovers) {
    os::Deadline next_look;
    auto interval = 5ms;
    wait_while(
        [&] {
            const bool is_due = os::Clock::now() >= next_look;
            if (is_due)
                next_look = os::Clock::now() + (interval = std::min(2 * interval, 250ms));
            loop_.wake_by(next_look);
            return is_due ? leftovers.are_awaited(job_end()) : os::has_children();
        },
        2s);
}

JobEnd Launcher::job_end() const {
    const Dismissal dismissal = dismissal_.value_or(Dismissal{});
    if (dismissal.is_hurried || (dismissal.has_failed && node_.has_ended_ranks()))
        return JobEnd::cut_short;
    return dismissal.has_failed ? JobEnd::failed : JobEnd::good;
}

void Launcher::wait_while(const std::function<bool()>& condition, std::chrono::milliseconds after_interrupt) {
    bool holds = true;
    serve_while([&] { return (holds = condition()) && !was_interrupted_; });
    if (holds)
        serve_while(condition, os::Clock::now() + after_interrupt);
}

void Launcher::serve_while(const std::function<bool()>& condition, os::Deadline deadline) {
    for (;;) {
        settle();
        if (!condition() || os::Clock::now() >= deadline)
            return;
        loop_.watch(signals_.get(), POLLIN, [this] { read_signals(); });
        server_.watch(loop_);
        if (head_)
            watch_for_head();
        output_.watch(loop_);
        streams_.watch(loop_);
        neighbours_.watch();
        loop_.wake_by(deadline);
        loop_.turn();
    }
}

void Launcher::watch_for_head() {
    head_->desk.for_each_name(
        [this](const os::Descriptor& listener, JobId job) { server_.watch_listener(loop_, listener, job); });
    if (!head_->suspension && neighbours_.has_children()) {
        head_->suspension.emplace([this](int signal) {
            branch_.send(every_station, Topic::signal, 0, signal);
            neighbours_.flush();
        });
    }
    if (head_->suspension)
        head_->suspension->watch(loop_);
}

void Launcher::settle() {
    for (const LostStation& lost : neighbours_.settle(branch_))
        branch_.send(branch_.self(), Topic::lost_station, 0, lost);
    deliver_letters();
    do {
        if (head_) {
            supervisor().retire_jobs();
            // Names go before any reply does, so that whoever hears that one is gone can publish it again.
            head_->desk.settle();
            update_dismissal();
        }
        server_.settle();
    } while (deliver_letters());
    streams_.settle();
    output_.settle();
    relay_.settle();
    neighbours_.flush();
}

void Launcher::update_dismissal() {
    const Dismissal due{supervisor().exit_status() != 0, was_interrupted_ || watchdog().is_time_up()};
    if (!supervisor().has_jobs() && dismissal_ != due)
        branch_.send(every_station, Topic::dismiss, 0, due);
}

bool Launcher::deliver_letters() {
    bool has_delivered = false;
    for (; const std::optional<Letter> letter = branch_.take(); has_delivered = true)
        deliver(*letter);
    return has_delivered;
}

void Launcher::deliver(const Letter& letter) {
    if (letter.topic == Topic::dismiss) {
        dismissal_ = wire::decode<Dismissal>(letter.body);
        if (dismissal_->is_hurried)
            output_.sinks().limit_patience(2s);
    } else if (letter.to == every_station) {
        node_.handle(letter);
    } else if (letter.topic == Topic::inquiry || letter.topic == Topic::census) {
        census_.handle(letter);
    } else if (letter.topic == Topic::answer) {
        const auto answer = wire::decode<bootstrap::Answer>(letter.body);
        server_.send(answer.client, answer.message);
    } else if (OutputRelay::takes(letter.topic)) {
        relay_.handle(letter);
    } else if (letter.topic >= Topic::stream_open) {
        streams_.handle(letter);
    } else if (letter.topic == Topic::lost_station) {
        const auto lost = wire::decode<LostStation>(letter.body);
        streams_.drop_under(lost.station);
        census_.do_without(lost.station);
        if (head_)
            supervisor().handle(letter);
        else
            branch_.send(head_station, Topic::lost_station, 0, lost);
    } else if (letter.topic == Topic::request || letter.topic == Topic::hang_up) {
        head_->desk.handle(letter);
    } else {
        supervisor().handle(letter);
    }
}

void Launcher::read_signals() {
    // Children are reaped last, so that ranks that die of the user's Ctrl-C are not blamed for it.
    for (signalfd_siginfo info{}; ::read(signals_.get(), &info, sizeof info) > 0;) {
        const auto signal = static_cast<int>(info.ssi_signo);
        if (signal == keeper_died) {
            os::kill_children();
            ::_exit(1);
        }
        if (signal == SIGUSR1 || signal == SIGUSR2) {
            if (head_)
                branch_.send(every_station, Topic::signal, 0, signal);
        } else if (signal != SIGCHLD && signal != SIGPIPE && signal != SIGXFSZ) {
            if (!head_)
                fail(ErrorClass::other, "the daemon got {}", os::describe_signal(signal));
            supervisor().interrupt(signal);
            was_interrupted_ = true;
        }
    }
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
        node_.note_exit(child, status);
        neighbours_.note_exit(child, status);
    }
}

} // namespace tutti::launcher
