#pragma once

#include "base/compression.hpp"
#include "base/records.hpp"
#include "transports/sftp/wire.hpp"

// Messages to and from the helper as bytes: their fields in SFTP's encoding, compressed. Unlike a
// record of base/records.hpp, one may come from another kind of machine, or be hostile.
namespace stage::sftp::helper {

constexpr std::size_t kLongestMessage = 4 * kMiB;

template <encoding::HasFields T>
auto fields_of(T& value) {
  return value.fields();
}
inline auto fields_of(Time& time) { return std::tie(time.seconds); }
inline auto fields_of(Stamp& stamp) { return std::tie(stamp.size, stamp.mtime, stamp.token); }
inline auto fields_of(Digest& digest) { return std::tie(digest.high, digest.low); }
inline auto fields_of(Error& error) { return std::tie(error.kind, error.message, error.hint); }
inline auto fields_of(Summary::Wish& wish) { return std::tie(wish.mark, wish.algorithm); }

/// Each brings what was decoded within the values that the rest of stage expects.
void tame(Error& error);
void tame(Entry& entry);
void tame(Summary& summary);
void tame(Summary::Wish& wish);

template <class T>
void encode(std::string& out, const T& value) {
  if constexpr (std::same_as<T, std::string>) {
    append(out, std::string_view(value));
  } else if constexpr (encoding::Optional<T>) {
    encode(out, value.has_value());
    if (value) encode(out, *value);
  } else if constexpr (encoding::Vector<T>) {
    append(out, static_cast<std::uint32_t>(value.size()));
    for (const auto& item : value) encode(out, item);
  } else if constexpr (std::is_class_v<T>) {
    std::apply([&out](const auto&... field) { (encode(out, field), ...); },
               fields_of(const_cast<T&>(value)));  // NOLINT(cppcoreguidelines-pro-type-const-cast)
  } else {
    append(out,
           static_cast<std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>(value));
  }
}

template <class T>
void decode(Fields& in, T& value) {
  if constexpr (std::same_as<T, std::string>) {
    value = in.text();
  } else if constexpr (encoding::Optional<T>) {
    if (in.u32() != 0) decode(in, *(value = typename T::value_type{}));
  } else if constexpr (encoding::Vector<T>) {
    for (std::uint32_t left = in.u32(); left > 0 && in.ok(); --left)
      decode(in, value.emplace_back());
  } else if constexpr (std::is_class_v<T>) {
    std::apply([&in](auto&... field) { (decode(in, field), ...); }, fields_of(value));
    if constexpr (requires { tame(value); }) tame(value);
  } else {
    value = static_cast<T>(sizeof(T) == 8 ? in.u64() : in.u32());
  }
}

template <class T>
std::optional<T> decoded(std::string_view bytes) {
  Fields in(bytes);
  T message{};
  decode(in, message);
  if (!in.ok() || !in.at_end()) return std::nullopt;
  return std::optional<T>(std::in_place, std::move(message));
}

template <class T>
std::string pack(const T& message) {
  std::string bytes;
  encode(bytes, message);
  return squeezed(bytes);
}

template <class T>
std::optional<T> unpack(std::string_view packed) {
  const auto bytes = expanded(packed, kLongestMessage);
  return bytes ? decoded<T>(*bytes) : std::nullopt;
}

/// A reply of the helper's own: a message, and files' content, which is not compressed.
template <class T>
struct Answer {
  T message;
  std::string_view content;  ///< It lies in the reply.
};

template <class T>
Result<Answer<T>> answer_in(const Reply& reply) {
  if (reply.type() != Type::extended_reply) return reply.error();
  Fields fields = reply.fields();
  auto message = unpack<T>(fields.text());
  const std::string_view content = fields.text();
  if (!message || !fields.ok()) return malformed_reply();
  return Answer<T>{std::move(*message), content};
}

}  // namespace stage::sftp::helper
