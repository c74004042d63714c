// A program without MPI that opens libraries as Python does. An argument LIBRARY:FUNCTION calls that function, and
// LIBRARY alone closes the library.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
        char* function = strchr(argv[i], ':');
        if (function)
            *function++ = '\0';
        void* library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        if (!library) {
            puts(dlerror());
            return 1;
        }
        if (function) {
            ((void (*)(void))dlsym(library, function))();
        } else {
            dlclose(library); // this opening
            dlclose(library); // that of the call
        }
    }
    return 0;
}
