#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/text.h"
#include "models/demand/node_history.h"
#include "models/demand/profile_codec.h"
#include "models/demand/supply_history.h"
#include "tests/support/demand.h"

namespace berth::demand {
namespace {

using Shares = std::array<float, 3>;

Shares shares_in(const Hour& hour) { return {hour.means[kRunning], hour.means[kWaiting], hour.means[kMemory]}; }

Slot slot_of_samples(std::int64_t index, float running, float waiting = NAN, float memory = NAN) {
  Slot slot{static_cast<std::int32_t>(index)};
  Channels channels = kNothingMeasured;
  std::ranges::copy(Shares{running, waiting, memory}, channels.begin());
  slot.add(channels);
  return slot;
}

// Five-minute samples of the hours up to kTestHour. `sample_at` takes the age in slots.
std::vector<Slot> slots_over(std::int64_t hours, const std::function<Shares(std::int64_t)>& sample_at) {
  std::vector<Slot> slots;
  for (std::int64_t age = (hours * kSlotsInHour) - 1; age >= 0; --age) {
    const auto [running, waiting, memory] = sample_at(age);
    slots.push_back(slot_of_samples(((kTestHour + 1) * kSlotsInHour) - 1 - age, running, waiting, memory));
  }
  return slots;
}

Profile steady_profile(std::int64_t hours, float running, float waiting = NAN) {
  Profile profile;
  profile.add(slots_over(hours, [&](std::int64_t /*age*/) { return Shares{running, waiting, NAN}; }));
  return profile;
}

DemandForecast forecast_of(const Profile& profile) {
  return forecast_from(use_in(profile), kTestHour, weights_at(kTestHour)).value();
}

TEST(DemandProfile, AnHourHasTheMeanAndVarianceOfItsSlots) {
  const std::int64_t first = kTestHour * kSlotsInHour;
  Slot busy = slot_of_samples(first + 1, 0.4F, 0.2F);
  busy.add(busy);  // More samples give a slot no more weight.
  Profile profile;
  profile.add(std::array{slot_of_samples(first, 0.2F, 0, 0.5F), busy});
  const Hour& hour = profile.hours.at(kTestHour);
  EXPECT_THAT(shares_in(hour), testing::Pointwise(testing::FloatNear(1e-6F), {0.3F, 0.1F, 0.5F}));
  EXPECT_NEAR(hour.variance, 0.04, 1e-6);
  EXPECT_FLOAT_EQ(profile.days.at(kTestHour / 24).demand, 0.6F);
  EXPECT_EQ(profile.span_in_slots(), 2);
}

TEST(DemandProfile, HistoryMayComeLateTwiceAndInAnyOrder) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> share(0, 0.5F);
  auto slots =
      slots_over(30, [&](std::int64_t /*age*/) { return Shares{share(random), share(random), share(random)}; });
  Profile at_once;
  at_once.add(slots);
  slots.insert(slots.end(), slots.begin(), slots.begin() + 200);
  std::ranges::shuffle(slots, random);
  Profile piecemeal;
  for (std::size_t first = 0; first < slots.size(); first += 40) {
    std::vector<Slot> piece(&slots[first], &slots[first] + 40);
    join_slots(piece);
    piecemeal.add(piece);
    piecemeal = decode_profile(encode_profile(piecemeal));
  }
  for (std::int64_t hour = kTestHour - 29; hour <= kTestHour; ++hour) {
    EXPECT_EQ(piecemeal.hours.at(hour).seen, at_once.hours.at(hour).seen);
    EXPECT_NEAR(piecemeal.hours.at(hour).demand(), at_once.hours.at(hour).demand(), 0.01);
    EXPECT_NEAR(piecemeal.hours.at(hour).variance, at_once.hours.at(hour).variance, 0.012);
  }
}

TEST(DemandProfile, AnHourThatComesAgainWholeIsACorrection) {
  Profile profile = steady_profile(3, 0.1F);
  profile.add(std::array{slot_of_samples((kTestHour - 2) * kSlotsInHour, 0.9F)});
  EXPECT_FLOAT_EQ(profile.hours.at(kTestHour - 2).demand(), 0.1F);
  profile.add(slots_over(2, [](std::int64_t /*age*/) { return Shares{0.9F, NAN, NAN}; }));
  EXPECT_FLOAT_EQ(profile.hours.at(kTestHour - 1).demand(), 0.9F);
}

TEST(DemandProfile, StoringLosesLittleAndOnlyOnce) {
  Profile profile = steady_profile(14 * 24, 0.8F, 2.5F);
  profile.tallies.edit(kTestHour) = {160, 150, 31.4F, 9, 2, 1.1F, 30, 2};
  const std::string stored = encode_profile(profile);
  const Profile read = decode_profile(stored);
  EXPECT_NEAR(read.hours.at(kTestHour - 9).means[kRunning], 0.8, 0.004);
  EXPECT_NEAR(read.hours.at(kTestHour - 9).means[kWaiting], 2.5, 0.02);
  EXPECT_NEAR(read.tallies.at(kTestHour).running, 31.4, 0.1);
  EXPECT_EQ(encode_profile(read), stored);
  EXPECT_THROW(decode_profile(stored.substr(0, stored.size() - 1)), Error);
  EXPECT_THROW(decode_profile('\3' + stored.substr(1)), Error);
}

TEST(DemandProfile, TheFirstVersionOfTheFormatStillReads) {
  const Profile read = decode_profile(read_file(BERTH_SOURCE_DIR "/tests/fixtures/demand/node-profile-1"));
  EXPECT_EQ(read.span_in_slots(), 48 * 12);
  const std::int64_t hour = read.hours.end() - 3;
  EXPECT_THAT(shares_in(read.hours.at(hour)), testing::Pointwise(testing::FloatNear(0.005F), {0.75F, 0.1F, 0.4F}));
  EXPECT_FLOAT_EQ(read.tallies.at(hour).claimed_cpus, 16);
}

TEST(DemandProfile, TheSecondVersionOfTheFormatStillReads) {
  const Profile read = decode_profile(read_file(BERTH_SOURCE_DIR "/tests/fixtures/demand/workload-profile-2"));
  const Hour& hour = read.hours.at(read.hours.end() - 3);
  EXPECT_THAT(shares_in(hour), testing::Pointwise(testing::FloatNear(0.005F), {0.5F, 0.1F, 0.4F}));
  EXPECT_NEAR(hour.means[kNetwork], 2e6, 2e4);
  EXPECT_NEAR(hour.means[kDisk], 3e6, 3e4);
  EXPECT_EQ(read.size.cpus, 2);
}

TEST(DemandForecast, KeepsTheDailyShapeAndFillsDaysThatItLacks) {
  Profile profile;
  profile.add(slots_over(
      48, [](std::int64_t age) { return Shares{(kTestHour - (age / 12)) % 24 == 3 ? 0.8F : 0.1F, NAN, NAN}; }));
  const DemandForecast forecast = forecast_of(profile);
  for (std::size_t hour = 0; hour < kHoursInWeek; ++hour)
    EXPECT_NEAR(unpack_share(forecast.use[hour]), hour % 24 == 3 ? 0.8 : 0.1, 0.005) << hour;
  const Hourly<float> weights = weights_at(kTestHour);
  EXPECT_NEAR(std::reduce(weights.begin(), weights.end()), 1, 1e-5);
  EXPECT_GT(weights[(kTestHour - 1) % 168], 2 * weights[(kTestHour - 73) % 168]);
}

TEST(DemandForecast, ThePresentIgnoresASpikeButNotHoursOfLoad) {
  const auto present_after = [](std::int64_t busy_slots) {
    Profile profile;
    profile.add(slots_over(168, [&](std::int64_t age) { return Shares{age < busy_slots ? 1 : 0.1F, NAN, NAN}; }));
    return unpack_share(forecast_of(profile).use[kPresentHour]);
  };
  EXPECT_NEAR(present_after(6), 0.1, 0.005);
  EXPECT_NEAR(present_after(24), 1, 0.005);
}

TEST(DemandProfile, BytesKeepTheirMeanAndTheirBurstsWhenStored) {
  Profile profile;
  for (std::int32_t slot = 0; slot < 24; ++slot) {
    const float bytes = slot % 2 == 0 ? 20e6F : 80e6F;
    Slot taken{static_cast<std::int32_t>(kTestHour * kSlotsInHour) + slot};
    taken.add(Channels{NAN, NAN, NAN, bytes, NAN, bytes * bytes, NAN, NAN, NAN});
    profile.add({&taken, 1});
  }
  const HourUse use = supply_use_in(decode_profile(encode_profile(profile)), kNetworkSupply, 0).at(kTestHour);
  EXPECT_NEAR(use.mean, 50e6, 0.5e6);
  EXPECT_NEAR(std::sqrt(use.variance), 30e6, 2e6);
}

TEST(DemandForecast, AFleetsOwnPastChoosesTheWeights) {
  const auto chosen = [](float drift, float bursts) {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    Backtest backtest;
    for (int workload = 0; workload < 100; ++workload) {
      Timeline<HourUse> past;
      float level = 0.5F;
      for (std::int64_t hour = kTestHour - 240; hour <= kTestHour; ++hour)
        past.edit(hour) = {(level += drift * normal(random)) + (bursts * normal(random)), 0, 12};
      backtest.add(past, 4, kTestHour);
    }
    return kWeightings[backtest.best()];
  };
  EXPECT_GT(chosen(0.01F, 0).present, kWeightings[0].present);
  EXPECT_LE(chosen(0, 0.1F).present, kWeightings[0].present);
}

struct TestHost {
  Profile node;
  std::vector<ResidentProfile> residents;

  void tally(float cores) {
    for (std::int64_t hour = kTestHour - 23; hour <= kTestHour; ++hour) tally_hour(node, cores, residents, hour);
  }
};

TEST(NodeHistory, InfersTheWaitFromTheNodesOrFromSaturation) {
  const auto demand_with = [](Profile node, float running) {
    TestHost host{std::move(node), std::vector(4, ResidentProfile{steady_profile(24, running), 2})};
    host.tally(4);
    return host.residents[0].profile.hours.at(kTestHour).demand();
  };
  EXPECT_FLOAT_EQ(demand_with({}, 0.05F), 0.05F);
  EXPECT_NEAR(demand_with(steady_profile(24, 1, 0.6F), 0.5F), 0.8, 1e-5);
  // With a deviation of 1.41, a mean of 6.1 leaves 99% of four cores running.
  EXPECT_NEAR(demand_with({}, 0.5F), 6.1 / 8, 0.02);
}

TEST(NodeHistory, WhatAResidentDidIsNotTheNodesOwnOnceItHasLeft) {
  TestHost host{steady_profile(24, 0.75F), {{steady_profile(24, 1, 0), 4}}};
  host.tally(8);
  host.residents.clear();
  host.tally(8);
  EXPECT_NEAR(unexplained_use(host.node, 8).of_cores.at(kTestHour).mean, 0.25, 1e-5);
}

TEST(NodeHistory, TheNodesTotalIsPutDownToSilentResidents) {
  TestHost host{steady_profile(24, 0.25F, 0), {{steady_profile(24, 0.5F, 0), 2}, {{}, 4}, {{}, 2}}};
  host.tally(16);
  const Unexplained unexplained = unexplained_use(host.node, 16);
  EXPECT_FLOAT_EQ(unexplained.silent_cpus, 6);
  EXPECT_FLOAT_EQ(unexplained.of_silent.at(kTestHour).mean, 0.5F);
  EXPECT_TRUE(unexplained.of_cores.values.empty());
}

TEST(NodeHistory, MeasuredWaitsCorrectTheCoresOnlyWhereTheFormulaMisses) {
  const auto calibration_on = [](float cores) {
    TestHost host{{}, std::vector(4, ResidentProfile{steady_profile(24, 0.5F, 0.5F), 2})};
    host.tally(cores);
    return calibrate(host.node, cores, 0);
  };
  EXPECT_EQ(calibration_on(4).core_factor, 1);
  // Four cores' worth runs, of eight. The tolerance leaves 0.28 of a core.
  EXPECT_NEAR(calibration_on(8).core_factor, 4.28 / 8, 0.002);
  EXPECT_NEAR(calibration_on(8).error / calibration_on(8).wanted, 0.035, 0.002);
}

}  // namespace
}  // namespace berth::demand
