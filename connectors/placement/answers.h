// Whether two answers to one Placement request mean the same. Each function gives the first difference, or nothing.
#pragma once

#include "http/message.h"

namespace berth::transfer {

// Lists may come in any order. Links, which carry each server's own prefix, and the wording of errors do not count.
std::optional<std::string> answer_difference(const http::Response& placement, const http::Response& berth);

// The number of allocation requests in an answer to GET /allocation_candidates.
std::size_t candidate_count(const http::Response& response);
// For an answer cut short by `limit`: it must be a part of berth's whole answer.
std::optional<std::string> sample_difference(const http::Response& placement, const http::Response& whole);

}  // namespace berth::transfer
