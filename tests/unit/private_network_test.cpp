#include "worker/sandbox/private_network.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace afresh {
namespace {

using testing::ElementsAre;

TEST(PrivateNetwork, AProxyIsForwardedAndAnAddressThatBypassesItIsNot) {
  EXPECT_THAT(proxy_ports({{"HTTPS_PROXY", "http://me:word@127.0.0.1:3128/"},
                           {"http_proxy", "localhost:8118"},
                           {"ALL_PROXY", "socks5://proxy.example:1080"},
                           {"NO_PROXY", "localhost:5432,.example"},
                           {"no_proxy", "127.0.0.1:3000"},
                           {"GLOBAL_AGENT_NO_PROXY", "localhost:6379"}}),
              ElementsAre(3128, 8118));
}

}  // namespace
}  // namespace afresh
