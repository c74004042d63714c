// NVRTC and hipRTC, which differ only in their names.
#include "base/error.hpp"
#include "memory/gpu/vendors.hpp"

#include <dlfcn.h>

namespace tutti::memory::gpu {
namespace {

class Compiler {
public:
    Compiler(Vendor vendor, void* library) : is_cuda_(vendor == Vendor::cuda), library_(library) {}
    Compiler(const Compiler&) = delete;
    Compiler& operator=(const Compiler&) = delete;
    ~Compiler() {
        if (auto* destroy = find<void**>("DestroyProgram"); destroy && program_)
            destroy(&program_);
    }

    std::vector<char> compile(const char* source, std::span<const char* const> options) {
        call("CreateProgram", &program_, source, "tutti.cu", 0, nullptr, nullptr);
        call("CompileProgram", program_, static_cast<int>(options.size()), options.data());
        std::size_t bytes = 0;
        call(is_cuda_ ? "GetCUBINSize" : "GetCodeSize", program_, &bytes);
        std::vector<char> code(bytes);
        call(is_cuda_ ? "GetCUBIN" : "GetCode", program_, code.data());
        return code;
    }

private:
    std::string full_name(const char* name) const { return (is_cuda_ ? "nvrtc" : "hiprtc") + std::string(name); }

    template <typename... Arguments>
    auto find(const char* name) const -> Result (*)(Arguments...) {
        return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library_, full_name(name).c_str()));
    }

    template <typename... Arguments>
    void call(const char* name, Arguments... arguments) const {
        auto* function = find<Arguments...>(name);
        if (!function)
            fail(ErrorClass::other, "there is no {}", full_name(name));
        if (const Result result = function(arguments...); result != 0)
            fail(ErrorClass::other, "{} has failed with error {}", full_name(name), result);
    }

    bool is_cuda_;
    void* library_;
    void* program_ = nullptr;
};

} // namespace

Module compile_with_any(const Driver& driver, std::span<const char* const> libraries, const char* source,
                        std::span<const char* const> options) {
    std::string cause = fmt::format("{} cannot be loaded", libraries.front());
    for (const char* name : libraries) {
        void* const library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
        if (!library)
            continue;
        // One that is newer than the driver, or older than the device, fails.
        try {
            Module module = nullptr;
            driver.load_module(&module, Compiler(driver.vendor(), library).compile(source, options).data());
            return module;
        } catch (const Error& error) {
            cause = error.what();
        }
    }
    fail(ErrorClass::other, "{}", cause);
}

} // namespace tutti::memory::gpu
