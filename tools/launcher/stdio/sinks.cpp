#include "launcher/stdio/sinks.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace tutti::launcher {
namespace {

struct stat status_of(int descriptor) {
    struct stat status {};
    ::fstat(descriptor, &status);
    return status;
}

/// A terminal is also known as /dev/tty, so its inode does not tell.
std::pair<dev_t, ino_t> identity_of(int stream) {
    if (unsigned device = 0; ::isatty(stream) == 1 && ::ioctl(stream, TIOCGDEV, &device) == 0)
        return {device, 0};
    return {status_of(stream).st_dev, status_of(stream).st_ino};
}

std::shared_ptr<Destination> destination_for(os::Descriptor file, std::string path = {}) {
    auto destination = std::make_shared<Destination>();
    destination->is_regular = S_ISREG(status_of(file.get()).st_mode);
    destination->file = std::move(file);
    destination->path = std::move(path);
    return destination;
}

/// No descriptor for a named pipe that nobody reads yet.
os::Descriptor create_file(const std::string& path) {
    for (std::size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string::npos;)
        ::mkdir(path.substr(0, slash).c_str(), 0777);
    const int number = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0666);
    if (struct stat status{};
        number < 0 && errno == ENXIO && ::stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode))
        return {};
    return os::Descriptor::checked(number, "write " + path);
}

} // namespace

void Sink::put(OutputPiece piece) {
    if (piece.text.empty() || is_closed_)
        return;
    if (!writer_) {
        held_bytes_ += piece.text.size();
        return held_.push_back(std::move(piece));
    }
    if (open_line_) {
        const std::uint64_t open = std::exchange(*open_line_, piece.text.ends_with('\n') ? 0 : piece.source);
        if (open != 0 && open != piece.source)
            piece.text.insert(piece.text.begin(), '\n');
    }
    writer_->write(destination_, std::move(piece.text));
}

std::vector<OutputPiece> Sink::take(std::size_t bytes) {
    std::vector<OutputPiece> pieces;
    for (const std::size_t before = held_bytes_; !held_.empty() && before - held_bytes_ < bytes; held_.pop_front()) {
        held_bytes_ -= held_.front().text.size();
        pieces.push_back(std::move(held_.front()));
    }
    return pieces;
}

void Sink::close() {
    is_closed_ = true;
    writer_ = nullptr;
    held_.clear();
    held_bytes_ = 0;
}

Sinks::Sinks() {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        Sink& sink = standard(stream);
        const bool is_shared = stream == STDERR_FILENO && identity_of(stream) == identity_of(STDOUT_FILENO);
        sink.name_ = "the job's output";
        sink.is_terminal_ = ::isatty(stream) == 1;
        sink.writer_ = is_shared ? standard(STDOUT_FILENO).writer_ : &add_writer();
        sink.open_line_ = is_shared ? standard(STDOUT_FILENO).open_line_ : std::make_shared<std::uint64_t>();
        sink.destination_ =
            destination_for(os::Descriptor::checked(::fcntl(stream, F_DUPFD_CLOEXEC, 0), "use the standard streams"));
    }
}

Sinks::Sinks(bool output_is_terminal) {
    standard(STDOUT_FILENO).is_terminal_ = output_is_terminal;
}

Writer& Sinks::add_writer() {
    if (!wake_up_)
        wake_up_ = std::make_shared<os::Descriptor>(
            os::Descriptor::checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "pass on the output"));
    return writers_.emplace_back(wake_up_);
}

Sink& Sinks::file(const std::string& path) {
    if (const auto known = files_.find(path); known != files_.end())
        return *known->second;
    Sink sink;
    sink.name_ = path;
    sink.destination_ = destination_for(create_file(path), path);
    if (sink.destination_->is_regular && !file_writer_)
        file_writer_ = &add_writer();
    sink.writer_ = sink.destination_->is_regular ? file_writer_ : &add_writer();
    return *(files_[path] = &sinks_.emplace_back(std::move(sink)));
}

std::vector<std::string> Sinks::close_failed() {
    std::vector<std::string> reasons;
    for (Writer& writer : writers_) {
        if (os::Clock::now() < give_up_at(writer))
            continue;
        writer.abandon();
        const auto is_served = [&](const Sink& sink) { return sink.writer_ == &writer; };
        if (const auto sink = std::ranges::find_if(sinks_, is_served); sink != sinks_.end())
            reasons.push_back(fmt::format("dropped the rest of {}, since none was taken for {} s",
                                          &writer == file_writer_ ? "the output files" : sink->name_,
                                          patience_.count()));
        for (Sink& sink : sinks_)
            if (is_served(sink))
                sink.close();
    }
    for (Sink& sink : sinks_) {
        const int error = sink.writer_ ? sink.destination_->error.load() : 0;
        if (error != 0)
            sink.close();
        if (error != 0 && (error != EPIPE || !sink.destination_->path.empty()))
            reasons.push_back(fmt::format("cannot write {}: {}", sink.name_, std::strerror(error)));
    }
    return reasons;
}

void Sinks::watch(EventLoop& loop) {
    if (wake_up_)
        loop.watch(wake_up_->get(), POLLIN, [this] {
            eventfd_t count = 0;
            ::eventfd_read(wake_up_->get(), &count);
        });
    for (const Writer& writer : writers_)
        loop.wake_by(give_up_at(writer));
}

void Sinks::limit_patience(std::chrono::seconds patience) {
    patience_ = patience;
    impatient_since_ = std::min(impatient_since_, os::Clock::now());
}

os::Deadline Sinks::give_up_at(const Writer& writer) const {
    const os::Deadline start = std::max(writer.stalled_since(), impatient_since_);
    return start == os::never ? os::never : start + patience_;
}

/// A writer notes an error before it counts the text as done, so a failure is never missed.
bool Sinks::is_flushed() const {
    return std::ranges::all_of(sinks_, [](const Sink& sink) {
        return sink.backlog() == 0 && (!sink.writer_ || sink.destination_->error == 0);
    });
}

} // namespace tutti::launcher
