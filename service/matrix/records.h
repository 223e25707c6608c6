// What learning keeps in the ledger's documents.
//
// The store holds a matrix as it was uploaded, and the observations since as a log. The matrix in force is derived from
// the two, so a new observation costs a few bytes however large the matrix is.
#pragma once

#include <span>

#include "models/matrix/learner.h"
#include "service/ledger/transaction.h"

namespace berth {

// The node types that have observations.
std::vector<Symbol> observed_types(const Fleet& fleet);
const Fleet::Documents& observation_log(const Fleet& fleet, const Symbol& node_type);
// These two return how many observations there were.
std::size_t replay_batch(std::string_view batch, Learner& learner);
std::size_t replay_observations(const Fleet& fleet, const Symbol& node_type, Learner& learner);
std::size_t observation_batches(const Fleet& fleet, const Symbol& node_type);

std::string encode_observations(std::span<const Observation> observations);
// Returns the batch's key in the log.
std::string append_observations(Transaction& transaction, const Symbol& node_type, Cow<std::string> encoded);
void drop_observations(Transaction& transaction, const Symbol& node_type);

// The uploaded cells that learning has replaced, as a JSON list.
std::string_view overruled_cells(const Fleet& fleet, const Symbol& node_type);
void show_overruled_cells(Transaction& transaction, const Symbol& node_type, Cow<std::string> json);

// Must go with every change to an upload. It also voids the observations that are accepted but not yet learnt.
void reset_learning(Transaction& transaction, const Symbol& node_type);
// Differs after each reset.
std::string learning_epoch(const Fleet& fleet, const Symbol& node_type);

}  // namespace berth
