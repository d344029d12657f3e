// Feeds any bytes to the decoders that face the network. Each must throw DecodeError, or give a
// message that survives being encoded and decoded again.

#include <cstdint>
#include <cstdlib>

#include "schemas/wire.h"

namespace afresh {
namespace {

template <class Message>
void check(std::string_view bytes) {
  Message message;
  try {
    message = decode<Message>(bytes);
  } catch (const DecodeError&) {
    return;
  }
  const auto encoded = encode(message);
  const auto again = decode<Message>(encoded);
  if (encode(again) != encoded) std::abort();
  // A message that holds a NaN does not even equal its own copy.
  if (again != message && message == Message(message)) std::abort();
}

}  // namespace
}  // namespace afresh

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  afresh::check<afresh::Preamble>(bytes);
  afresh::check<afresh::RequestFrame>(bytes);
  afresh::check<afresh::ReplyFrame>(bytes);
  return 0;
}
