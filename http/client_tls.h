// Whom a client trusts, and who it says it is. Only the client includes it.
#pragma once

#include "http/client.h"
#include "http/tls.h"

namespace berth::http {

// Throws Error.
TlsContext make_client_tls(const ClientOptions& options);

}  // namespace berth::http
