// An image is a type of its own, since programs overload their functions for images and for tensors.
#pragma once

namespace cv {
struct Mat : __any {
  Mat();
  template <class A, class B, class... C> Mat(const A &, const B &, const C &...);
  template <class T> Mat &operator=(const T &);
};
} // namespace cv

template <> struct __is_any<cv::Mat> { static const bool value = true; };
