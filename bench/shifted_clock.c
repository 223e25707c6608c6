// Preloaded into a server, it adds the seconds in the file $BERTH_CLOCK_SHIFT to the time of day. A replay sets them.
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t* shift;

__attribute__((constructor)) static void map_shift(void) {
  shift = mmap(NULL, sizeof *shift, PROT_READ, MAP_SHARED, open(getenv("BERTH_CLOCK_SHIFT"), O_RDONLY), 0);
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int status = (int)syscall(SYS_clock_gettime, clock, time);
  if (status == 0 && clock == CLOCK_REALTIME && shift != NULL) time->tv_sec += *shift;
  return status;
}
