// The type of all that a missing header would have declared. It converts to and from anything, and has every operator
// and, through __ANY_MEMBERS, every member that the program names.
#pragma once

// Braced lists, as in `view({-1, 784})`, deduce no type.
#define __ANY_LISTS                                                                                                    \
  const __any &, const __any & = {}, const __any & = {}, const __any & = {}, const __any & = {}, const __any & = {}
#define __ANY_FUNCTION(name)                                                                                           \
  template <class... T, class... A> __any name(A &&...);                                                               \
  __any name(__ANY_LISTS);

// As in `item<float>()`, `accessor<float, 2>()` and `scan<'i', int>()`.
#define __ANY_TEMPLATE_MEMBER(name)                                                                                    \
  template <class T = __any, class... A> static T name(A &&...);                                                       \
  template <class T, auto N, class... A> static __any name(A &&...);                                                   \
  template <auto N, class... T, class... A> static __any name(A &&...);

// `as<Linear>()` gives a pointer to a layer, and `as<int>()` the value of an option.
struct __any;
template <class T> struct __as { typedef T type; };
template <> struct __as<__any> { typedef __any *type; };

struct __any {
  __any();
  template <class... A> __any(const A &...);
  template <class T> operator T() const;
  template <class... A> __any operator()(const A &...) const;
  template <class T> __any &operator[](const T &) const;
  __any &operator*() const;
  __any *operator->() const;
  __any operator-() const;
  bool operator!() const;
  __any &operator++();
  __any operator++(int);
  __any *begin() const;
  __any *end() const;
  __any operator()(__ANY_LISTS) const;
  template <class T> static typename __as<T>::type as();
  __ANY_MEMBERS
};

template <class T> struct __is_any { static const bool value = false; };
template <> struct __is_any<__any> { static const bool value = true; };
template <bool, class R> struct __only_if {};
template <class R> struct __only_if<true, R> { typedef R type; };

#define __ANY_OPERATOR(result, op)                                                                                     \
  template <class A, class B>                                                                                          \
  typename __only_if<__is_any<A>::value || __is_any<B>::value, result>::type operator op(const A &, const B &);
#define __ANY_ARITHMETIC(op, update)                                                                                   \
  __ANY_OPERATOR(__any, op)                                                                                            \
  template <class A, class B>                                                                                          \
  typename __only_if<__is_any<A>::value || __is_any<B>::value, A>::type &operator update(A &, const B &);              \
  template <class B> __any operator update(__any &&, const B &);

__ANY_ARITHMETIC(+, +=)
__ANY_ARITHMETIC(-, -=)
__ANY_ARITHMETIC(*, *=)
__ANY_ARITHMETIC(/, /=)
__ANY_ARITHMETIC(%, %=)
__ANY_ARITHMETIC(|, |=)
__ANY_ARITHMETIC(&, &=)
__ANY_OPERATOR(__any, ==)
__ANY_OPERATOR(__any, !=)
__ANY_OPERATOR(__any, <)
__ANY_OPERATOR(__any, <=)
__ANY_OPERATOR(__any, >)
__ANY_OPERATOR(__any, >=)
template <class S, class B> typename __only_if<__is_any<B>::value, S>::type &operator<<(S &, const B &);

// What TORCH_MODULE has been rewritten to.
#define __ANY_MODULE(name) typedef torch::nn::ModuleHolder<name##Impl> name

// What a kernel launch has been rewritten to.
template <class... A> void $(const A &...);
void $(__ANY_LISTS);
