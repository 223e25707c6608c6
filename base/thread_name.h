#pragma once

#include <pthread.h>

#include <string>
#include <string_view>

namespace berth {

// Names the calling thread for `top -H` and debuggers. Linux keeps 15 bytes.
inline void name_this_thread(std::string_view name) {
  pthread_setname_np(pthread_self(), std::string(name.substr(0, 15)).c_str());
}

}  // namespace berth
