// A stand-in for NVRTC and hipRTC. The mock has the kernels already, so the code that this gives is their source.
#include <cstring>
#include <string>

namespace {

int create(void** program, const char* source) {
    *program = new std::string(source);
    return 0;
}

int measure(void* program, std::size_t* bytes) {
    *bytes = static_cast<std::string*>(program)->size() + 1;
    return 0;
}

int copy_out(void* program, char* code) {
    const auto& source = *static_cast<std::string*>(program);
    std::memcpy(code, source.c_str(), source.size() + 1);
    return 0;
}

int destroy(void** program) {
    delete static_cast<std::string*>(*program);
    return 0;
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_COMPILER(prefix, code)                                                                                  \
    int prefix##CreateProgram(void** program, const char* source, const char*, int, const char**, const char**) {      \
        return create(program, source);                                                                                \
    }                                                                                                                  \
    int prefix##CompileProgram(void*, int, const char**) {                                                             \
        return 0;                                                                                                      \
    }                                                                                                                  \
    int prefix##Get##code##Size(void* program, std::size_t* bytes) {                                                   \
        return measure(program, bytes);                                                                                \
    }                                                                                                                  \
    int prefix##Get##code(void* program, char* out) {                                                                  \
        return copy_out(program, out);                                                                                 \
    }                                                                                                                  \
    int prefix##DestroyProgram(void** program) {                                                                       \
        return destroy(program);                                                                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
DEFINE_COMPILER(nvrtc, CUBIN)
DEFINE_COMPILER(hiprtc, Code)
}
