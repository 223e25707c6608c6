// Carries replies from any thread to the I/O thread that owns their connection. Only the server includes it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "http/message.h"

namespace berth::http {

class Connection;

// One for each I/O thread. Replies share it, so it outlives the server.
class Mailbox {
 public:
  struct Letter {
    Connection* connection;
    std::optional<Response> response;  // Nothing if the handler gave none.
  };

  // `wake` is called for the first letter of a burst, and never after `close`.
  explicit Mailbox(std::function<void()> wake) : wake_(std::move(wake)) {}

  void post(Letter letter) {
    const std::lock_guard lock(mutex_);
    if (closed_) return;
    letters_.push_back(std::move(letter));
    if (letters_.size() == 1) wake_();
  }

  // Swapping lets both sides keep their capacity.
  void collect(std::vector<Letter>& letters) {
    letters.clear();
    const std::lock_guard lock(mutex_);
    letters.swap(letters_);
  }

  // From now on, connections may go while their replies are still out.
  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    letters_.clear();
  }

 private:
  std::function<void()> wake_;
  std::mutex mutex_;
  std::vector<Letter> letters_;
  bool closed_ = false;
};

// What the copies of one Reply share. It yields exactly one answer, at the latest when the last copy goes.
class Ticket {
 public:
  // Receives the answer, in place of the mailbox, if it is given on this thread while the slot exists.
  struct InlineSlot {
    explicit InlineSlot(const Ticket& awaited) : ticket(&awaited) { open_slot = this; }
    ~InlineSlot() { open_slot = nullptr; }
    InlineSlot(const InlineSlot&) = delete;
    InlineSlot& operator=(const InlineSlot&) = delete;

    const Ticket* ticket;
    bool filled = false;
    std::optional<Response> response;
  };

  Ticket(std::shared_ptr<Mailbox> mailbox, Connection& connection)
      : mailbox_(std::move(mailbox)), connection_(&connection) {}
  ~Ticket() { answer(std::nullopt); }
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;

  void answer(std::optional<Response> response) {
    if (answered_.exchange(true)) return;
    if (open_slot != nullptr && open_slot->ticket == this) {
      open_slot->filled = true;
      open_slot->response = std::move(response);
    } else {
      mailbox_->post({connection_, std::move(response)});
    }
  }

 private:
  static inline thread_local InlineSlot* open_slot = nullptr;

  std::shared_ptr<Mailbox> mailbox_;
  Connection* connection_;
  std::atomic<bool> answered_ = false;
};

}  // namespace berth::http
