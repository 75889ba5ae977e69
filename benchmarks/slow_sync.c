/* Preloaded, this makes each sync take a millisecond longer, as on a laptop's disk. */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int file) {
    usleep(1000);
    return syscall(SYS_fsync, file);
}

int fdatasync(int file) {
    usleep(1000);
    return syscall(SYS_fdatasync, file);
}
