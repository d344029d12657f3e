#include "worker/mcp/result.h"

#include <fmt/format.h>
#include <kj/encoding.h>

#include "common/text/text.h"

namespace afresh {
namespace {

constexpr std::size_t most_images = 8;

// Returns the line that stands for the data.
std::string take_data(const std::string& base64, const JsonValue& said_type, McpResult& result) {
  const auto decoded = kj::decodeBase64(kj::arrayPtr(base64.data(), base64.size()));
  std::string bytes(decoded.asChars().begin(), decoded.size());
  const auto type = image_type(bytes);
  if (type.empty() || decoded.hadErrors) {
    return fmt::format("[left out: data of the type {}]", said_type.dump());
  }
  if (bytes.size() > largest_image_bytes) return "[left out: an image that is too large]";
  if (result.images.size() == most_images) return "[left out: one image too many]";
  result.images.push_back({std::string(type), std::move(bytes)});
  return fmt::format("[image {}: {}]", result.images.size(), type);
}

std::string take_block(const JsonValue& block, McpResult& result) {
  if (block["text"].is_text()) return block["text"].text();
  if (block["data"].is_text()) return take_data(block["data"].text(), block["mimeType"], result);
  const auto resource = block["resource"];
  if (!resource.present()) return block.dump();
  return fmt::format("[{}]\n{}", resource["uri"].text(),
                     resource["blob"].is_text()
                         ? take_data(resource["blob"].text(), resource["mimeType"], result)
                         : resource["text"].text());
}

}  // namespace

McpResult mcp_result_of(const JsonValue& result) {
  if (result["resultType"].text() == "input_required") {
    return {.text = "Error: The tool wants input from a person, and there is none.",
            .failed = true};
  }
  McpResult taken{.failed = result["isError"].dump() == "true"};
  for (const auto& block : result["content"].items()) {
    const auto text = take_block(block, taken);
    taken.text += taken.text.empty() ? text : "\n" + text;
  }
  // Where both are given, the text repeats it.
  if (trimmed(taken.text).empty()) taken.text = result["structuredContent"].dump();
  if (taken.text.empty()) taken.text = "[no output]";
  if (taken.failed && !taken.text.starts_with("Error")) taken.text.insert(0, "Error: ");
  return taken;
}

}  // namespace afresh
