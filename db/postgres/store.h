// The ledger on PostgreSQL, shared by any number of replicas.
#pragma once

#include "core/store.h"

namespace berth {

inline bool is_postgres_url(std::string_view database) {
  return database.starts_with("postgresql://") || database.starts_with("postgres://");
}

// Without the user and the password, for messages. These all throw Error.
std::string describe_postgres(const std::string& url);
// Creates the tables if there are none.
std::unique_ptr<Store> open_postgres_store(const std::string& url);
Fleet read_postgres_ledger(const std::string& url);

}  // namespace berth
