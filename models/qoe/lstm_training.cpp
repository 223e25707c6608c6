// Backpropagation through time, and Adam.
#include <Eigen/Core>
#include <algorithm>
#include <numeric>

#include "base/cancellation.h"
#include "models/qoe/lstm.h"

namespace berth::qoe {
namespace {

using Eigen::Index;
// A column for each example; for sequences, the whole batch at one step and then at the next.
using Grid = Eigen::ArrayXXf;
using MatrixView = Eigen::Map<Eigen::MatrixXf>;
using ConstMatrixView = Eigen::Map<const Eigen::MatrixXf>;

constexpr float kDropout = 0.25F;
constexpr float kLearningRate = 0.003F;
constexpr float kMomentumDecay = 0.9F;
constexpr float kEnergyDecay = 0.999F;
constexpr float kLongestGradient = 1;
constexpr float kStepsAveraged = 40;

ConstMatrixView matrix_of(const Grid& grid) { return {grid.data(), grid.rows(), grid.cols()}; }

// Some columns of a block, with the gradient that belongs to them.
struct Weights {
  ConstMatrixView values;
  MatrixView gradient;

  [[nodiscard]] Grid forward(const Grid& inputs) const {
    Grid sums(values.rows(), inputs.cols());
    MatrixView(sums.data(), sums.rows(), sums.cols()).noalias() = values * matrix_of(inputs);
    return sums;
  }
  // From the loss's slope by the sums to its slope by the inputs.
  [[nodiscard]] Grid backward(const Grid& slopes) const {
    Grid earlier(values.cols(), slopes.cols());
    MatrixView(earlier.data(), earlier.rows(), earlier.cols()).noalias() = values.transpose() * matrix_of(slopes);
    return earlier;
  }
  void learn(const Grid& inputs, const Grid& slopes) {
    gradient.noalias() += matrix_of(slopes) * matrix_of(inputs).transpose();
  }
};

Weights weights_at(const float* values, float* gradient, std::size_t offset, std::size_t rows, std::size_t columns) {
  return {{values + offset, static_cast<Index>(rows), static_cast<Index>(columns)},
          {gradient + offset, static_cast<Index>(rows), static_cast<Index>(columns)}};
}

// weights * inputs + bias
class Affine {
 public:
  Affine(const float* values, float* gradient, const LstmShape::Block& block)
      : weights_(weights_at(values, gradient, block.offset, block.rows, block.inputs)),
        bias_(weights_at(values, gradient, block.bias(), block.rows, 1)) {}

  Grid forward(Grid inputs) {
    inputs_ = std::move(inputs);
    return weights_.forward(inputs_) + bias_.forward(Grid::Ones(1, inputs_.cols()));
  }
  Grid backward(const Grid& slopes) {
    weights_.learn(inputs_, slopes);
    bias_.learn(Grid::Ones(1, slopes.cols()), slopes);
    return weights_.backward(slopes);
  }

 private:
  Weights weights_;
  Weights bias_;
  Grid inputs_;
};

Grid dropout_mask(Index units, Index batch, float dropout, std::mt19937& random) {
  std::bernoulli_distribution drops(dropout);
  Grid mask(units, batch);
  std::generate_n(mask.data(), mask.size(), [&] { return drops(random) ? 0 : 1 / (1 - dropout); });
  return mask;
}

// One LSTM layer for one batch. The forward pass keeps what the backward pass needs.
class RecurrentLayer {
 public:
  RecurrentLayer(const float* values, float* gradient, const LstmShape::Block& block, Index batch, float dropout,
                 std::mt19937& random)
      : input_(values, gradient, block),
        recurrent_(
            weights_at(values, gradient, block.offset + (block.rows * block.inputs), block.rows, block.recurrent)),
        units_(static_cast<Index>(block.recurrent)),
        batch_(batch),
        recurrent_mask_(dropout_mask(units_, batch, dropout, random)),
        output_mask_(dropout_mask(units_, batch, dropout, random)) {}

  Grid forward(Grid inputs) {
    const Grid sums = input_.forward(std::move(inputs));
    Grid outputs(units_, sums.cols());
    Grid cell = Grid::Zero(units_, batch_);
    Grid hidden = cell;
    for (Index at = 0; at < sums.cols(); at += batch_) {
      Step& step = steps_.emplace_back();
      step.fed_back = hidden * recurrent_mask_;
      step.earlier_cell = cell;
      const Grid total = recurrent_.forward(step.fed_back) + sums.middleCols(at, batch_);
      const auto gate = [&](Index n) -> Grid {
        return 0.5F * (0.5F * total.middleRows(n * units_, units_)).tanh() + 0.5F;
      };
      step.input = gate(0);
      step.forget = gate(1);
      step.output = gate(2);
      step.candidate = total.middleRows(3 * units_, units_).tanh();
      cell = step.forget * cell + step.input * step.candidate;
      step.squashed_cell = cell.tanh();
      hidden = step.output * step.squashed_cell;
      outputs.middleCols(at, batch_) = hidden * output_mask_;
    }
    return outputs;
  }

  Grid backward(const Grid& by_outputs) {
    Grid by_sums(4 * units_, by_outputs.cols());
    Grid by_total(4 * units_, batch_);
    Grid by_cell = Grid::Zero(units_, batch_);
    Grid by_hidden = by_cell;
    for (Index at = by_outputs.cols() - batch_; at >= 0; at -= batch_) {
      const Step& step = steps_[at / batch_];
      by_hidden += by_outputs.middleCols(at, batch_) * output_mask_;
      by_cell += by_hidden * step.output * (1 - step.squashed_cell.square());
      const auto through_gate = [&](Index n, const Grid& slope, const Grid& gated, const Grid& gate) {
        by_total.middleRows(n * units_, units_) = slope * gated * gate * (1 - gate);
      };
      through_gate(0, by_cell, step.candidate, step.input);
      through_gate(1, by_cell, step.earlier_cell, step.forget);
      through_gate(2, by_hidden, step.squashed_cell, step.output);
      by_total.middleRows(3 * units_, units_) = by_cell * step.input * (1 - step.candidate.square());
      by_sums.middleCols(at, batch_) = by_total;
      recurrent_.learn(step.fed_back, by_total);
      by_hidden = recurrent_.backward(by_total) * recurrent_mask_;
      by_cell *= step.forget;
    }
    return input_.backward(by_sums);
  }

 private:
  struct Step {
    Grid fed_back, earlier_cell, input, forget, output, candidate, squashed_cell;
  };

  Affine input_;
  Weights recurrent_;
  Index units_;
  Index batch_;
  Grid recurrent_mask_;
  Grid output_mask_;
  std::vector<Step> steps_;
};

Grid interleave(std::span<const LstmExample> batch, std::size_t width) {
  const std::size_t length = batch.front().sequence.size();
  Grid inputs(static_cast<Index>(width), static_cast<Index>(length / width * batch.size()));
  float* out = inputs.data();
  for (std::size_t at = 0; at < length; at += width) {
    for (const LstmExample& example : batch) out = std::copy_n(&example.sequence[at], width, out);
  }
  return inputs;
}

}  // namespace

float lstm_loss(const Lstm& network, std::span<const LstmExample> batch, float dropout, std::mt19937& random,
                std::vector<float>& gradient) {
  gradient.assign(network.weights.size(), 0);
  const float* values = network.weights.data();
  const auto blocks = network.shape.blocks();
  const std::size_t depth = network.shape.layers.size();
  const Index size = std::ssize(batch);

  std::vector<RecurrentLayer> layers;
  layers.reserve(depth);
  Grid flow = interleave(batch, network.shape.inputs);
  for (std::size_t at = 0; at < depth; ++at) {
    flow = layers.emplace_back(values, gradient.data(), blocks[at], size, dropout, random).forward(std::move(flow));
  }
  Affine dense(values, gradient.data(), blocks[depth]);
  Affine output(values, gradient.data(), blocks.back());
  const Grid hidden = dense.forward(flow.middleCols(flow.cols() - size, size)).tanh();
  Grid errors = output.forward(hidden);
  for (Index at = 0; at < size; ++at) errors(0, at) -= batch[at].target;

  flow.setZero();
  flow.middleCols(flow.cols() - size, size) =
      dense.backward(output.backward(errors / static_cast<float>(size)) * (1 - hidden.square()));
  for (std::size_t at = depth; at-- > 0;) flow = layers[at].backward(flow);
  return errors.square().mean() / 2;
}

LstmTrainer::LstmTrainer(const LstmShape& shape, std::size_t examples, Source source)
    : source_(std::move(source)),
      order_(examples),
      current_(Lstm::random(shape, random_)),
      averaged_(current_),
      momentum_(current_.weights.size()),
      energy_(current_.weights.size()) {
  std::iota(order_.begin(), order_.end(), 0);
}

void LstmTrainer::train(std::size_t batches) {
  std::vector<LstmExample> batch(std::min(kBatch, order_.size()));
  std::vector<float> gradient;
  for (std::size_t done = 0; done < batches; ++done) {
    throw_if_cancelled();
    for (LstmExample& example : batch) {
      if (drawn_ % order_.size() == 0) std::shuffle(order_.begin(), order_.end(), random_);
      example = source_(order_[drawn_++ % order_.size()]);
    }
    lstm_loss(current_, batch, kDropout, random_, gradient);
    step(gradient);
  }
}

void LstmTrainer::step(const std::vector<float>& gradient) {
  const float length = std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0F));
  const float shortening = kLongestGradient / std::max(length, kLongestGradient);
  ++steps_;
  const float rate =
      kLearningRate * std::sqrt(1 - std::pow(kEnergyDecay, steps_)) / (1 - std::pow(kMomentumDecay, steps_));
  const float share = 1 / std::min(1 + (steps_ / 8), kStepsAveraged);
  for (std::size_t at = 0; at < gradient.size(); ++at) {
    const float slope = gradient[at] * shortening;
    momentum_[at] += (1 - kMomentumDecay) * (slope - momentum_[at]);
    energy_[at] += (1 - kEnergyDecay) * ((slope * slope) - energy_[at]);
    current_.weights[at] -= rate * momentum_[at] / (std::sqrt(energy_[at]) + 1e-8F);
    averaged_.weights[at] += share * (current_.weights[at] - averaged_.weights[at]);
  }
}

}  // namespace berth::qoe
