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
    : signals_(std::move(signals)), neighbours_(loop_, self, std::move(parent)),
      branch_(self.station, {self.fanout}, neighbours_), node_(loop_, output_, branch_, self.host, [this] {
          if (input_)
              streams_.fetch_input(std::move(input_));
      }) {}

Launcher::Launcher(os::Descriptor signals) : Launcher(std::move(signals), own_welcome(), std::nullopt) {
    head_ = std::make_unique<Head>(*this);
}

Launcher::Launcher(os::Descriptor signals, const Welcome& self, Link parent, StandardStreams streams)
    : Launcher(std::move(signals), self, std::move(parent)) {
    input_ = std::move(streams[STDIN_FILENO]);
    streams_.send_output(STDOUT_FILENO, std::move(streams[STDOUT_FILENO]));
    streams_.send_output(STDERR_FILENO, std::move(streams[STDERR_FILENO]));
}

int Launcher::run() {
    if (head_) {
        serve_while([this] { return supervisor().has_jobs(); });
        branch_.send(every_station, Topic::dismiss, 0, supervisor().exit_status());
    }
    serve_while([this] { return !dismissal_; });
    dismiss_daemons();
    flush_output(dismissal_ == 0);
    if (!head_) {
        take_leave();
        return 0;
    }
    return supervisor().exit_status() == 0 && output_.has_failed() ? 1 : supervisor().exit_status();
}

void Launcher::dismiss_daemons() {
    neighbours_.abandon_latecomers(branch_);
    const auto is_more_to_come = [this] { return neighbours_.has_children() || streams_.receives_output(); };
    serve_while([&] { return is_more_to_come() && !was_interrupted_; });
    serve_while(is_more_to_come, os::Clock::now() + 2s);
    if (head_)
        supervisor().flush_reports();
}

void Launcher::flush_output(bool may_have_filters) {
    // A process that a rank left behind may be a filter, such as tee, that is still passing its output on.
    if (may_have_filters && os::has_children())
        serve_while([this] { return output_.has_writers(); }, os::Clock::now() + 500ms);
    os::kill_children();
    output_.close_all();
    serve_while([this] { return !output_.is_flushed() && !was_interrupted_; });
    // After an interrupt, a reader that has stalled is not waited for.
    serve_while([this] { return !output_.is_flushed(); }, os::Clock::now() + 500ms);
}

void Launcher::take_leave() {
    ::dup2(STDIN_FILENO, STDOUT_FILENO);
    ::dup2(STDIN_FILENO, STDERR_FILENO);
    serve_while([this] { return streams_.sends_output(); });
    neighbours_.take_leave();
    serve_while([this] { return neighbours_.has_backlog(); });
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
        }
        server_.settle();
    } while (deliver_letters());
    streams_.settle();
    neighbours_.flush();
}

bool Launcher::deliver_letters() {
    bool has_delivered = false;
    for (; const std::optional<Letter> letter = branch_.take(); has_delivered = true)
        deliver(*letter);
    return has_delivered;
}

void Launcher::deliver(const Letter& letter) {
    if (letter.topic == Topic::dismiss) {
        dismissal_ = wire::decode<std::int32_t>(letter.body);
    } else if (letter.to == every_station) {
        node_.handle(letter);
    } else if (letter.topic == Topic::inquiry || letter.topic == Topic::census) {
        census_.handle(letter);
    } else if (letter.topic == Topic::answer) {
        const auto answer = wire::decode<bootstrap::Answer>(letter.body);
        server_.send(answer.client, answer.message);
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
