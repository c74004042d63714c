#include "stacks/program_frames.hpp"

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "os/system.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace tutti::stacks {
namespace {

/// Of a longer stack, the middle is left out.
constexpr std::size_t outer_frames = 12;
constexpr std::size_t inner_frames = 28;

using Run = std::span<const NativeFrame>;

bool is_one_of(std::string_view file, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return base_name(file).starts_with(start); });
}

bool is_c_library(std::string_view file) {
    return is_one_of(file, {"libc.so", "libc-2", "libpthread", "ld-linux", "ld-2", "[vdso"});
}

/// Any other code that Tutti calls is a callback of the program's.
bool is_called_by_tutti(std::string_view file) {
    return is_c_library(file) || is_one_of(file, {"libm.so", "libstdc++", "libgcc_s", "libfabric", "libhwloc",
                                                  "libpmix", "libcuda.", "libamdhip", "libasan", "libtsan"});
}

bool is_tutti(std::string_view file) {
    static const std::string folder = os::install_prefix() + "/lib/tutti/";
    return file.starts_with(folder) || is_one_of(file, {"libtutti_", "libmpi_abi.so"});
}

/// A call has many symbols, for profiling and for each of Fortran's manglings. Empty if this is none of a call's.
std::string standard_name(const std::string& symbol) {
    std::string name = lower_case(symbol);
    if (name.starts_with("pmpi") || name.starts_with("pshmem"))
        name.erase(0, 1);
    if (name.starts_with("shmem") || name.starts_with("tutti_"))
        return name;
    if (!name.starts_with("mpi_") && !name.starts_with("mpix_"))
        return name.starts_with("vmpi_") ? symbol : "";
    name.resize(std::min(name.find("_f08"), name.find_last_not_of('_') + 1));
    const std::size_t capitals = name.find('_') + 2;
    for (char& letter : std::span(name).first(std::min(capitals, name.size())))
        letter = static_cast<char>(std::toupper(letter));
    return name;
}

/// Takes the frames at the front that lie in such files.
template <typename Test>
Run take_while(Run& frames, Test test) {
    const Run run(frames.begin(),
                  std::ranges::find_if_not(frames, [&](const NativeFrame& frame) { return test(frame.site.file); }));
    frames = frames.subspan(run.size());
    return run;
}

class Reader {
public:
    /// `process` is null if it has ended.
    Reader(const Process* process, Symbols& symbols) : process_(process), symbols_(symbols) {}

    std::vector<Frame> read(const RawStack& stack) {
        Run rest = stack.native;
        if (stack.is_cut)
            frames_.push_back({"..."});
        else
            skip_start(rest);
        for (bool has_script = false; !rest.empty();) {
            const std::string& file = rest[0].site.file;
            if (is_tutti(file)) {
                add_call(rest);
            } else if (is_c_library(file)) {
                add_native(take_while(rest, is_c_library)[0].site);
            } else if (Python::is_interpreter(file) && !stack.python.empty()) {
                rest = rest.subspan(frames_of_interpreter(rest));
                if (!std::exchange(has_script, true))
                    frames_.insert(frames_.end(), stack.python.begin(), stack.python.end());
            } else {
                add_native(rest[0].site);
                rest = rest.subspan(1);
            }
        }
        return std::move(frames_);
    }

private:
    const std::vector<Frame>& frames_at(const Site& site) {
        return symbols_.frames_at(site, process_ ? process_->path_to(site.file) : site.file);
    }

    /// What precedes main, or a thread's function.
    void skip_start(Run& rest) {
        if (rest.size() > 1 && (!process_ || rest[0].site.file == process_->program()) &&
            is_c_library(rest[1].site.file))
            rest = rest.subspan(1);
        take_while(rest, is_c_library);
    }

    /// Up to the innermost that runs a script, since all of those are shown together.
    std::size_t frames_of_interpreter(Run rest) {
        std::size_t count = 1;
        for (std::size_t place = 0; place < rest.size(); ++place)
            if (Python::is_interpreter(rest[place].site.file) &&
                frames_at(rest[place].site)[0].function == "_PyEval_EvalFrameDefault")
                count = place + 1;
        return count;
    }

    void add_call(Run& rest) {
        frames_.push_back({name_of_call(take_while(rest, is_tutti))});
        if (!rest.empty() && is_called_by_tutti(rest[0].site.file))
            rest = {};
    }

    std::string name_of_call(Run run) {
        for (const NativeFrame& frame : run)
            if (std::string name = standard_name(frames_at(frame.site)[0].function); !name.empty())
                return name;
        return "(inside Tutti)";
    }

    /// A known function has no offset, so that ranks at different places in it are shown together. A run of frames of
    /// which nothing is known takes one line.
    void add_native(const Site& site) {
        for (Frame frame : frames_at(site)) {
            const bool is_unknown = frame.function.empty() && frame.place.empty();
            if (frame.place.empty())
                frame.place = is_unknown ? site.offset_text() : base_name(site.file);
            if (is_unknown && !frames_.empty() && frames_.back().function.empty() && site.file == last_file_)
                frames_.pop_back();
            frames_.push_back(std::move(frame));
        }
        last_file_ = site.file;
    }

    const Process* process_;
    Symbols& symbols_;
    std::vector<Frame> frames_;
    std::string last_file_;
};

/// Its depth is left out, since that would keep ranks apart.
void fold_recursion(std::vector<Frame>& frames) {
    std::vector<Frame> folded;
    for (auto next = frames.begin(); next != frames.end();) {
        const auto end = std::find_if(next, frames.end(), [&](const Frame& frame) { return frame != *next; });
        folded.push_back(*next);
        if (end - next > 1)
            folded.back().function += " (repeated)";
        next = end;
    }
    frames = std::move(folded);
}

} // namespace

std::vector<Frame> program_frames(const RawStack& stack, const Process* process, Symbols& symbols) {
    std::vector<Frame> frames = Reader(process, symbols).read(stack);
    fold_recursion(frames);
    if (frames.size() > outer_frames + inner_frames + 1) {
        frames.erase(frames.begin() + outer_frames + 1, frames.end() - inner_frames);
        frames[outer_frames] = {"..."};
    }
    return frames;
}

bool is_library_worker(const RawStack& stack, const Process& process) {
    std::set<std::string> files;
    for (const NativeFrame& frame : stack.native)
        if (!is_c_library(frame.site.file))
            files.insert(frame.site.file);
    return stack.python.empty() && files.size() <= 1 && !files.contains(process.program());
}

void drop_signal_handler(RawStack& stack) {
    // libdw marks the kernel's own frame too, which directly follows the one that was interrupted.
    auto last = std::ranges::find_if(stack.native.rbegin(), stack.native.rend(), &NativeFrame::is_interrupted);
    while (last != stack.native.rend() && std::next(last) != stack.native.rend() && std::next(last)->is_interrupted)
        ++last;
    if (last != stack.native.rend())
        stack.native.erase(last.base(), stack.native.end());
}

} // namespace tutti::stacks
