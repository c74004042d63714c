#include "profiler/live.hpp"

#include "base/text.hpp"
#include "os/net/inet_socket.hpp"
#include "os/net/local_socket.hpp"
#include "os/system.hpp"
#include "profiler/report/formats.hpp"

#include <poll.h>

namespace tutti::profiler {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_request = 16 * kib;
constexpr std::size_t most_clients = 32;
constexpr auto patience = 60s;

/// Takes the same time wherever they differ.
bool is_same_secret(std::string_view given, std::string_view secret) {
    unsigned difference = given.size() != secret.size();
    for (std::size_t at = 0; at < std::min(given.size(), secret.size()); ++at)
        difference |= static_cast<unsigned char>(given[at] ^ secret[at]);
    return difference == 0;
}

std::string response(std::string_view status, std::string_view type, std::string_view body) {
    return fmt::format(
        "HTTP/1.1 {}\r\nContent-Type: {}; charset=utf-8\r\nContent-Length: {}\r\nCache-Control: no-store\r\n"
        "Referrer-Policy: no-referrer\r\nX-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n{}",
        status, type, body.size(), body);
}

} // namespace

LiveServer::LiveServer(std::uint16_t port, std::function<std::string()> current_json)
    : current_json_(std::move(current_json)),
      token_(fmt::format("{:016x}{:016x}", os::random_bits(), os::random_bits())) {
    const os::IpAddress loopback{{127, 0, 0, 1}};
    if (!(listener_ = os::listen_on(&loopback, port)))
        fail(ErrorClass::other, "--live cannot listen on port {}, which is taken", port);
    thread_ = std::thread([this] { run(); });
}

LiveServer::~LiveServer() {
    stop_.writer = {};
    thread_.join();
}

std::string LiveServer::address() const {
    return fmt::format("http://127.0.0.1:{}/?token={}", os::port_of(listener_), token_);
}

void LiveServer::run() {
    for (;;) {
        std::vector<pollfd> watched{{stop_.reader.get(), POLLIN}, {listener_.get(), POLLIN}};
        for (const Client& client : clients_)
            watched.push_back({client.socket.get(), client.answer.empty() ? short{POLLIN} : short{POLLOUT}});
        ::poll(watched.data(), watched.size(),
               os::poll_timeout(clients_.empty() ? os::never : clients_.front().deadline));
        if (watched.front().revents != 0)
            return;
        try {
            if (os::Descriptor socket = os::accept_connection(listener_))
                clients_.push_back({std::move(socket), os::Clock::now() + patience});
            if (clients_.size() > most_clients)
                clients_.pop_front();
            clients_.remove_if(
                [this](Client& client) { return !serve(client) || os::Clock::now() >= client.deadline; });
        } catch (const std::exception&) { // Short of memory or descriptors, the run matters more than its viewers.
            clients_.clear();
            os::wait_for(stop_.reader.get(), POLLIN, os::Clock::now() + 1s);
        }
    }
}

bool LiveServer::serve(Client& client) const {
    if (client.answer.empty()) {
        os::Descriptor none;
        if (os::receive_some(client.socket, client.request, none) < 0 || client.request.size() > longest_request)
            return false;
        if (client.request.find("\r\n\r\n") == std::string::npos)
            return true;
        client.answer = answer(client.request);
    }
    const long sent = os::send_some(client.socket, client.answer, {});
    return sent >= 0 && !client.answer.erase(0, static_cast<std::size_t>(sent)).empty();
}

std::string LiveServer::answer(std::string_view request) const {
    const std::vector<std::string_view> words = split(request.substr(0, request.find('\r')), " ?");
    if (words.size() != 4 || !is_same_secret(words[2], "token=" + token_))
        return response("403 Forbidden", "text/plain", "Use the address that tutti profile has printed.\n");
    if (words[0] == "GET" && words[1] == "/")
        return response("200 OK", "text/html", as_page(Page::profile, current_json_()));
    if (words[0] == "GET" && words[1] == "/report.json")
        return response("200 OK", "application/json", current_json_());
    return response("404 Not Found", "text/plain", "There are / and /report.json, to GET.\n");
}

} // namespace tutti::profiler
