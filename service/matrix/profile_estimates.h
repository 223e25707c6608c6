// Matrix cells for classes that have only a solo profile.
//
// They are derived, never stored, and lie between an upload and what is learnt: a type without observations has
// `with_profiles(upload)` in force, and learning starts from it.
#pragma once

#include <map>

#include "core/fleet.h"

namespace berth {

// What the pair model says about every pair of classes that have a profile, uploaded or in the model's file.
struct ProfileEstimates {
  std::vector<Symbol> classes;  // Those with an uploaded profile come first.
  std::size_t uploaded = 0;
  std::vector<float> slowdown;  // Row by row.
  float uncertainty = 0;
};

// The overlay that remembers, for each node type, its matrix with and without those cells.
struct ProfileCells {
  struct Filled {
    Cow<SlowdownMatrix> upload;  // Null if there is none.
    Cow<SlowdownMatrix> in_force;
  };

  Cow<ProfileEstimates> estimates;  // Null without a model, or without profiles.
  std::map<Symbol, Filled> types;
};

Cow<ProfileEstimates> profile_estimates(const Fleet& fleet);

// The type's own matrix as it was before these cells were added; null if there is none.
Cow<SlowdownMatrix> matrix_without_profiles(const Fleet& fleet, const Symbol& node_type);

// Adds each class that has an uploaded profile and no measured cell. Gives `upload` itself if there is none such.
// Without an upload, the default type gets a matrix of estimates alone.
Cow<SlowdownMatrix> with_profiles(const Symbol& node_type, const Cow<SlowdownMatrix>& upload,
                                  const Cow<ProfileEstimates>& estimates);

}  // namespace berth
