// The dashboard's routes and guards. tests/browser/ tests its page.

#include <httplib.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/e2e/story.h"

namespace afresh {
namespace {

using nlohmann::json;

// A client of the dashboard that a process serves.
class Visitor {
 public:
  explicit Visitor(Program& server) {
    if (!server.prints("#token=")) throw std::runtime_error(server.errors());
    const auto said = server.output() + server.errors();
    const auto start = said.find("http://127.0.0.1:");
    const auto end = said.find("/#token=");
    origin = said.substr(start, end - start);
    token = said.substr(end + std::string_view("/#token=").size(), 32);
  }

  [[nodiscard]] httplib::Client client() const {
    httplib::Client made(origin);
    made.set_read_timeout(std::chrono::minutes(2));
    return made;
  }

  [[nodiscard]] httplib::Headers with(httplib::Headers headers = {}) const {
    headers.emplace("Authorization", "Bearer " + token);
    return headers;
  }

  [[nodiscard]] int status_of(const std::string& path, const httplib::Headers& headers) const {
    const auto result = client().Get(path, headers);
    return result ? result->status : -1;
  }

  [[nodiscard]] json get(const std::string& path) const {
    return body_of(client().Get("/api/" + path, with()));
  }

  [[nodiscard]] json post(const std::string& path, const std::string& body = "{}") const {
    return body_of(client().Post("/api/" + path, with(), body, "application/json"));
  }

  [[nodiscard]] bool sees(const std::string& state, bool live) const {
    return eventually([&] {
      auto run = get("runs/r1");
      return run["state"] == state && run["live"] == live;
    });
  }

  std::string origin;
  std::string token;

 private:
  // With the key "status" added.
  static json body_of(const httplib::Result& result) {
    if (!result) return {{"status", -1}};
    auto body = json::parse(result->body);
    body["status"] = result->status;
    return body;
  }
};

using Dashboard = Story;

TEST_F(Dashboard, OnlyItsOwnPageWithTheTokenGetsIn) {
  auto web = start({"web"});
  const Visitor visitor(web);
  const auto runs = [&](const httplib::Headers& headers) {
    return visitor.status_of("/api/runs", headers);
  };

  EXPECT_EQ(runs(visitor.with()), 200);
  EXPECT_EQ(runs({}), 401);
  EXPECT_EQ(runs({{"Authorization", "Bearer " + std::string(32, '0')}}), 401);
  EXPECT_EQ(visitor.status_of("/api/runs?token=" + visitor.token, {}), 401);
  for (const auto* host : {"example.test", "127.0.0.1.example.test", "localhost.test:80", "80"}) {
    EXPECT_EQ(runs(visitor.with({{"Host", host}})), 403) << host;
    EXPECT_EQ(visitor.status_of("/", {{"Host", host}}), 403) << host;
  }
  for (const auto* origin : {"http://example.test", "null", "http://127.0.0.1:1"}) {
    EXPECT_EQ(runs(visitor.with({{"Origin", origin}})), 403) << origin;
  }
  // As through `ssh -L 9000:127.0.0.1:PORT`.
  EXPECT_EQ(runs(visitor.with({{"Host", "localhost:9000"}, {"Origin", "http://localhost:9000"}})),
            200);

  const auto page = visitor.client().Get("/");
  ASSERT_TRUE(page);
  EXPECT_TRUE(holds(page->get_header_value("Content-Security-Policy"), "default-src 'none'"));
  EXPECT_FALSE(holds(page->body, visitor.token));
  EXPECT_EQ(visitor.post("runs/r1/steer", std::string(1024 * 1024 + 1, ' '))["status"], 413);
  const auto unsized = visitor.with({{"Transfer-Encoding", "chunked"}});
  const auto chunked = visitor.client().Post("/api/runs/r1/pause", unsized, "", "text/plain");
  ASSERT_TRUE(chunked);
  EXPECT_EQ(chunked->status, 411);

  const auto port = visitor.origin.substr(visitor.origin.rfind(':') + 1);
  const auto second = afresh(held_run() + Words{"--web-port", port});
  EXPECT_EQ(second.status, 2);
  EXPECT_TRUE(holds(second.errors, "another --web-port"));
  EXPECT_EQ(visitor.get("runs")["runs"], json::array());
  web.signal(SIGINT);
  EXPECT_EQ(web.wait().status, 0);
}

TEST_F(Dashboard, TheRoutesTellOfARunAndNameWhatIsWrongWithARequest) {
  // One line, of characters of three bytes, that is longer than a piece of the patch.
  const auto* const exec = R"(yes € | head -n 100000 | tr -d '\n' > {file})";
  ASSERT_EQ(afresh({"run", "--each", "a.txt", "--exec", exec, "--check", "true"}).status, 0);
  auto web = start({"web"});
  const Visitor visitor(web);

  EXPECT_EQ(visitor.get("runs")["runs"][0]["counts"]["done"], 1);
  EXPECT_EQ(visitor.get("runs/r1")["checks"][0]["state"], "green");
  EXPECT_EQ(visitor.get("runs/r1/tasks")["tasks"][0]["title"], "a.txt");
  EXPECT_EQ(visitor.get("runs/r1/tasks?from=1")["tasks"], json::array());
  EXPECT_EQ(visitor.get("runs/r1/tasks/0")["commit"],
            repository.git({"rev-parse", "afresh/r1"}).substr(0, 40));
  EXPECT_TRUE(holds(visitor.get("runs/r1/log?marks=1").dump(), "lease_ended"));
  EXPECT_TRUE(holds(visitor.get("runs/r1/log?transcripts=1&task=f1").dump(), "Exec("));
  EXPECT_FALSE(holds(visitor.get("runs/r1/log?transcripts=1&own=1").dump(), "Exec("));

  std::string patch;
  for (json piece{{"next", 0}, {"more", true}}; piece["more"] == true;) {
    piece = visitor.get("runs/r1/diff?task=a.txt&offset=" + piece["next"].dump());
    patch += piece.value("patch", "");
  }
  EXPECT_TRUE(patch.find("+" + file_at("afresh/r1", "a.txt") + "\n") != std::string::npos);

  for (const auto* path : {"runs/r2", "runs/r1/tasks/1", "runs/r1/diff?task=z", "runs/r1/pause"}) {
    EXPECT_EQ(visitor.get(path)["status"], 404) << path;
  }
  for (const auto* path : {"runs/../x", "runs/r1/log?from=-1", "runs/r1/tasks?numbers=0,x",
                           "runs/r1/diff?from=--output&to=HEAD"}) {
    EXPECT_EQ(visitor.get(path)["status"], 400) << path;
  }
  EXPECT_EQ(visitor.post("runs/r1/steer", "[")["status"], 400);
  EXPECT_EQ(visitor.post("runs/r1/steer", R"({"text":1})")["error"], "text must be a string.");
  const json crowded{{"after", Words(65'537, "f1")}};
  EXPECT_EQ(visitor.post("runs/r1/add", crowded.dump())["status"], 400);
  EXPECT_EQ(visitor.post("runs/r1/resume")["error"], "run r1 is done.");
  EXPECT_EQ(visitor.post("runs/r1/advise", R"({"task":"z","text":"Hi"})")["status"], 409);
}

TEST_F(Dashboard, ItSeesACrashAndDoesNotKeepResumeFromTheLock) {
  auto run = start(held_run());
  ASSERT_TRUE(is_held(run));
  auto web = start({"web"});
  const Visitor visitor(web);
  ASSERT_TRUE(visitor.sees("running", true));
  run.signal(SIGKILL);

  ASSERT_TRUE(visitor.sees("paused", false));
  EXPECT_EQ(visitor.get("runs")["runs"][0]["state"], "paused");
  EXPECT_EQ(visitor.get("runs/r1/tasks/1")["state"], "ready");
  set_mark("go");
  EXPECT_EQ(afresh({"resume"}).status, 0);
  EXPECT_TRUE(visitor.sees("done", false));
  EXPECT_EQ(visitor.get("runs")["runs"][0]["state"], "done");
}

TEST_F(Dashboard, ARunThatItResumedIsPausedWhenItCloses) {
  auto run = start(held_run());
  ASSERT_TRUE(is_held(run));
  auto web = start({"web"});
  const Visitor visitor(web);
  ASSERT_EQ(visitor.post("runs/r1/pause")["status"], 200);
  ASSERT_EQ(run.wait().json().state, "paused");

  EXPECT_TRUE(holds(visitor.post("runs/r1/resume", R"({"max_time":"soon"})").dump(), "--max-time"));
  ASSERT_EQ(visitor.post("runs/r1/resume", R"({"max_time":"9h"})")["status"], 200);
  ASSERT_TRUE(visitor.sees("running", true));
  EXPECT_EQ(visitor.get("runs/r1")["limits"]["max_time_ms"], 9 * 3'600'000);
  web.signal(SIGINT);
  EXPECT_EQ(web.wait().status, 0);
  EXPECT_EQ(afresh({"status"}).json().state, "paused");
}

TEST_F(Dashboard, ItsControlsOutlastAnUpgradeAndARemovalOfTheProgram) {
  auto run = start(held_run());
  ASSERT_TRUE(is_held(run));
  run.signal(SIGINT);
  ASSERT_EQ(run.wait().json().state, "paused");
  const auto installed = user.home() / "afresh";
  fs::copy_file(User::binary(), installed);
  Program web({installed, "web"}, user.directory, user.environment);
  const Visitor visitor(web);

  replace_file(installed, "#!/bin/sh\necho the upgrade is broken >&2; exit 127\n");
  fs::permissions(installed, fs::perms::owner_all);
  EXPECT_EQ(visitor.post("runs/r1/resume")["error"], "the upgrade is broken");
  EXPECT_EQ(visitor.post("runs/r1/cancel")["error"], "the upgrade is broken");

  fs::remove(installed);
  set_mark("go");
  EXPECT_EQ(visitor.post("runs/r1/resume")["status"], 200);
  EXPECT_TRUE(visitor.sees("done", false));
}

TEST_F(Dashboard, ARunThatItsOwnPagePausedGoesOnFromASecondTerminal) {
  auto run = start(held_run() + Words{"--web"});
  const Visitor visitor(run);
  ASSERT_TRUE(is_held(run));
  ASSERT_EQ(visitor.post("runs/r1/pause")["status"], 200);
  ASSERT_TRUE(run.prints("Paused from the page"));
  set_mark("go");

  const auto resumed = afresh({"resume"});
  EXPECT_EQ(resumed.status, 0) << resumed;
  EXPECT_EQ(run.wait().status, 0) << run.errors();
  EXPECT_EQ(landed_tasks(), (Words{"f1", "f2"}));
}

TEST_F(Dashboard, ServeShowsAndSteersTheRunsOfItsCluster) {
  const std::string state = user.home() / "server";
  auto serve = user.start({"serve", "--state", state, "--listen", "tcp://127.0.0.1:0", "--web"});
  const Visitor visitor(serve);
  ASSERT_EQ(afresh(held_run() + Words{"--state", state, "--detach"}).status, 0);

  EXPECT_EQ(visitor.get("runs")["runs"][0]["run"], "r1");
  EXPECT_EQ(visitor.get("workers")["workers"], json::array());
  EXPECT_EQ(visitor.post("runs/r1/pause")["status"], 200);
  ASSERT_TRUE(visitor.sees("paused", true));
  EXPECT_EQ(visitor.post("runs/r1/resume")["status"], 200);
  EXPECT_TRUE(visitor.sees("running", true));
  serve.signal(SIGTERM);
  EXPECT_EQ(serve.wait().status, 0);
}

}  // namespace
}  // namespace afresh
