// What nearly every unit includes. GCC compiles it once.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <thread>
#include <unordered_map>
#include <variant>

#include "base/clock.h"
#include "base/text.h"
#include "core/plugin.h"
