// Mesa's software Vulkan, except that acquiring an image fails with the number in the file that FAULT names, for as
// long as there is one. Each failure adds a byte to that file.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *(*Lookup)(void *owner, const char *name);
typedef int (*Acquire)(void *device, uint64_t chain, uint64_t timeout, uint64_t semaphore, uint64_t fence, uint32_t *image);

static Lookup in_device;
static Acquire acquire;

static void *driver(const char *name) {
    return dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW), name);
}

static int faulty_acquire(void *device, uint64_t chain, uint64_t timeout, uint64_t semaphore, uint64_t fence, uint32_t *image) {
    FILE *file = fopen(getenv("FAULT"), "r+");
    int fault = 0;
    if (file) {
        if (fscanf(file, "%d", &fault) == 1 && fseek(file, 0, SEEK_END) == 0) fputc('.', file);
        fclose(file);
    }
    return fault ? fault : acquire(device, chain, timeout, semaphore, fence, image);
}

static void *faulty_in_device(void *device, const char *name) {
    if (strcmp(name, "vkAcquireNextImageKHR") != 0) return in_device(device, name);
    acquire = (Acquire)in_device(device, name);
    return (void *)faulty_acquire;
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
    void *found = ((Lookup)driver("vk_icdGetInstanceProcAddr"))(instance, name);
    if (!found || strcmp(name, "vkGetDeviceProcAddr") != 0) return found;
    in_device = (Lookup)found;
    return (void *)faulty_in_device;
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((int (*)(uint32_t *))driver("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}
