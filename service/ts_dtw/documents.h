// Solo profiles and history records, as the ledger keeps them and the API shows them.
#pragma once

#include "models/ts_dtw/record.h"

namespace berth {

inline constexpr std::string_view kProfileDocuments = "solo-profile";  // By class.
// The run time alone of a batch class, apart from its profile so that looking it up is cheap.
inline constexpr std::string_view kSoloTimeDocuments = "solo-seconds";
inline constexpr std::string_view kRecordDocuments = "history-record";  // By name.

// Gathered records have names that start with this, and sort by age.
inline constexpr std::string_view kGatheredPrefix = "gathered-";
inline constexpr std::size_t kMaxUploadedRecords = 10'000;

std::string encode_record(std::string_view name, const HistoryRecord& record);
HistoryRecord decode_record(const std::string& text);
// Oldest first.
std::vector<std::string> gathered_records(const Fleet& fleet);
std::optional<double> solo_seconds(const Fleet& fleet, std::string_view workload_class);

}  // namespace berth
