#include "service/ledger/replicas.h"

#include "base/log.h"

namespace berth {

Replicas::Replicas(Writer& writer) {
  if (writer.sharing() == nullptr) return;
  peers_ = writer.sharing()->join({
      .on_commit = [&writer] { writer.when_current([](const std::exception_ptr& /*error*/) {}); },
      .on_message =
          [this](std::string_view topic, std::string_view body) {
            const std::scoped_lock lock(mutex_);
            if (receiver_) receiver_(topic, body);
          },
      .on_trouble = [](std::string_view what) { log(LogLevel::kWarning, "lost touch with other replicas: {}", what); },
  });
}

void Replicas::send(std::string_view topic, std::string body) {
  if (peers_) peers_->send(std::string(topic), std::move(body));
}

void Replicas::set_receiver(Receiver receiver) {
  const std::scoped_lock lock(mutex_);
  receiver_ = std::move(receiver);
}

}  // namespace berth
