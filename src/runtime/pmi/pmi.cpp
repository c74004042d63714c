#include "base/error.hpp"
#include "os/net/local_socket.hpp"
#include "runtime/pmi/client.hpp"
#include "runtime/pmi/pmi_message.hpp"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

namespace tutti::runtime::foreign {
namespace {

/// A socket on which each request has one answer.
class PmiLink {
public:
    explicit PmiLink(os::Descriptor socket) : socket_(std::move(socket)) {}

    /// Both versions open with a line of the first.
    void open(PmiVersion version) {
        const int number = version == PmiVersion::one ? 1 : 2;
        const PmiMessage answer =
            ask({"init", {{"pmi_version", std::to_string(number)}, {"pmi_subversion", number == 1 ? "1" : "0"}}},
                "response_to_init");
        if (answer.number("pmi_version") != number)
            fail(ErrorClass::other, "the launcher speaks PMI-{}, not PMI-{}", answer.text("pmi_version"), number);
        version_ = version;
    }

    void send(const PmiMessage& message) { check_open(os::send_all(socket_, encode(message, version_))); }

    /// Nothing if the deadline passes first.
    std::optional<PmiMessage> receive(std::string_view command, os::Deadline deadline) {
        for (os::Descriptor passed;; check_open(os::receive_some(socket_, unread_, passed) >= 0)) {
            std::string_view rest = unread_;
            if (std::optional<PmiMessage> message = take_message(rest, version_)) {
                unread_.erase(0, unread_.size() - rest.size());
                check_answer(*message, command);
                return message;
            }
            if (!os::wait_for(socket_.get(), POLLIN, deadline) && os::Clock::now() >= deadline)
                return {};
        }
    }

    PmiMessage receive(std::string_view command) { return receive(command, os::never).value_or(PmiMessage{}); }

    PmiMessage ask(const PmiMessage& request, std::string_view command) {
        send(request);
        return receive(command);
    }

private:
    static void check_open(bool is_open) {
        if (!is_open)
            fail(ErrorClass::other, "the launcher has closed its PMI connection");
    }

    static void check_answer(const PmiMessage& answer, std::string_view command) {
        if (answer.command != command)
            fail(ErrorClass::other, "the launcher sent '{}' in place of '{}'", answer.command, command);
        if (answer.find("rc") && answer.number("rc") != 0) {
            const std::string* reason = answer.find(answer.find("msg") ? "msg" : "errmsg");
            fail(ErrorClass::other, "the launcher's '{}' reports error {}{}", command, answer.number("rc"),
                 reason ? ": " + *reason : "");
        }
    }

    os::Descriptor socket_;
    PmiVersion version_ = PmiVersion::one;
    std::string unread_;
};

/// All ranks share one space of keys.
std::string key_of(int rank, std::string_view key) {
    return fmt::format("{}-{}", key, rank);
}

class Pmi1 final : public Client {
public:
    Pmi1(PmiLink link, int rank, int size) : link_(std::move(link)), identity_{rank, size} {
        link_.open(PmiVersion::one);
        identity_.app_number = link_.ask({"get_appnum"}, "appnum").number("appnum");
        space_ = link_.ask({"get_my_kvsname"}, "my_kvsname").text("kvsname");
    }

    Identity identity() const override { return identity_; }
    void put(const std::string& key, const std::string& value) override {
        link_.ask({"put", {{"kvsname", space_}, {"key", key_of(identity_.rank, key)}, {"value", value}}}, "put_result");
    }
    std::string get(int rank, const std::string& key) override {
        return link_.ask({"get", {{"kvsname", space_}, {"key", key_of(rank, key)}}}, "get_result").text("value");
    }
    void enter_fence() override { link_.send({"barrier_in"}); }
    bool leave_fence(os::Deadline deadline) override { return link_.receive("barrier_out", deadline).has_value(); }
    void finish() override { link_.ask({"finalize"}, "finalize_ack"); }
    void abort(int status) override { link_.send({"abort", {{"exitcode", std::to_string(status)}}}); }

private:
    PmiLink link_;
    Identity identity_;
    std::string space_;
};

class Pmi2 final : public Client {
public:
    Pmi2(PmiLink link, int rank, std::string_view job) : link_(std::move(link)) {
        link_.open(PmiVersion::two);
        PmiMessage request{"fullinit", {{"pmirank", std::to_string(rank)}, {"threaded", "FALSE"}}};
        if (!job.empty())
            request.fields.emplace_back("pmijobid", job);
        const PmiMessage answer = ask(request);
        identity_ = {answer.number("rank"), answer.number("size"), answer.number("appnum")};
        job_ = ask({"job-getid"}).text("jobid");
    }

    Identity identity() const override { return identity_; }
    void put(const std::string& key, const std::string& value) override {
        ask({"kvs-put", {{"key", key_of(identity_.rank, key)}, {"value", value}}});
    }
    std::string get(int rank, const std::string& key) override {
        return ask({"kvs-get", {{"jobid", job_}, {"srcid", std::to_string(rank)}, {"key", key_of(rank, key)}}})
            .text("value");
    }
    void enter_fence() override { link_.send({"kvs-fence"}); }
    bool leave_fence(os::Deadline deadline) override {
        return link_.receive("kvs-fence-response", deadline).has_value();
    }
    void finish() override { ask({"finalize"}); }
    /// This version has no field for the status.
    void abort(int status) override {
        link_.send({"abort", {{"isworld", "TRUE"}, {"msg", fmt::format("status {}", status)}}});
    }

private:
    PmiMessage ask(const PmiMessage& request) { return link_.ask(request, request.command + "-response"); }

    PmiLink link_;
    Identity identity_;
    std::string job_;
};

/// Linux goes on connecting after a signal, and a second call waits for that.
bool connect_despite_signals(const os::Descriptor& socket, const addrinfo& to) {
    while (::connect(socket.get(), to.ai_addr, to.ai_addrlen) != 0)
        if (errno != EINTR)
            return errno == EISCONN;
    return true;
}

os::Descriptor call_launcher(std::string_view address) {
    const std::size_t colon = address.rfind(':');
    if (colon == std::string_view::npos)
        fail(ErrorClass::other, "PMI_PORT is '{}', which is not HOST:PORT", address);
    const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    if (const int error = ::getaddrinfo(std::string(address.substr(0, colon)).c_str(),
                                        std::string(address.substr(colon + 1)).c_str(), &wanted, &first))
        fail(ErrorClass::other, "cannot resolve PMI_PORT, '{}': {}", address, ::gai_strerror(error));
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(first, ::freeaddrinfo);
    for (const addrinfo* each = first; each; each = each->ai_next) {
        os::Descriptor socket(::socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
        if (socket && connect_despite_signals(socket, *each))
            return socket;
    }
    fail_with_errno(ErrorClass::other, fmt::format("cannot reach PMI_PORT, '{}'", address));
}

} // namespace

std::unique_ptr<Client> connect_by_pmi1(os::Descriptor socket, int rank, int size) {
    return std::make_unique<Pmi1>(PmiLink(std::move(socket)), rank, size);
}

std::unique_ptr<Client> connect_by_pmi2(os::Descriptor socket, int rank, std::string_view job) {
    return std::make_unique<Pmi2>(PmiLink(std::move(socket)), rank, job);
}

std::unique_ptr<Client> connect_by_pmi_port(std::string_view address, int id) {
    PmiLink link(call_launcher(address));
    link.ask({"initack", {{"pmiid", std::to_string(id)}}}, "initack");
    const int size = link.receive("set").number("size");
    const int rank = link.receive("set").number("rank");
    link.receive("set"); // Whether to print debugging output.
    return std::make_unique<Pmi1>(std::move(link), rank, size);
}

} // namespace tutti::runtime::foreign
