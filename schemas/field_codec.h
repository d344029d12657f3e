#pragma once
// What the generated codec calls to copy single values and whole messages.

#include <capnp/message.h>
#include <capnp/serialize.h>

#include <cstring>
#include <type_traits>

#include "schemas/codec.h"
#include "schemas/ids.h"

namespace afresh::field_codec {

// An element can take no room on the wire and hundreds of bytes in memory.
constexpr std::size_t max_list_length = 65'536;

inline capnp::Text::Reader text(const std::string& value) {
  return {value.c_str(), value.size()};
}

template <class Kind>
capnp::Text::Reader text(const Name<Kind>& name) {
  return text(name.text);
}

inline capnp::Data::Reader data(const std::string& value) {
  return text(value).asBytes();
}

template <class Wire, class Value>
Wire scalar(Value value) {
  if constexpr (std::is_same_v<Value, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<Value, Time>) {
    return value.time_since_epoch().count();
  } else {
    return static_cast<Wire>(value);
  }
}

inline void read(capnp::Text::Reader from, std::string& to) {
  to.assign(from.cStr(), from.size());
}

inline void read(capnp::Data::Reader from, std::string& to) {
  to.assign(from.asChars().begin(), from.size());
}

template <class Kind>
void read(capnp::Text::Reader from, Name<Kind>& to) {
  read(from, to.text);
  if (!to.empty() && !to.valid()) throw DecodeError("an invalid name");
}

inline void read(std::int64_t from, Duration& to) {
  // Far beyond any real time, yet safe to add and subtract.
  constexpr std::int64_t longest = std::int64_t{1} << 52;
  if (from < 0 || from > longest) throw DecodeError("a time out of range");
  to = Duration{from};
}

inline void read(std::int64_t from, Time& to) {
  Duration since_epoch{};
  read(from, since_epoch);
  to = Time{since_epoch};
}

template <class Wire, class Value>
  requires std::is_arithmetic_v<Wire> && std::is_scalar_v<Value>
void read(Wire from, Value& to) {
  to = static_cast<Value>(from);
}

inline std::size_t checked_length(std::size_t length) {
  if (length > max_list_length) throw DecodeError("a list that is too long");
  return length;
}

template <class Schema, class Write>
std::string encode_with(Write write) {
  capnp::MallocMessageBuilder builder;
  write(builder.initRoot<Schema>());
  const auto words = capnp::messageToFlatArray(builder);
  return {words.asChars().begin(), words.asChars().size()};
}

template <class Schema, class Read>
void decode_with(std::string_view bytes, Read read_root) {
  if (bytes.empty() || bytes.size() % sizeof(capnp::word) != 0) {
    throw DecodeError("a truncated message");
  }
  // Copied, because neither ZeroMQ nor RocksDB aligns its buffers.
  auto words = kj::heapArray<capnp::word>(bytes.size() / sizeof(capnp::word));
  std::memcpy(words.asBytes().begin(), bytes.data(), bytes.size());
  try {
    capnp::ReaderOptions options;
    // Pointers that share a target could otherwise make a small message read as a huge one.
    options.traversalLimitInWords = 2 * words.size();
    capnp::FlatArrayMessageReader reader(words, options);
    read_root(reader.getRoot<Schema>());
  } catch (const kj::Exception& error) {
    throw DecodeError(error.getDescription().cStr());
  }
}

}  // namespace afresh::field_codec
