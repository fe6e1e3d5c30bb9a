// Mesa's software Vulkan, with faults. For as long as the file that FAULT names holds the name of a call and a VkResult,
// that call fails with that result. Each failure adds a dot to the file.
//
// As with a real driver, a lost device stays lost until a new one is made, and a lost surface until it is destroyed.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_LOST = -4, SURFACE_LOST = -1000000000 };

typedef void *(*Lookup)(void *owner, const char *name);
// Each wrapped call has at most six arguments, all of them integers or pointers.
#define PARAMETERS uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f
typedef int (*Call)(PARAMETERS);

static Lookup real_vkGetDeviceProcAddr;
static int is_device_lost, is_surface_lost;

static void *lavapipe(const char *name) {
    return dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW), name);
}

// The result that the file gives for this call, or else zero.
static int fault_of(const char *call) {
    FILE *file = fopen(getenv("FAULT"), "r+");
    if (!file) return 0;
    char named[64];
    int result;
    if (fscanf(file, "%63s %d", named, &result) != 2 || strcmp(named, call) != 0) result = 0;
    if (result && fseek(file, 0, SEEK_END) == 0) fputc('.', file);
    fclose(file);
    is_device_lost |= result == DEVICE_LOST;
    is_surface_lost |= result == SURFACE_LOST;
    return result;
}

// `lasting` is the result that earlier losses give the call.
#define WRAP(call, lasting) \
    static Call real_##call; \
    static int faulty_##call(PARAMETERS) { \
        int result = fault_of(#call); \
        if (!result) result = (lasting); \
        return result ? result : real_##call(a, b, c, d, e, f); \
    }
#define IF_DEVICE_LOST (is_device_lost ? DEVICE_LOST : 0)
#define IF_SURFACE_LOST (is_surface_lost ? SURFACE_LOST : 0)

WRAP(vkCreateDevice, is_device_lost = 0)
WRAP(vkDestroySurfaceKHR, is_surface_lost = 0)
WRAP(vkGetPhysicalDeviceSurfaceCapabilitiesKHR, IF_SURFACE_LOST)
WRAP(vkAcquireNextImageKHR, is_device_lost ? DEVICE_LOST : IF_SURFACE_LOST)
WRAP(vkCreateSwapchainKHR, IF_DEVICE_LOST)
WRAP(vkGetSemaphoreCounterValue, IF_DEVICE_LOST)
WRAP(vkQueueSubmit, IF_DEVICE_LOST)
WRAP(vkQueuePresentKHR, IF_DEVICE_LOST)

static void *wrapped(const char *name, void *real) {
#define TRY(call) if (real && strcmp(name, #call) == 0) return real_##call = real, (void *)faulty_##call;
    TRY(vkCreateDevice)
    TRY(vkDestroySurfaceKHR)
    TRY(vkGetPhysicalDeviceSurfaceCapabilitiesKHR)
    TRY(vkAcquireNextImageKHR)
    TRY(vkCreateSwapchainKHR)
    TRY(vkGetSemaphoreCounterValue)
    TRY(vkQueueSubmit)
    TRY(vkQueuePresentKHR)
    return real;
}

static void *faulty_vkGetDeviceProcAddr(void *device, const char *name) {
    return wrapped(name, real_vkGetDeviceProcAddr(device, name));
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
    void *real = ((Lookup)lavapipe("vk_icdGetInstanceProcAddr"))(instance, name);
    if (!real || strcmp(name, "vkGetDeviceProcAddr") != 0) return wrapped(name, real);
    real_vkGetDeviceProcAddr = real;
    return (void *)faulty_vkGetDeviceProcAddr;
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((int (*)(uint32_t *))lavapipe("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}
