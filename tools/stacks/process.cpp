#include "stacks/process.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "stacks/stopped_thread.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

namespace tutti::stacks {
namespace {

/// A stack that has overflowed may have a million.
constexpr std::size_t most_frames = 512;

int find_elf(Dwfl_Module* module, void** process, const char* name, Dwarf_Addr base, char** file, Elf** elf) {
    const std::string path = static_cast<const Process*>(*process)->path_to(name);
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
        return ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    // This reads the vDSO, and libraries that have been deleted, from the process's memory.
    return dwfl_linux_proc_find_elf(module, process, name, base, file, elf);
}

std::vector<Dwfl_Module*> modules_of(Dwfl* session) {
    std::vector<Dwfl_Module*> modules;
    const auto add = [](Dwfl_Module* module, void** /*data*/, const char* /*name*/, Dwarf_Addr /*start*/, void* list) {
        static_cast<std::vector<Dwfl_Module*>*>(list)->push_back(module);
        return int{DWARF_CB_OK};
    };
    dwfl_getmodules(session, add, &modules, 0);
    return modules;
}

const char* name_of(Dwfl_Module* module, void*** data = nullptr) {
    return dwfl_module_info(module, data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
}

std::optional<Python> find_python(pid_t process, Dwfl_Module* module, std::string_view file) {
    for (int index = Python::is_interpreter(file) ? dwfl_module_getsymtab(module) : 0; index-- > 0;) {
        GElf_Sym symbol{};
        GElf_Addr address = 0;
        const char* name = dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
        if (name && symbol.st_shndx != SHN_UNDEF && std::string_view(name) == Python::runtime_symbol)
            return Python::find(process, file, address);
    }
    return {};
}

} // namespace

Process::Process(pid_t pid) : pid_(pid) {
    static constexpr Dwfl_Callbacks callbacks{.find_elf = find_elf, .find_debuginfo = dwfl_standard_find_debuginfo};
    std::error_code ignored;
    program_ = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), ignored);
    session_.reset(dwfl_begin(&callbacks));
    dwfl_linux_proc_report(session_.get(), pid);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    for (Dwfl_Module* module : modules_of(session_.get())) {
        void** data = nullptr;
        const char* name = name_of(module, &data);
        *data = this;
        if (!python_)
            python_ = find_python(pid, module, name);
    }
    dwfl_linux_proc_attach(session_.get(), pid, true);
}

std::string Process::path_to(const std::string& file) const {
    return file == program_ ? fmt::format("/proc/{}/exe", pid_) : fmt::format("/proc/{}/root/{}", pid_, file);
}

std::vector<pid_t> Process::threads() const {
    std::vector<pid_t> threads{pid_};
    std::error_code error;
    for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", pid_), error), end; task != end;
         task.increment(error)) {
        const pid_t thread = parse_integer<pid_t>(task->path().filename().string()).value_or(pid_);
        if (thread != pid_ && !os::read_file(task->path() / "comm").starts_with("tutti-"))
            threads.push_back(thread);
    }
    return threads;
}

NativeFrame Process::frame_at(Dwarf_Addr address) const {
    Dwfl_Module* module = dwfl_addrmodule(session_.get(), address);
    Dwarf_Addr bias = 0;
    if (!module || !dwfl_module_getelf(module, &bias))
        return {{"", address}};
    return {{name_of(module), address - bias}};
}

RawStack Process::unwind(pid_t thread) {
    using Counters = std::vector<std::pair<Dwarf_Addr, bool>>;
    const auto note = [](Dwfl_Frame* frame, void* list) {
        auto& counters = *static_cast<Counters*>(list);
        Dwarf_Addr counter = 0;
        bool is_activation = false;
        if (!dwfl_frame_pc(frame, &counter, &is_activation))
            return int{DWARF_CB_ABORT};
        counters.emplace_back(counter, is_activation);
        return int{counters.size() < most_frames ? DWARF_CB_OK : DWARF_CB_ABORT};
    };
    Counters counters;
    RawStack stack;
    {
        const StoppedThread stopped(thread);
        dwfl_getthread_frames(session_.get(), thread, note, &counters);
        if (python_)
            stack.python = python_->frames_of(thread);
    }
    if (counters.empty())
        fail(ErrorClass::other, "{}", dwfl_errmsg(-1));
    // A return address may belong to the next line; the byte before it is part of the call.
    for (const auto& [counter, is_activation] : counters) {
        stack.native.push_back(frame_at(is_activation ? counter : counter - 1));
        stack.native.back().is_interrupted = is_activation && stack.native.size() > 1;
    }
    std::ranges::reverse(stack.native);
    stack.is_cut = counters.size() == most_frames;
    return stack;
}

} // namespace tutti::stacks
