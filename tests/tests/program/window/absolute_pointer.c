// Preloaded into any program, it moves the pointer to $POINTER by reporting that position. xdotool cannot: it warps the
// pointer, which makes no report. The libraries are loaded by name, so that their headers are not needed.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void move_pointer(void) {
    void *xtst = dlopen("libXtst.so.6", RTLD_NOW);
    int x, y;
    if (!xtst || sscanf(getenv("POINTER"), "%d %d", &x, &y) != 2) exit(1);
    void *(*open_display)(const char *) = dlsym(xtst, "XOpenDisplay");
    int (*fake_motion)(void *, int, int, int, unsigned long) = dlsym(xtst, "XTestFakeMotionEvent");
    int (*close_display)(void *) = dlsym(xtst, "XCloseDisplay");
    void *display = open_display(NULL);
    if (!display) exit(1);
    fake_motion(display, -1, x, y, 0);
    close_display(display);
}
