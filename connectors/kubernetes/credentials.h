// Where the API server is, and who berth is to it.
#pragma once

#include "http/client.h"
#include "service/kubernetes/config.h"

namespace berth::kubernetes {

struct Credentials {
  std::string url;
  std::string token;  // May be empty.
  http::ClientOptions options;
};

// Reads the files that the source names. Throws Error, naming the file.
Credentials read_credentials(const ClusterSource& source);

}  // namespace berth::kubernetes
