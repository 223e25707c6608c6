// jemalloc's options, which the variable MALLOC_CONF overrides.
//
// A decision reads a little from many places, so huge pages spare it most misses of the TLB. Each arena takes whole
// huge pages, so there are few; a thread's own cache serves most requests anyway.
extern "C" {
const char* malloc_conf = "thp:always,narenas:2";
}
