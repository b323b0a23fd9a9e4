#pragma once

#include <cstring>
#include <functional>
#include <iterator>
#include <memory>
#include <tuple>

#include "base/spool.hpp"

// Sequences of any length in bounded memory. A record is a string, a plain value, an optional or
// vector of records, or a struct whose fields() ties its members.
namespace stage {
namespace encoding {

template <class T>
concept HasFields = requires(T value) {
  value.fields();
};
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept Vector = std::same_as<T, std::vector<typename T::value_type>>;

template <class T>
void put(std::string& out, const T& value) {
  if constexpr (HasFields<T>) {
    // fields() serves both ways, and nothing is changed here.
    std::apply([&out](const auto&... field) { (put(out, field), ...); },
               const_cast<T&>(value).fields());  // NOLINT(cppcoreguidelines-pro-type-const-cast)
  } else if constexpr (std::same_as<T, std::string>) {
    append_sized(out, value);
  } else if constexpr (Optional<T>) {
    put(out, value.has_value());
    if (value) put(out, *value);
  } else if constexpr (Vector<T>) {
    put(out, static_cast<std::uint32_t>(value.size()));
    for (const auto& item : value) put(out, item);
  } else {
    static_assert(std::is_trivially_copyable_v<T>);
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
}

template <class T>
void take(std::string_view& in, T& value) {
  if constexpr (HasFields<T>) {
    std::apply([&in](auto&... field) { (take(in, field), ...); }, value.fields());
  } else if constexpr (std::same_as<T, std::string>) {
    value = take_sized(in);
  } else if constexpr (Optional<T>) {
    bool is_set = false;
    take(in, is_set);
    value.reset();
    if (is_set) take(in, value.emplace());
  } else if constexpr (Vector<T>) {
    std::uint32_t size = 0;
    take(in, size);
    value.resize(size);
    for (auto& item : value) take(in, item);
  } else {
    std::memcpy(&value, in.data(), sizeof value);
    in.remove_prefix(sizeof value);
  }
}

}  // namespace encoding

/// Items that are made one at a time, and can be gone through once. They may be moved from.
template <class T>
class Cursor {
public:
  struct Iterator {
    Cursor* cursor;
    T& operator*() const { return cursor->item_; }
    void operator++() const { cursor->pop(); }
    bool operator==(std::default_sentinel_t /*end*/) const { return cursor->front() == nullptr; }
  };

  /// `next` fills in an item, or returns false.
  explicit Cursor(std::function<bool(T&)> next) : next_(std::move(next)) { pop(); }

  /// Null at the end.
  T* front() { return has_item_ ? &item_ : nullptr; }
  void pop() { has_item_ = next_(item_); }
  /// Empty at the end.
  std::vector<T> take(std::size_t most) {
    std::vector<T> items;
    for (; has_item_ && items.size() < most; pop()) items.push_back(std::move(item_));
    return items;
  }

  Iterator begin() { return {this}; }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

private:
  std::function<bool(T&)> next_;
  T item_{};
  bool has_item_ = false;
};

/// Records in the order in which they were added. Copies share them.
template <class T>
class Spool {
public:
  Spool() = default;
  Spool(ByteSpool bytes, std::uint64_t size)
      : bytes_(std::make_shared<ByteSpool>(std::move(bytes))), size_(size) {}

  void add(const T& record) {
    encoded_.clear();
    encoding::put(encoded_, record);
    bytes_->add(encoded_);
    ++size_;
  }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  [[nodiscard]] Cursor<T> read() const {
    return Cursor<T>([bytes = bytes_, reader = bytes_->read()](T& record) mutable {
      auto encoded = reader.next();
      if (encoded) encoding::take(*encoded, record);
      return encoded.has_value();
    });
  }

private:
  std::shared_ptr<ByteSpool> bytes_ = std::make_shared<ByteSpool>();
  std::uint64_t size_ = 0;
  std::string encoded_;
};

template <class T>
class Sorter {
public:
  void add(std::string_view key, const T& record) {
    encoded_.clear();
    encoding::put(encoded_, record);
    bytes_.add(key, encoded_);
    ++size_;
  }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// In the order of their keys' bytes, and equal ones as they were added. It is empty afterwards.
  Spool<T> finish() { return {std::exchange(bytes_, {}).finish(), std::exchange(size_, 0)}; }

private:
  ByteSorter bytes_;
  std::uint64_t size_ = 0;
  std::string encoded_;
};

/// Bytes that sort as the numbers do, taken in turn.
template <class... Numbers>
std::string number_key(Numbers... numbers) {
  std::string key;
  for (const std::uint64_t number : {static_cast<std::uint64_t>(numbers)...}) {
    for (int shift = 56; shift >= 0; shift -= 8) key += static_cast<char>(number >> shift);
  }
  return key;
}

}  // namespace stage
