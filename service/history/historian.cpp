#include "service/history/historian.h"

namespace berth {

Historian::Historian(const Workshop& workshop) : estimator_(*workshop.writer), gatherer_(workshop), matcher_(workshop) {
  estimator_.refresh();
  matcher_.refresh();
  ticker_.emplace("matching history", std::chrono::milliseconds(500), [this, writer = workshop.writer] {
    if (!writer->is_healthy()) return;
    estimator_.refresh();
    gatherer_.gather();
    matcher_.refresh();
  });
}

}  // namespace berth
