// As much of the standard C++ library as most LibTorch programs use. The real headers take ten times as long to read as
// the program does. A program that needs more is read again with them, so this one may lack anything, but what it has
// must give the types that they would. The front end knows some classes by the names that they have in libstdc++.
#pragma once

#include <stddef.h>

typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;

extern "C" {
int printf(const char *, ...), snprintf(char *, size_t, const char *, ...) noexcept;
int abs(int) noexcept, atoi(const char *) noexcept, rand() noexcept;
double atof(const char *) noexcept, pow(double, double) noexcept;
void exit(int) noexcept, srand(unsigned) noexcept, *memcpy(void *, const void *, size_t) noexcept;
}
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1

#define __EACH_REAL(name)                                                                                              \
  extern "C" double name(double) noexcept;                                                                             \
  extern "C" float name##f(float) noexcept;                                                                            \
  namespace std {                                                                                                      \
  using ::name;                                                                                                        \
  float name(float);                                                                                                   \
  template <class T> double name(T);                                                                                   \
  }
__EACH_REAL(ceil) __EACH_REAL(floor) __EACH_REAL(round) __EACH_REAL(fabs) __EACH_REAL(sqrt)
__EACH_REAL(exp) __EACH_REAL(log) __EACH_REAL(sin) __EACH_REAL(cos) __EACH_REAL(tanh)

namespace std {
using ::abs, ::atof, ::atoi, ::exit, ::memcpy, ::printf, ::rand, ::snprintf, ::srand;
using ::int32_t, ::int64_t, ::pow, ::ptrdiff_t, ::size_t, ::uint32_t, ::uint64_t, ::uint8_t;
float abs(float), pow(float, float);
double abs(double);
long abs(long);
template <class A, class B> double pow(A, B);
bool isnan(double), isinf(double);

template <class T> struct __bare { typedef T type; };
template <class T> struct __bare<T &> : __bare<T> {};
template <class T> struct __plain : __bare<T> {};
template <class T> struct __plain<const T> : __plain<T> {};
template <class T> struct __plain<T &> : __plain<T> {};
template <class T, size_t N> struct __plain<T[N]> { typedef T *type; };
template <class T, size_t N> struct __plain<const T[N]> { typedef const T *type; };
template <class T> typename __bare<T>::type &&move(T &&);
template <class T> T &&forward(typename __bare<T>::type &);
template <class T> void swap(T &, T &);
template <class T> const T &min(const T &, const T &);
template <class T> const T &max(const T &, const T &);

template <class T> class initializer_list {
  const T *_M_array;
  size_t _M_len;

public:
  size_t size() const;
  const T *begin() const;
  const T *end() const;
};

template <class T> struct numeric_limits { static T min(), max(), lowest(), infinity(), epsilon(); };

template <class A, class B> struct pair {
  A first;
  B second;
  pair();
  pair(const A &, const B &);
  template <class X, class Y> pair(const pair<X, Y> &);
};
template <class A, class B> pair<typename __plain<A>::type, typename __plain<B>::type> make_pair(A &&, B &&);

template <class... T> struct tuple {
  tuple();
  tuple(const T &...);
  template <class... U> tuple(const tuple<U...> &);
  template <class... U> tuple &operator=(const tuple<U...> &);
  template <class A, class B> tuple &operator=(const pair<A, B> &);
};
template <class... T> tuple<typename __plain<T>::type...> make_tuple(T &&...);
template <class... T> tuple<T &...> tie(T &...);
template <size_t N, class... T> __type_pack_element<N, T...> &get(tuple<T...> &);
template <size_t N, class... T> const __type_pack_element<N, T...> &get(const tuple<T...> &);

template <class T> struct __normal_iterator {
  __normal_iterator();
  template <class U> __normal_iterator(const __normal_iterator<U> &);
  T &operator*() const;
  T *operator->() const;
  T &operator[](ptrdiff_t) const;
  __normal_iterator &operator++(), operator++(int), &operator--(), &operator+=(ptrdiff_t);
  __normal_iterator operator+(ptrdiff_t) const, operator-(ptrdiff_t) const;
};
template <class T, class U> ptrdiff_t operator-(const __normal_iterator<T> &, const __normal_iterator<U> &);
template <class T, class U> bool operator==(const __normal_iterator<T> &, const __normal_iterator<U> &);
template <class T, class U> bool operator!=(const __normal_iterator<T> &, const __normal_iterator<U> &);

#define __SEQUENCE                                                                                                     \
  typedef T value_type;                                                                                                \
  typedef size_t size_type;                                                                                            \
  typedef __normal_iterator<T> iterator;                                                                               \
  typedef __normal_iterator<const T> const_iterator;                                                                   \
  iterator begin(), end(), erase(const_iterator), erase(const_iterator, const_iterator);                               \
  const_iterator begin() const, end() const, cbegin() const, cend() const;                                             \
  T &operator[](size_t), &at(size_t), &front(), &back(), *data();                                                      \
  const T &operator[](size_t) const, &at(size_t) const, &front() const, &back() const, *data() const;                  \
  size_t size() const;                                                                                                 \
  bool empty() const;                                                                                                  \
  void clear(), reserve(size_t), resize(size_t), resize(size_t, const T &), pop_back();

template <class T> class allocator {};

template <class T, class Allocator = allocator<T>> class vector {
public:
  __SEQUENCE
  vector();
  explicit vector(size_t, const Allocator & = Allocator());
  vector(size_t, const T &, const Allocator & = Allocator());
  vector(initializer_list<T>, const Allocator & = Allocator());
  template <class U> vector(__normal_iterator<U>, __normal_iterator<U>, const Allocator & = Allocator());
  vector(const vector &);
  vector(vector &&);
  ~vector();
  vector &operator=(const vector &), &operator=(vector &&), &operator=(initializer_list<T>);
  void push_back(const T &), push_back(T &&);
  template <class... A> T &emplace_back(A &&...);
};

template <class T> class basic_string {
public:
  __SEQUENCE
  static const size_t npos = -1;
  basic_string();
  basic_string(const T *, const allocator<T> & = allocator<T>());
  basic_string(size_t, T, const allocator<T> & = allocator<T>());
  basic_string(const basic_string &);
  basic_string(basic_string &&);
  ~basic_string();
  basic_string &operator=(const basic_string &), &operator=(basic_string &&), &operator=(const T *);
  basic_string &operator+=(const basic_string &), &operator+=(const T *), &operator+=(T);
  basic_string &append(const basic_string &), &append(const T *), substr(size_t = 0, size_t = npos) const;
  const T *c_str() const;
  size_t length() const, find(const basic_string &, size_t = 0) const, find(const T *, size_t = 0) const;
  int compare(const basic_string &) const, compare(const T *) const;
};
typedef basic_string<char> string;
#define __TEXT_OPERATOR(result, op)                                                                                    \
  template <class T> result operator op(const basic_string<T> &, const basic_string<T> &);                             \
  template <class T> result operator op(const basic_string<T> &, const T *);                                           \
  template <class T> result operator op(const T *, const basic_string<T> &);
__TEXT_OPERATOR(basic_string<T>, +) __TEXT_OPERATOR(bool, ==) __TEXT_OPERATOR(bool, !=)
template <class T> string to_string(T);
int stoi(const string &, size_t * = 0, int = 10);
float stof(const string &, size_t * = 0);
double stod(const string &, size_t * = 0);

struct exception {
  virtual const char *what() const noexcept;
};
struct runtime_error : exception {
  explicit runtime_error(const string &);
  explicit runtime_error(const char *);
};
struct invalid_argument : exception {
  explicit invalid_argument(const string &);
  explicit invalid_argument(const char *);
};

#define __POINTER(name)                                                                                                \
  name();                                                                                                              \
  name(decltype(nullptr));                                                                                             \
  explicit name(T *);                                                                                                  \
  template <class U> name(name<U> &&);                                                                                 \
  T &operator*() const, *operator->() const, *get() const;                                                             \
  explicit operator bool() const;
template <class T> struct shared_ptr {
  __POINTER(shared_ptr)
  template <class U> shared_ptr(const shared_ptr<U> &);
};
template <class T> struct unique_ptr { __POINTER(unique_ptr) };
template <class T, class... A> shared_ptr<T> make_shared(A &&...);
template <class T, class... A> unique_ptr<T> make_unique(A &&...);

template <class> class function;
template <class R, class... A> struct function<R(A...)> {
  function();
  template <class F> function(F &&);
  R operator()(A...) const;
};

template <class I> void sort(I, I);
template <class I, class F> void sort(I, I, F);
template <class I, class G> void shuffle(I, I, G &&);
template <class I, class T> void iota(I, I, T);
template <class I, class T> void fill(I, I, const T &);
template <class I, class T> T accumulate(I, I, T);
template <class I, class O> O copy(I, I, O);
template <class I, class O, class F> O transform(I, I, O, F);

struct random_device {
  unsigned operator()();
};
#define __ENGINE(name)                                                                                                 \
  struct name {                                                                                                        \
    name();                                                                                                            \
    explicit name(unsigned long);                                                                                      \
    void seed(unsigned long = 1);                                                                                      \
    unsigned long operator()();                                                                                        \
  }
typedef __ENGINE(mersenne_twister_engine) mt19937;
typedef __ENGINE(linear_congruential_engine) default_random_engine;

struct ios_base {
  enum openmode { app = 1, ate = 2, binary = 4, in = 8, out = 16, trunc = 32 };
};
ios_base::openmode operator|(ios_base::openmode, ios_base::openmode);
struct ios : ios_base {
  explicit operator bool() const;
  bool operator!() const, good() const, eof() const, fail() const;
};
ios_base &fixed(ios_base &), &scientific(ios_base &), &boolalpha(ios_base &);
struct _Manipulator {};
_Manipulator setprecision(int), setw(int), setfill(char);

struct ostream : virtual ios {
  ostream &operator<<(ostream &(*)(ostream &)), &operator<<(ios_base &(*)(ios_base &)), &operator<<(const void *);
  ostream &operator<<(int), &operator<<(unsigned), &operator<<(long), &operator<<(unsigned long), &operator<<(bool);
  ostream &operator<<(long long), &operator<<(unsigned long long), &operator<<(float), &operator<<(double), &flush();
};
ostream &operator<<(ostream &, char), &operator<<(ostream &, const char *), &operator<<(ostream &, _Manipulator);
template <class T> ostream &operator<<(ostream &, const basic_string<T> &);
ostream &endl(ostream &), &flush(ostream &);
extern ostream cout, cerr;

struct istream : virtual ios {
  template <class T> istream &operator>>(T &);
  istream &read(char *, long);
};
istream &getline(istream &, string &), &getline(istream &, string &, char);

#define __FILE_STREAM(name, base)                                                                                      \
  struct name : base {                                                                                                 \
    name();                                                                                                            \
    explicit name(const char *, openmode = in);                                                                        \
    explicit name(const string &, openmode = in);                                                                      \
    void open(const char *, openmode = in), open(const string &, openmode = in), close();                              \
    bool is_open() const;                                                                                              \
  }
#define __TEXT_STREAM(name, ...)                                                                                       \
  struct name : __VA_ARGS__ {                                                                                          \
    name();                                                                                                            \
    explicit name(const string &, openmode = in);                                                                      \
    string str() const;                                                                                                \
  }
typedef __FILE_STREAM(basic_ifstream, istream) ifstream;
typedef __FILE_STREAM(basic_ofstream, ostream) ofstream;
typedef __TEXT_STREAM(basic_istringstream, istream) istringstream;
typedef __TEXT_STREAM(basic_ostringstream, ostream) ostringstream;
typedef __TEXT_STREAM(basic_stringstream, istream, ostream) stringstream;

namespace chrono {
template <class T, class...> struct duration {
  template <class U, class... P> duration(const duration<U, P...> &);
  T count() const;
};
typedef duration<int64_t> seconds, milliseconds, microseconds, nanoseconds;
template <class D, class T> D duration_cast(const duration<T> &);
struct time_point {};
nanoseconds operator-(const time_point &, const time_point &);
typedef struct system_clock {
  static time_point now();
} steady_clock, high_resolution_clock;
} // namespace chrono
} // namespace std
