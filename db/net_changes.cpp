#include "db/net_changes.h"

namespace berth::db {

void NetChanges::add(Change change) {
  if (const auto* touch = std::get_if<TouchProvider>(&change)) {
    touches[touch->uuid] = *touch;
  } else if (const auto* placed = std::get_if<PutConsumer>(&change)) {
    consumers[placed->consumer->uuid] = placed->consumer;
  } else if (const auto* released = std::get_if<DropConsumer>(&change)) {
    consumers[released->uuid] = {};
  } else if (const auto* put = std::get_if<PutProvider>(&change)) {
    touches.erase(put->provider->uuid);
    providers[put->provider->uuid] = put->provider;
  } else if (const auto* drop = std::get_if<DropProvider>(&change)) {
    touches.erase(drop->uuid);
    providers[drop->uuid] = {};
  } else {
    others.push_back(std::move(change));
  }
}

}  // namespace berth::db
