// As much of NVIDIA's driver as Falsum asks before it needs a real card. The compiler is given CUDA (as in
// 13000), STATUS (of starting) and CAPABILITY (as in 75).
#include <string.h>

enum { CAPABILITY_MAJOR = 75 };

int cuDriverGetVersion(int *version) { *version = CUDA; return 0; }
int cuInit(unsigned flags) { return STATUS; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int room, int device) { strncpy(name, "Mock 100", room); return 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == CAPABILITY_MAJOR ? CAPABILITY / 10 : CAPABILITY % 10;
    return 0;
}
