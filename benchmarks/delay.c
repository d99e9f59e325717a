/* Makes the files below DELAY_ROOT behave like those of a network file system.
 *
 * Each stat, open, listing and read of one sleeps for DELAY_MICROSECONDS. Nothing is cached, and
 * calls in different threads wait side by side. Load it with LD_PRELOAD.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MOST_DESCRIPTORS 65536
#define NEXT(name) static __typeof__(name) *next; if (!next) next = dlsym(RTLD_NEXT, #name)

static const char *root;
static struct timespec delay;
static char is_remote[MOST_DESCRIPTORS];

__attribute__((constructor)) static void configure(void) {
    root = getenv("DELAY_ROOT");
    delay.tv_nsec = 1000 * atol(getenv("DELAY_MICROSECONDS"));
}

static int wait_for_descriptor(int descriptor) {
    int remote = descriptor >= 0 && descriptor < MOST_DESCRIPTORS && is_remote[descriptor];
    if (remote) nanosleep(&delay, NULL);
    return remote;
}

static int wait_for_path(int folder, const char *path) {
    if (path[0] != '/') return wait_for_descriptor(folder);
    int remote = root && !strncmp(path, root, strlen(root));
    if (remote) nanosleep(&delay, NULL);
    return remote;
}

static int mark(int descriptor, int remote) {
    if (descriptor >= 0 && descriptor < MOST_DESCRIPTORS) is_remote[descriptor] = remote;
    return descriptor;
}

#define STAT(name, type) \
    int name(const char *path, struct type *found) { \
        NEXT(name); \
        wait_for_path(AT_FDCWD, path); \
        return next(path, found); \
    }
STAT(stat, stat)
STAT(lstat, stat)
STAT(stat64, stat64)
STAT(lstat64, stat64)

#define STAT_AT(name, type) \
    int name(int folder, const char *path, struct type *found, int flags) { \
        NEXT(name); \
        wait_for_path(folder, path); \
        return next(folder, path, found, flags); \
    }
STAT_AT(fstatat, stat)
STAT_AT(fstatat64, stat64)

#define OPEN(name) \
    int name(const char *path, int flags, ...) { \
        NEXT(name); \
        va_list rest; \
        va_start(rest, flags); \
        mode_t mode = va_arg(rest, mode_t); \
        va_end(rest); \
        int remote = wait_for_path(AT_FDCWD, path); \
        return mark(next(path, flags, mode), remote); \
    }
OPEN(open)
OPEN(open64)

#define READ_AT(name) \
    ssize_t name(int descriptor, void *buffer, size_t count, off_t offset) { \
        NEXT(name); \
        wait_for_descriptor(descriptor); \
        return next(descriptor, buffer, count, offset); \
    }
READ_AT(pread)
READ_AT(pread64)

ssize_t read(int descriptor, void *buffer, size_t count) {
    NEXT(read);
    wait_for_descriptor(descriptor);
    return next(descriptor, buffer, count);
}

int close(int descriptor) {
    NEXT(close);
    return next(mark(descriptor, 0));
}

DIR *opendir(const char *path) {
    NEXT(opendir);
    int remote = wait_for_path(AT_FDCWD, path);
    DIR *folder = next(path);
    if (folder) mark(dirfd(folder), remote);
    return folder;
}

int closedir(DIR *folder) {
    NEXT(closedir);
    mark(dirfd(folder), 0);
    return next(folder);
}
