// Preloaded into the client. Every fsync takes a while, and no thread starts while the file that NO_THREADS names exists.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

int fsync(int file) {
    usleep(150 * 1000);
    return ((__typeof__(&fsync))dlsym(RTLD_NEXT, "fsync"))(file);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    if (access(getenv("NO_THREADS"), F_OK) == 0) return EAGAIN;
    return ((__typeof__(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, run, argument);
}
