// Stacked LSTM layers under a dense head (Carvalho and Macedo, table IV).
#pragma once

#include <functional>
#include <random>
#include <span>
#include <vector>

namespace berth::qoe {

struct LstmShape {
  std::size_t inputs = 0;
  std::vector<std::size_t> layers{64, 32, 32};
  std::size_t dense = 16;

  // A column-major matrix among the weights. Its columns are for the inputs, then the recurrent ones, then the bias.
  // An LSTM layer's rows are the input, forget and output gates, then the candidate.
  struct Block {
    std::size_t offset = 0;
    std::size_t rows = 0;
    std::size_t inputs = 0;
    std::size_t recurrent = 0;

    [[nodiscard]] std::size_t bias() const { return offset + (rows * (inputs + recurrent)); }
    [[nodiscard]] std::size_t end() const { return bias() + rows; }
  };
  // The layers', the dense layer's and the output's.
  [[nodiscard]] std::vector<Block> blocks() const;
};

struct Lstm {
  LstmShape shape;
  std::vector<float> weights;

  // Before training.
  static Lstm random(const LstmShape& shape, std::mt19937& random);

  // `sequence` holds the inputs of one step after another. Safe on any thread.
  [[nodiscard]] float predict(std::span<const float> sequence) const;
};

// All of a batch's sequences are equally long.
struct LstmExample {
  std::vector<float> sequence;
  float target = 0;
};

// Half the batch's mean squared error, and in `gradient` its derivative by each weight. `dropout` applies to each
// layer's outputs and recurrent inputs, with one mask for a whole sequence.
float lstm_loss(const Lstm& network, std::span<const LstmExample> batch, float dropout, std::mt19937& random,
                std::vector<float>& gradient);

// Adam, on batches drawn without replacement. It is seeded, so the same calls give the same network.
class LstmTrainer {
 public:
  static constexpr std::size_t kBatch = 32;
  using Source = std::function<LstmExample(std::size_t index)>;

  LstmTrainer(const LstmShape& shape, std::size_t examples, Source source);

  void train(std::size_t batches);
  // A running mean of the weights, which is steadier than the last step's.
  [[nodiscard]] const Lstm& network() const { return averaged_; }

 private:
  void step(const std::vector<float>& gradient);

  std::mt19937 random_{1};
  Source source_;
  std::vector<std::size_t> order_;
  std::size_t drawn_ = 0;
  Lstm current_;
  Lstm averaged_;
  std::vector<float> momentum_;
  std::vector<float> energy_;
  float steps_ = 0;
};

}  // namespace berth::qoe
