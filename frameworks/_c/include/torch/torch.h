// The frame of LibTorch. Its many functions and classes are declared when they are found missing.
#pragma once

// Programs count on the real header to include these.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace c10 {
template <class...> using intrusive_ptr = __any;
}

namespace c10d {}

// Many of its functions return a tuple.
namespace std {
template <size_t> __any get(const __any &);
}

namespace at {
typedef __any Tensor;
}

namespace torch {
using namespace at;
typedef __any NoGradGuard, Device;
template <size_t, class = __any> using ExpandingArray = __any;

namespace nn {
class Module : public __any {
public:
  Module();
  explicit Module(const std::string &);
  virtual ~Module();
  template <class T> T register_module(const std::string &, T);
  bool is_training() const;
};

template <class T> class Cloneable : public Module {};
typedef Module SequentialImpl;

template <class T> struct ModuleHolder {
  template <class... A> ModuleHolder(const A &...);
  template <class... A> __any operator()(const A &...) const;
  T *operator->() const;
  T &operator*() const;
  T *get() const;
  std::shared_ptr<T> ptr() const;
  bool is_empty() const;
  explicit operator bool() const;
};
template <class S, class T> S &operator<<(S &, const ModuleHolder<T> &);

namespace functional {}
namespace init {}
} // namespace nn

namespace optim {}

namespace indexing {
extern __any Ellipsis, None;
}

namespace Reduction {
enum { None, Mean, Sum };
}

namespace data {
template <class = __any, class = __any> using Example = __any;
namespace datasets {
template <class Self, class = __any> struct Dataset {
  template <class T> __any map(const T &);
  typedef __any ExampleType;
  virtual __any get(size_t);
  virtual std::vector<__any> get_batch(__any);
  virtual __any size() const;
};
} // namespace datasets
using datasets::Dataset;
namespace transforms {
template <class = __any> struct TensorTransform {
  virtual __any operator()(__any);
};
} // namespace transforms
namespace samplers {}
} // namespace data
template <class...> using optional = __any;
} // namespace torch

#define TORCH_MODULE(name) __ANY_MODULE(name)
#define TORCH_CHECK(...) ((void)0)
#define AT_ASSERT(...) ((void)0)
#ifndef assert
#define assert(...) ((void)0)
#endif
