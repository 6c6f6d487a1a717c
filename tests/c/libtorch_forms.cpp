// LibTorch as people write it. It is valid with the real headers, and uses each name that ours declare.
#include <torch/torch.h>

using namespace torch::indexing;
namespace F = torch::nn::functional;

struct Pairs : torch::data::Dataset<Pairs> {
  torch::data::Example<> get(size_t index) override { return {torch::rand({4}), torch::rand({1})}; }
  std::vector<ExampleType> get_batch(c10::ArrayRef<size_t> indices) override { return {get(0)}; }
  torch::optional<size_t> size() const override { return 64; }
};

struct Noise : torch::data::transforms::TensorTransform<> {
  torch::Tensor operator()(torch::Tensor input) override { return input.index({Ellipsis, None}); }
};

struct Twin : torch::nn::Cloneable<Twin> {
  Twin() { register_module("layer", torch::nn::Linear(1, 1)); }
  void reset() {}
  bool learns() { return is_training(); }
};

struct NetImpl : torch::nn::SequentialImpl {
  NetImpl() {
    push_back(torch::nn::Linear(4, 1));
    push_back(torch::nn::Dropout(0.5));
  }
};
TORCH_MODULE(Net);

void prepare(torch::nn::Module &network, torch::ExpandingArray<2> shape, torch::nn::Conv2dOptions::padding_t padding) {
  torch::NoGradGuard guard;
  for (auto &child : network.children())
    if (auto *linear = child->as<torch::nn::Linear>()) torch::nn::init::zeros_(linear->bias);
}

float first_of(at::TensorAccessor<float, 2> values, c10::intrusive_ptr<c10::TensorImpl> unused) { return values[0][0]; }

void step(Net &net, torch::optim::SGD &optimizer, torch::Tensor x, const at::Tensor &y, torch::Device device) {
  TORCH_CHECK(x.defined(), "no input");
  AT_ASSERT(y.defined());
  torch::mse_loss(net->forward(x.to(device)), y).backward();
  optimizer.step();
}

template <class Loader> void train(Net &net, Loader &loader, torch::optim::SGD *optimizer) {
  for (auto &batch : loader) step(net, *optimizer, batch.data, batch.target, torch::kCPU);
}

int main() {
  Net net;
  torch::nn::ModuleHolder<NetImpl> same = net;
  if (!net.is_empty() && net.ptr() && net.get()) std::cout << net << torch::Reduction::Mean << torch::Reduction::Sum;
  prepare(*net, {2, 2}, torch::kSame);
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  auto loader = torch::data::make_data_loader<torch::data::samplers::SequentialSampler>(
      Pairs().map(torch::data::transforms::Stack<>()), 8);
  for (int epoch = 0; epoch < 10; epoch++) train(net, *loader, &optimizer);
  torch::Tensor table = std::get<0>(torch::rand({2, 2, 2}).max(0));
  return first_of(table.accessor<float, 2>(), {}) > 0;
}
