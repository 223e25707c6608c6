// The operators of a flavor's extra specs, such as ">= 4" or "<or> ssd <or> nvme".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace berth {

class SpecMatch {
 public:
  // Text that starts with no operator asks for exactly that text.
  explicit SpecMatch(std::string_view requirement);

  // A numeric operator accepts nothing if either side is no number.
  [[nodiscard]] bool accepts(std::string_view value) const;

 private:
  std::string requirement_;
  std::vector<std::string> words_;
};

}  // namespace berth
