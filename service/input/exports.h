// The tables that other programs export, and the words in which tables give a state.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace berth {

enum class TableOf : std::uint8_t { kNodes, kWorkloads };

// Other words for a column, between spaces. They count only where no column has berth's own.
struct Synonyms {
  std::string_view word;
  std::string_view others;
};

struct Export {
  TableOf table;
  std::string_view program;
  std::string_view sheets;  // Its names in a workbook, between spaces.
  // A table is this export if it has the first `required` of these. Its other columns are passed over.
  std::size_t required = 0;
  std::span<const Synonyms> columns;
};

std::span<const Export> known_exports();

// These take a column's word and a cell. The worst comes last.
enum class NodeState : std::uint8_t { kFine, kClosed, kDown };
NodeState node_state_in(std::string_view word, std::string_view cell);

enum class WorkloadState : std::uint8_t { kRunning, kStopped, kAbsent };
bool gives_workload_state(std::string_view word);
// Nothing if the cell's word is not known.
std::optional<WorkloadState> workload_state_in(std::string_view word, std::string_view cell);

}  // namespace berth
