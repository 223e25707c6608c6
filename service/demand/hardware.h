// Fills in what a node's samples tell of its hardware, and the ledger lacks.
#pragma once

#include "service/ledger/writer.h"
#include "service/telemetry/sample.h"

namespace berth {

// It returns at once; the write follows.
void learn_hardware(Writer& writer, const Fleet& fleet, std::span<const Sample> samples);

}  // namespace berth
