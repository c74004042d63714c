/* OpenSHMEM requires this header of extensions, even where there are none. */
#include <shmem.h>
