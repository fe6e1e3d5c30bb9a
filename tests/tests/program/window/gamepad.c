// Stands in for libudev, and for the kernel's driver of one gamepad: the one that Steam presents on a Steam Deck.
// The device is the named pipe $GAMEPAD, into which a test writes the kernel's input events.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/input.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static char object;
#define RETURNS(name, value) const void *udev_##name(void) { return value; }
RETURNS(new, &object)
RETURNS(unref, NULL)
RETURNS(enumerate_new, &object)
RETURNS(enumerate_unref, NULL)
RETURNS(enumerate_add_match_property, NULL)
RETURNS(enumerate_add_match_subsystem, NULL)
RETURNS(enumerate_scan_devices, NULL)
RETURNS(enumerate_get_list_entry, &object)
RETURNS(list_entry_get_name, "gamepad")
RETURNS(list_entry_get_next, NULL)
RETURNS(device_new_from_syspath, &object)
RETURNS(device_unref, NULL)
RETURNS(device_get_syspath, "gamepad")
RETURNS(device_get_devnode, getenv("GAMEPAD"))
RETURNS(monitor_new_from_netlink, NULL)

static const int buttons[] = {BTN_A,      BTN_B,     BTN_X,    BTN_Y,      BTN_TL,     BTN_TR,
                              BTN_SELECT, BTN_START, BTN_MODE, BTN_THUMBL, BTN_THUMBR, -1};
static const int axes[] = {ABS_X, ABS_Y, ABS_Z, ABS_RX, ABS_RY, ABS_RZ, ABS_HAT0X, ABS_HAT0Y, -1};

static void set_bits(unsigned char *bits, const int *codes) {
  for (; *codes >= 0; codes++) bits[*codes / 8] |= 1 << *codes % 8;
}

static struct input_absinfo range(int axis) {
  if (axis >= ABS_HAT0X) return (struct input_absinfo){.minimum = -1, .maximum = 1};
  if (axis == ABS_Z || axis == ABS_RZ) return (struct input_absinfo){.maximum = 255};
  return (struct input_absinfo){.minimum = -32767, .maximum = 32767, .flat = 128};
}

int ioctl(int file, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *answer = va_arg(rest, void *);
  va_end(rest);
  int (*real)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
  if (_IOC_TYPE(request) != 'E') return real(file, request, answer);
  int number = _IOC_NR(request), axis = number - _IOC_NR(EVIOCGABS(0));
  memset(answer, 0, _IOC_SIZE(request));
  if (number == _IOC_NR(EVIOCGID)) *(struct input_id *)answer = (struct input_id){BUS_USB, 0x28DE, 0x11FF, 1};
  if (number == _IOC_NR(EVIOCGBIT(EV_KEY, 0))) set_bits(answer, buttons);
  if (number == _IOC_NR(EVIOCGBIT(EV_ABS, 0))) set_bits(answer, axes);
  if (axis >= 0 && axis <= ABS_MAX) *(struct input_absinfo *)answer = range(axis);
  return 0;
}
