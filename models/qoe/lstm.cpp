// The network's layout, and the forward pass for one window that the service runs for every node.
#include "models/qoe/lstm.h"

#include <Eigen/Core>
#include <array>

#include "core/column.h"

namespace berth::qoe {
namespace {

// sums += matrix * inputs. Eigen picks its instructions when it is compiled, and this picks them when it runs.
BERTH_VECTORISED void add_product(float* sums, std::size_t rows, const float* matrix, const float* inputs,
                                  std::size_t columns) {
  constexpr std::size_t kStrip = 64;  // So many sums stay in registers.
  std::size_t top = 0;
  for (; top + kStrip <= rows; top += kStrip) {
    std::array<float, kStrip> strip{};
    for (std::size_t column = 0; column < columns; ++column) {
      const float* weights = matrix + (column * rows) + top;
#pragma GCC unroll 8
      for (std::size_t row = 0; row < kStrip; ++row) strip[row] += weights[row] * inputs[column];
    }
    for (std::size_t row = 0; row < kStrip; ++row) sums[top + row] += strip[row];
  }
  for (; top < rows; ++top) {
    for (std::size_t column = 0; column < columns; ++column)
      sums[top] += matrix[(column * rows) + top] * inputs[column];
  }
}

void weigh_inputs(Eigen::ArrayXf& sums, const float* weights, const LstmShape::Block& block, const float* inputs) {
  sums = Eigen::Map<const Eigen::ArrayXf>(weights + block.bias(), static_cast<Eigen::Index>(block.rows));
  add_product(sums.data(), block.rows, weights + block.offset, inputs, block.inputs);
}

std::vector<float> run_layer(const float* weights, const LstmShape::Block& block, std::span<const float> inputs) {
  const std::size_t steps = inputs.size() / block.inputs;
  const auto units = static_cast<Eigen::Index>(block.recurrent);
  const float* recurrent = weights + block.offset + (block.rows * block.inputs);
  std::vector<float> outputs(steps * block.recurrent);
  Eigen::ArrayXf gates;
  Eigen::ArrayXf cell = Eigen::ArrayXf::Zero(units);
  for (std::size_t step = 0; step < steps; ++step) {
    float* output = &outputs[step * block.recurrent];
    weigh_inputs(gates, weights, block, &inputs[step * block.inputs]);
    if (step > 0) add_product(gates.data(), block.rows, recurrent, output - units, block.recurrent);
    gates.head(3 * units) = 0.5F * (0.5F * gates.head(3 * units)).tanh() + 0.5F;
    cell = gates.segment(units, units) * cell + gates.head(units) * gates.tail(units).tanh();
    Eigen::Map<Eigen::ArrayXf>(output, units) = gates.segment(2 * units, units) * cell.tanh();
  }
  return outputs;
}

}  // namespace

std::vector<LstmShape::Block> LstmShape::blocks() const {
  std::vector<Block> all;
  std::size_t width = inputs;
  const auto add = [&](std::size_t rows, std::size_t recurrent) {
    all.push_back({all.empty() ? 0 : all.back().end(), rows, width, recurrent});
    width = recurrent > 0 ? recurrent : rows;
  };
  for (const std::size_t units : layers) add(4 * units, units);
  add(dense, 0);
  add(1, 0);
  return all;
}

Lstm Lstm::random(const LstmShape& shape, std::mt19937& random) {
  const auto blocks = shape.blocks();
  Lstm network{shape, std::vector<float>(blocks.back().end())};
  for (const auto& block : blocks) {
    const float bound = std::sqrt(3.0F / static_cast<float>(block.inputs + block.recurrent));
    std::uniform_real_distribution<float> draw(-bound, bound);
    for (std::size_t at = block.offset; at < block.bias(); ++at) network.weights[at] = draw(random);
    // Forget gates start open, so that gradients reach early steps.
    std::fill_n(network.weights.data() + block.bias() + block.recurrent, block.recurrent, 1.0F);
  }
  return network;
}

float Lstm::predict(std::span<const float> sequence) const {
  const auto blocks = shape.blocks();
  std::vector<float> outputs;
  for (std::size_t layer = 0; layer < shape.layers.size(); ++layer) {
    outputs = run_layer(weights.data(), blocks[layer], sequence);
    sequence = outputs;
  }
  Eigen::ArrayXf dense;
  weigh_inputs(dense, weights.data(), blocks[shape.layers.size()], sequence.last(shape.layers.back()).data());
  dense = dense.tanh();
  Eigen::ArrayXf result;
  weigh_inputs(result, weights.data(), blocks.back(), dense.data());
  return result[0];
}

}  // namespace berth::qoe
